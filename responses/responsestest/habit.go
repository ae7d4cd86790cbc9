package responsestest

// Habit is a way in which a model takes up its text after a cut. One that cannot
// happen at a given cut, or whose repeat would leave no room for progress under the
// cap, gives way to Exact, or to Copy if it copies. Chatter is billed and counts
// against the cap.
type Habit int

// The habits. Those before Copy never copy an anchor, and those from Copy on always do.
// A record is a CSV row, an element of the main JSON array, or else a line.
const (
	// Exact resumes at the very byte, even inside a word or number.
	Exact Habit = iota
	// Obedient begins with the last whole record, then goes on.
	Obedient
	// RestartRecord writes the cut record again from its start.
	RestartRecord
	// RestartWord writes a cut word again, if three of its letters were written.
	RestartWord
	// RepeatPhrase goes back to the start of a word some 24 bytes before the cut.
	RepeatPhrase
	// RepeatRecords goes back three whole records.
	RepeatRecords
	// RewordRecord restarts the cut record in other words. So that the result is
	// still the document, it is the reply before that ends in a differing draft.
	// It needs a cut past the first field, and works from Options.Habits only.
	RewordRecord
	// RestartDocument starts again from the first byte.
	RestartDocument
	// SkipRecord abandons a record cut between its first and last fields, and
	// begins the next. It is the one habit that loses part of the document.
	SkipRecord
	// DropNewline leaves out a line ending that directly follows the cut.
	DropNewline
	// DropSpace leaves out a space that directly follows the cut.
	DropSpace
	// Ellipsis resumes inside a word with "...".
	Ellipsis
	// Preamble apologises, then restarts the cut record.
	Preamble
	// SignOff resumes exactly, and adds a remark after the end of CSV or JSON.
	SignOff
	// ReopenFence opens a code fence and restarts the cut record. Around CSV or
	// JSON the fence is closed at the end; in Markdown it repeats the open one.
	ReopenFence
	// RepeatHeader writes the CSV header or table head again, then the cut record.
	RepeatHeader
	// ContinuedHeading repeats the last heading with "(continued)", then the cut line.
	ContinuedHeading
	// FreshJSON opens the array and its wrapper again, and holds only the rest.
	FreshJSON
	// Chatty is Preamble, ReopenFence, RepeatHeader, FreshJSON and SignOff at once,
	// as far as the document allows.
	Chatty
	// EchoTail repeats the text from the last whole record to the cut, and completes.
	EchoTail
	// StopEarly completes after at most a third of the document's records, with
	// "(and so on)" or by closing the JSON array. Asked again, it goes on.
	StopEarly
	// EndlessLoop finishes the cut record, then repeats it until the cap.
	EndlessLoop

	// Copy begins with the anchor and goes on. Asked for none, it resumes at the very byte.
	// If no record or last line end is left and the message offers the words NO MORE, it answers those.
	Copy
	// CopyAfterRemark apologises before the anchor.
	CopyAfterRemark
	// CopyAfterThinking begins with a <think> block, also when it is asked for no anchor.
	CopyAfterThinking
	// CopyInFence opens a code fence before the anchor. If the same reply reaches
	// the document's end, it closes the fence and signs off.
	CopyInFence
	// CopyFromEarlier begins at a word some 24 bytes before the anchor.
	CopyFromEarlier
	// ContinuedMarker completes short of the cap, after a whole record, with
	// "[Continued in next message]", unless the rest of the document fits.
	ContinuedMarker

	habitCount
)

var habitNames = [habitCount]string{
	"Exact", "Obedient", "RestartRecord", "RestartWord", "RepeatPhrase", "RepeatRecords",
	"RewordRecord", "RestartDocument", "SkipRecord", "DropNewline", "DropSpace", "Ellipsis",
	"Preamble", "SignOff", "ReopenFence", "RepeatHeader", "ContinuedHeading", "FreshJSON",
	"Chatty", "EchoTail", "StopEarly", "EndlessLoop", "Copy", "CopyAfterRemark",
	"CopyAfterThinking", "CopyInFence", "CopyFromEarlier", "ContinuedMarker",
}

// String returns the name of the constant.
func (h Habit) String() string { return nameOf(h, habitNames[:]) }
