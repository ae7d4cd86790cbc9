// Package repeat finds the loops that a model falls into: one unit of text, over and over until the reply is cut.
package repeat

import (
	"bytes"
	"strings"
)

// What counts as a loop. Real tables are repetitive, so only a long and exact repeat does.
const (
	minBytes   = 256
	minRepeats = 8
	// MaxUnit is the size of the longest unit that is looked for.
	MaxUnit = 512
)

// Unit returns the size of the unit that text ends in over and over, or 0.
func Unit(text string) int {
	for period := 1; period <= MaxUnit; period++ {
		size := max(minBytes, period*minRepeats)
		if size > len(text) {
			break
		}
		if tail := text[len(text)-size:]; tail[period] == tail[0] && tail[period:] == tail[:size-period] {
			return period
		}
	}
	return 0
}

// Loops reports whether text ends in a loop.
func Loops(text string) bool { return Unit(text) > 0 }

// EndsBlank reports whether text ends in enough white space to be a loop.
func EndsBlank(text string) bool {
	return len(text) >= minBytes && strings.TrimSpace(text[len(text)-minBytes:]) == ""
}

// Excess returns the size of the repeated records that a part ends in, without the first of them,
// which may begin in the text before.
func Excess(before, part string) int {
	period := Unit(part)
	if period == 0 {
		return 0
	}
	text := before + part
	start := len(text)
	for start > max(period, len(before)) && text[start-1] == text[start-1-period] {
		start--
	}
	return max(len(text)-recordStart(text, start), 0)
}

// recordStart returns the first offset, from the given one on, that follows a line, a JSON element or a sentence.
// Without one it returns an offset past the end.
func recordStart[T string | []byte](text T, from int) int {
	for i := max(from, 1); i <= len(text); i++ {
		if c := text[i-1]; c == '\n' || i > 1 && (c == ',' && text[i-2] == '}' || c == ' ' && text[i-2] == '.') {
			return i
		}
	}
	return len(text) + 1
}

// A Guard holds back whatever may yet be trimmed as looping: records that so far repeat recent text.
type Guard struct {
	recent []byte // begins as the text before the part
	held   int    // the size of its end that has not been passed on
}

// NewGuard returns a Guard for a part that follows the given text.
func NewGuard(before string) *Guard { return &Guard{recent: []byte(before)} }

// Pass takes the next bytes of a part, and returns those that are safe. They are valid until the next call.
func (g *Guard) Pass(text []byte) []byte {
	if old := len(g.recent) - g.held - MaxUnit; old > 8*MaxUnit {
		g.recent = append(g.recent[:0], g.recent[old:]...)
	}
	from := len(g.recent) - g.held
	g.recent = append(g.recent, text...)

	// Of a long repeat only the start and the end are compared, which keeps the time linear.
	size, end := len(g.recent), from
	if horizon := size - 2*MaxUnit; horizon > from && !g.repeats(horizon) {
		end = horizon
	}
	for end = recordStart(g.recent, end); end < size && !g.repeats(end); {
		end = recordStart(g.recent, end+1)
	}
	end = min(end, size)
	g.held = size - end
	return g.recent[from:end]
}

// repeats reports whether the text at an offset also stands a short way before.
func (g *Guard) repeats(from int) bool {
	to := min(from+2*MaxUnit, len(g.recent))
	return bytes.Contains(g.recent[max(from-MaxUnit, 0):to-1], g.recent[from:to])
}
