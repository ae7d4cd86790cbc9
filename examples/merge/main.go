// Command merge joins the saved parts of a cut document, one a file, with no network.
//
//	merge [-format auto|csv|markdown|json|text] FILE...
//
// The document goes to standard output, and each seam and warning to standard error.
// The exit status is 0 if it is whole, 3 if it is partial or doubtful, 1 if there is
// nothing to print, and 2 for wrong usage.
package main

import (
	"bytes"
	"cmp"
	"errors"
	"flag"
	"fmt"
	"io"
	"log/slog"
	"os"
	"strings"

	"github.com/unabridged-go/unabridged/examples/internal/cli"
	"github.com/unabridged-go/unabridged/format"
	"github.com/unabridged-go/unabridged/internal/textfile"
	"github.com/unabridged-go/unabridged/merge"
)

func main() { os.Exit(run(os.Args[1:], os.Stdout, os.Stderr)) }

func run(args []string, stdout, stderr io.Writer) int {
	f := format.Auto
	flags := flag.NewFlagSet("merge", flag.ContinueOnError)
	flags.SetOutput(stderr)
	flags.Usage = func() {
		fmt.Fprintln(stderr, "Usage: merge [-format NAME] FILE...\n\nJoins the saved parts of a cut document, one a file, in the order given.")
		flags.PrintDefaults()
	}
	flags.Func("format", "the `NAME` of the format: auto, csv, markdown, json or text (default: auto)", func(name string) (err error) {
		f, err = format.Parse(name)
		return err
	})
	files, err := cli.Parse(flags, args)
	if err != nil {
		return cli.UsageStatus(err)
	}
	if len(files) == 0 {
		flags.Usage()
		return cli.ExitUsage
	}

	log := cli.Logger(stderr, false)
	parts, err := read(files)
	if err != nil {
		log.Error(err.Error())
		return cli.ExitNothing
	}
	doc, err := joinSaved(f, parts)
	report(log, doc)
	if _, werr := io.WriteString(cli.Document(stdout), doc.Text); werr != nil {
		log.Error("Cannot write the document", "error", werr)
		return cli.ExitNothing
	}
	if strings.Trim(doc.Text, " \t\r\n\ufeff") == "" {
		log.Error("There is no document", "cause", cmp.Or(err, errors.New("the files hold no text")))
		return cli.ExitNothing
	}
	if err != nil {
		log.Error("The document is not whole", "cause", err)
		return cli.ExitPartial
	}
	log.Info("Merged", "format", doc.Format, "parts", len(parts), "records", doc.Records)
	return cli.ExitWhole
}

// read returns the text of each file. Only a first part keeps its byte-order mark, as the document's own.
func read(files []string) ([]string, error) {
	parts := make([]string, len(files))
	for i, name := range files {
		file, err := os.Open(name)
		if err != nil {
			return nil, err
		}
		// Twice the limit allows for UTF-16, and is enough for the merger to refuse.
		data, err := io.ReadAll(io.LimitReader(file, 2*merge.DefaultMaxSize+4))
		if err = errors.Join(err, file.Close()); err != nil {
			return nil, err
		}
		text := textfile.Decode(data)
		// A part may begin or end inside a character.
		if err := textfile.Check(bytes.ToValidUTF8(text, nil)); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		if parts[i] = string(text); i == 0 && bytes.HasPrefix(data, []byte(textfile.BOM)) {
			parts[i] = "\ufeff" + parts[i]
		}
	}
	return parts, nil
}

func report(log *slog.Logger, doc merge.Document) {
	for _, s := range doc.Seams {
		attrs := []any{"part", s.Part, "at", s.Place, "verdict", s.Verdict, "reason", s.Reason}
		for _, change := range [][2]string{{"removed", s.Removed}, {"replaced", s.Replaced}, {"inserted", s.Inserted}} {
			if change[1] != "" {
				attrs = append(attrs, change[0], fmt.Sprintf("%.200s", change[1]))
			}
		}
		log.Info("Seam", attrs...)
	}
	for _, w := range doc.Warnings {
		log.Warn(w.Message, "kind", w.Kind, "at", w.Place)
	}
	if doc.LeadIn+doc.SignOff != "" {
		log.Info("Set aside", "before", doc.LeadIn, "after", doc.SignOff)
	}
}
