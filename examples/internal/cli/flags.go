package cli

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/unabridged-go/unabridged/cost"
)

// Model is the model that every example program asks by default.
const Model = "gpt-6-luna"

// ParseOne parses a command line that has one argument, which the usage calls name, and returns that.
// It has already reported any error to stderr. The help text stands between the usage and the flags.
func ParseOne(flags *flag.FlagSet, name, help string, args []string, stderr io.Writer) (string, error) {
	usage, noun := fmt.Sprintf("Usage: %s [flags] %s", flags.Name(), name), strings.ToLower(name)
	missing := fmt.Errorf("the %s is missing", noun)
	flags.SetOutput(stderr)
	flags.Usage = func() {} // a mistake gets one line and a pointer, not the whole list
	found, err := Parse(flags, args)
	switch {
	case errors.Is(err, flag.ErrHelp), len(args) == 0:
		fmt.Fprintf(stderr, "%s\n\n%s\n\n", usage, help)
		flags.PrintDefaults()
		return "", cmp.Or(err, missing)
	case err != nil:
	case len(found) > 1: // they are not joined: one may be a flag's stray value, and sending it costs money
		err = fmt.Errorf("want one %s, but there are %d arguments: put the %[1]s in quotes", noun, len(found))
		fmt.Fprintln(stderr, err)
	case len(found) == 0 || strings.TrimSpace(found[0]) == "":
		err = missing
		fmt.Fprintln(stderr, err)
	default:
		return found[0], nil
	}
	fmt.Fprintf(stderr, "%s; -h lists the flags\n", usage)
	return "", err
}

// Into makes a function for [flag.FlagSet.Func] that parses into a field.
func Into[T any](field *T, parse func(string) (T, error)) func(string) error {
	return func(s string) (err error) {
		*field, err = parse(s)
		return err
	}
}

// AtLeast makes a parser of whole numbers from least up.
func AtLeast[T int | int64](least T) func(string) (T, error) {
	return func(s string) (T, error) {
		n, err := strconv.Atoi(strings.TrimSpace(s))
		if err != nil || T(n) < least {
			return 0, fmt.Errorf("want a whole number, %d or more", least)
		}
		return T(n), nil
	}
}

// Cap parses an amount of dollars. It refuses zero, which to the library means no cap at all.
func Cap(s string) (cost.Amount, error) {
	amount, err := cost.ParseAmount(s)
	if err == nil && amount == 0 {
		err = errors.New("want more than nothing; leave the flag out for no cap")
	}
	return amount, err
}

// Path catches a shell variable that was not set, and a flag that swallowed the next one.
func Path(s string) (string, error) {
	if s == "" || s[0] == '-' {
		return "", errors.New("want the name of a file")
	}
	return s, nil
}

// PathOrStream is [Path], but takes "-" for standard input or output, and gives "" for it.
func PathOrStream(s string) (string, error) {
	if s == "-" {
		return "", nil
	}
	return Path(s)
}
