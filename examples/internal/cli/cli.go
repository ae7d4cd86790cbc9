// Package cli holds what the example programs share: exit statuses, flags, logs and safe output.
package cli

import (
	"errors"
	"flag"
	"io"
	"log/slog"
	"os"
	"strings"
	"time"

	"github.com/lmittmann/tint"
	"golang.org/x/term"
)

// Exit statuses.
const (
	ExitWhole   = 0 // the document is whole
	ExitNothing = 1 // there is nothing to give
	ExitUsage   = 2 // the command line is wrong
	ExitPartial = 3 // what was printed is partial or doubtful
)

// Parse parses args with flags allowed before, between and after the positional arguments, which it
// returns. Everything after "--" is positional. The flag set has already reported any error.
func Parse(flags *flag.FlagSet, args []string) ([]string, error) {
	var named, positional []string
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case arg == "--":
			positional = append(positional, args[i+1:]...)
			i = len(args)
		case len(arg) < 2 || arg[0] != '-':
			positional = append(positional, arg)
		case takesValue(flags, arg) && i+1 < len(args):
			named = append(named, arg, args[i+1])
			i++
		default:
			named = append(named, arg)
		}
	}
	return positional, flags.Parse(named)
}

func takesValue(flags *flag.FlagSet, arg string) bool {
	f := flags.Lookup(strings.TrimLeft(arg, "-"))
	if f == nil {
		return false
	}
	b, ok := f.Value.(interface{ IsBoolFlag() bool })
	return !ok || !b.IsBoolFlag()
}

// UsageStatus is the exit status for an error from [Parse]: asking for help is no mistake.
func UsageStatus(err error) int {
	if errors.Is(err, flag.ErrHelp) {
		return ExitWhole
	}
	return ExitUsage
}

// IsTerminal reports whether stream, a reader or a writer, is a terminal.
func IsTerminal(stream any) bool {
	f, ok := stream.(interface{ Fd() uintptr })
	return ok && term.IsTerminal(int(f.Fd()))
}

// Color reports whether w may be written to in colour.
func Color(w io.Writer) bool {
	return IsTerminal(w) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
}

// Logger logs to w from INFO up, or from DEBUG up when verbose.
func Logger(w io.Writer, verbose bool) *slog.Logger {
	level := slog.LevelInfo
	if verbose {
		level = slog.LevelDebug
	}
	return slog.New(tint.NewTextHandler(w, &tint.Options{
		Level: level, TimeFormat: time.TimeOnly, NoColor: !Color(w), ReplaceAttr: cleanAttr,
	}))
}

// cleanAttr is needed because tint lets escape sequences in messages and values through.
func cleanAttr(_ []string, a slog.Attr) slog.Attr {
	if kind := a.Value.Kind(); kind == slog.KindString || kind == slog.KindAny {
		if s := a.Value.String(); Clean(s) != s {
			a.Value = slog.StringValue(Clean(s))
		}
	}
	return a
}
