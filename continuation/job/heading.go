package job

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/unabridged-go/unabridged/internal/fence"
	"github.com/unabridged-go/unabridged/internal/scan"
)

// unwrap returns a section that ends in one line end. Before its heading may stand a remark of one line, and
// a fence that the section was put in. What follows the closing fence goes with those.
func unwrap(reply string) (section, before, after string) {
	lines := slices.Collect(strings.Lines(reply))
	start, end, remarks := 0, len(lines), 0
	var wrapper fence.Fence
	for ; start < len(lines) && !strings.HasPrefix(lines[start], "#"); start++ {
		if f, ok := fence.Parse(lines[start]); ok {
			wrapper = f
		} else if !blank(lines[start]) {
			remarks++
		}
	}
	if start == len(lines) || remarks > 1 {
		start, wrapper = 0, fence.Fence{}
	}
	for i := start; i < len(lines) && wrapper.Len > 0; i++ {
		if f, ok := fence.Parse(lines[i]); ok && f.Closes(wrapper) {
			end = i
		}
	}
	if section = strings.TrimRightFunc(strings.Join(lines[start:end], ""), unicode.IsSpace); section != "" {
		section += "\n"
	}
	return section, strings.TrimSpace(strings.Join(lines[:start], "")), strings.Join(lines[end:], "")
}

// checkSection makes sure that a text is the section that was asked for, that one only, and more than its heading.
func checkSection(outline []string, index int, text string) error {
	first, rest, _ := strings.Cut(text, "\n")
	level, heading := scan.Heading([]byte(first))
	if own := title(outline[index]); level == 0 || !sameTitle(string(heading), own) {
		return fmt.Errorf("it must begin with the heading %.100q, not with %.60q", "## "+own, first)
	}
	if blank(rest) {
		return errors.New("it has nothing but its heading")
	}
	var open fence.Fence
	for line := range strings.Lines(rest) {
		f, isFence := fence.Parse(line)
		depth, heading := scan.Heading([]byte(line))
		switch {
		case open.Len > 0:
			if isFence && f.Closes(open) {
				open = fence.Fence{}
			}
		case isFence:
			open = f
		case depth > 0 && depth <= max(level, len("##")) &&
			slices.ContainsFunc(outline, func(entry string) bool { return sameTitle(string(heading), title(entry)) }):
			return fmt.Errorf("it goes on into the section %.100q", heading)
		}
	}
	if open.Len > 0 {
		return errors.New("it ends inside a code block")
	}
	return nil
}

// title returns the first line of an outline's entry, without the marks of a heading.
func title(entry string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(entry), "\n")
	if level, heading := scan.Heading([]byte(line)); level > 0 {
		return string(heading)
	}
	return strings.TrimSpace(line)
}

// sameTitle compares a heading with a title by their letters and digits. The heading may have a number
// in front, and one word before that, as in "Chapter 2".
func sameTitle(heading, title string) bool {
	words := func(text string) []string {
		return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsNumber(r) })
	}
	have, want := words(heading), words(title)
	if extra := len(have) - len(want); (extra == 1 || extra == 2) && strings.Trim(have[extra-1], "0123456789") == "" {
		have = have[extra:]
	}
	return slices.Equal(have, want)
}
