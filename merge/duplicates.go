package merge

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
)

// An identity is the digest of a record, or of its key.
type identity [16]byte

func identify(key []byte) identity {
	sum := sha256.Sum256(key)
	return identity(sum[:16])
}

func cellIdentity(cells []string, key int) []byte {
	if key >= 0 && key < len(cells) {
		return []byte(cells[key])
	}
	return []byte(strings.Join(cells, "\x00"))
}

// keyIndex returns the column that key names, or -1.
func keyIndex(key string, names []string) int {
	if i := slices.Index(names, key); i >= 0 && key != "" {
		return i
	}
	return slices.IndexFunc(names, func(name string) bool { return key != "" && strings.EqualFold(name, key) })
}

// keyColumn finds Options.Key in a header, and fails the document if it is not there.
func keyColumn(m *merger, names []string) int {
	i := keyIndex(m.opts.Key, names)
	if i < 0 {
		m.err = fmt.Errorf("%w: the key %q is none of the columns %.200q", ErrMalformed, m.opts.Key, strings.Join(names, ", "))
	}
	return i
}

// watching reports whether duplicates are looked for.
func (o *Options) watching() bool { return o.Records > 0 || o.Key != "" || o.DropDuplicates }

// wanting reports whether the document has fewer records than were asked for.
func (m *merger) wanting(records int) bool { return records < m.opts.Records }

// admit registers a record by its key, and reports whether it stays in the document.
func (m *merger) admit(key []byte, place func() string) bool {
	id := identify(key)
	if _, seen := m.records.seen[id]; !seen {
		if m.records.seen == nil {
			m.records.seen = map[identity]struct{}{}
		}
		m.records.seen[id] = struct{}{}
		if m.undo != nil {
			m.undo.added = append(m.undo.added, seenEntry{m.records.seen, id})
		}
		return true
	}
	if m.records.duplicates++; len(m.warnings) < MaxWarnings {
		m.warn(WarnDuplicate, place(), m.duplicateMessage())
	}
	return !m.opts.DropDuplicates
}

// admitLast is admit for a last record that is not committed. It changes only d.
func (m *merger) admitLast(key []byte, place string, d *Document) bool {
	if _, seen := m.records.seen[identify(key)]; !seen {
		return true
	}
	d.Duplicates++
	d.Warnings = appendWarning(d.Warnings, WarnDuplicate, place, m.duplicateMessage())
	return !m.opts.DropDuplicates
}

func (m *merger) duplicateMessage() string {
	message := "the record repeats an earlier one"
	if m.opts.Key != "" {
		message = fmt.Sprintf("the record repeats the %q of an earlier one", m.opts.Key)
	}
	if m.opts.DropDuplicates {
		message += ", and was dropped"
	}
	return message
}
