package merge

import (
	"errors"
	"fmt"
	"unsafe"

	"github.com/unabridged-go/unabridged/format"
)

// Merger builds one document from its parts. It is not safe for concurrent use.
// How a part is divided among calls of Add never changes the outcome.
type Merger interface {
	// Add takes the next bytes of the current part, and does not keep the slice.
	// After ErrDoubtful the rest of the part is ignored; any other error is final.
	Add(text []byte) error
	// EndPart ends the current part. Cut says that the writer was interrupted, and did not stop by itself.
	// It returns the part's error, if there was one.
	EndPart(cut bool) error
	// Text returns the committed text, without copying. Later calls only ever extend it.
	Text() string
	// Partial returns the committed text, with all that is known about it so far.
	Partial() Document
	// Finish returns the document as it is if no part follows, which extends Text. It changes nothing,
	// so more parts may still be added. With ErrIncomplete the text is that of Partial.
	Finish() (Document, error)
	// Resume says where the next part should begin.
	Resume() Point
}

// Options configures a Merger. The zero value, or nil, is ready to use.
type Options struct {
	// MaxSize is the most bytes the document may hold, and the most that are held back at a seam. Zero means DefaultMaxSize.
	MaxSize int
	// Guided says that each part answers the Point of the one before, and can be asked for again.
	// A part that begins with the Point's Anchor is then spliced there, and one with a doubtful seam
	// is refused with ErrDoubtful and changes nothing. Without Guided such a part is joined as well
	// as it can be, and Finish returns ErrDoubtful.
	Guided bool
	// Records is how many records are wanted. With fewer, Finish returns ErrIncomplete,
	// and a placeholder or closing bracket gives way to the records of the next part.
	Records int
	// Key names the column or object member that identifies a record.
	// When it is empty, records are duplicates only if they are wholly equal.
	Key string
	// DropDuplicates leaves out each record that repeats an earlier one, and does not count it.
	// Duplicates are looked for only if Records, Key or DropDuplicates is set.
	DropDuplicates bool
}

// For returns a Merger for a format.
//
// With CSV or JSON the document is bare: a lead-in, fence and sign-off are set aside. With
// [format.Auto] the format is detected and the document is the reply as if it had never been cut.
func For(f format.Format, opts *Options) (Merger, error) {
	return newMerger(f, opts)
}

// Join merges parts of which all but the last were cut. With an error it returns what there is.
func Join(f format.Format, parts []string, opts *Options) (Document, error) {
	m, err := newMerger(f, opts)
	if err != nil {
		return Document{}, err
	}
	size := 0
	for _, part := range parts {
		size += len(part)
	}
	m.buf.Reserve(size)
	for i, part := range parts {
		// Add neither keeps nor changes its argument, and EndPart repeats its error.
		_ = m.Add(unsafe.Slice(unsafe.StringData(part), len(part)))
		if err := m.EndPart(i < len(parts)-1); errors.Is(err, ErrDoubtful) {
			return m.Partial(), err
		}
	}
	return m.Finish()
}

func (o *Options) check() error {
	switch {
	case o.MaxSize < 0:
		return fmt.Errorf("merge: MaxSize is %d, and must not be negative", o.MaxSize)
	case o.Records < 0:
		return fmt.Errorf("merge: Records is %d, and must not be negative", o.Records)
	}
	return nil
}
