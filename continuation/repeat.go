package continuation

// What counts as a loop. Real tables are repetitive, so only an exact repeat does.
const (
	loopBytes   = 256
	loopRepeats = 8
	loopPeriod  = 512 // the longest unit that is looked for
)

// loops reports whether text ends in one unit over and over.
func loops(text string) bool {
	for period := 1; period <= loopPeriod; period++ {
		size := max(loopBytes, period*loopRepeats)
		if size > len(text) {
			break
		}
		if tail := text[len(text)-size:]; tail[period:] == tail[:size-period] {
			return true
		}
	}
	return false
}

// endsBlank reports whether text ends in enough white space to be a loop.
func endsBlank(text string) bool {
	return len(text) >= loopBytes && blank(text[len(text)-loopBytes:])
}
