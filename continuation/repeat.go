package continuation

import "bytes"

// What counts as a loop. Real tables are repetitive, so only an exact repeat does.
const (
	loopBytes   = 256
	loopRepeats = 8
	loopPeriod  = 512 // the longest unit that is looked for
)

// loopUnit returns the size of the unit that text ends in over and over, or 0.
func loopUnit(text string) int {
	for period := 1; period <= loopPeriod; period++ {
		size := max(loopBytes, period*loopRepeats)
		if size > len(text) {
			break
		}
		if tail := text[len(text)-size:]; tail[period:] == tail[:size-period] {
			return period
		}
	}
	return 0
}

func loops(text string) bool { return loopUnit(text) > 0 }

// endsBlank reports whether text ends in enough white space to be a loop.
func endsBlank(text string) bool {
	return len(text) >= loopBytes && blank(text[len(text)-loopBytes:])
}

// looping returns the size of the repeated records that a part ends in, without the first of them,
// which may begin in the text before.
func looping(before, part string) int {
	period := loopUnit(part)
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

// A loopGuard keeps from the merger whatever may yet be trimmed as looping: records that so far repeat recent text.
type loopGuard struct {
	recent []byte // begins as the text before the part
	held   int    // the size of its end that has not been passed on
	passed int    // bytes of the part
}

// pass takes the next bytes of a part, and returns those that are safe. They are valid until the next call.
func (g *loopGuard) pass(text []byte) []byte {
	if old := len(g.recent) - g.held - loopPeriod; old > 8*loopPeriod {
		g.recent = append(g.recent[:0], g.recent[old:]...)
	}
	from := len(g.recent) - g.held
	g.recent = append(g.recent, text...)

	// Of a long repeat only the start and the end are compared, which keeps the time linear.
	size, end := len(g.recent), from
	if horizon := size - 2*loopPeriod; horizon > from && !g.repeats(horizon) {
		end = horizon
	}
	for end = recordStart(g.recent, end); end < size && !g.repeats(end); {
		end = recordStart(g.recent, end+1)
	}
	end = min(end, size)
	g.held, g.passed = size-end, g.passed+end-from
	return g.recent[from:end]
}

// repeats reports whether the text at an offset also stands a short way before.
func (g *loopGuard) repeats(from int) bool {
	to := min(from+2*loopPeriod, len(g.recent))
	return bytes.Contains(g.recent[max(from-loopPeriod, 0):to-1], g.recent[from:to])
}
