package scan

import (
	"bytes"
	"strconv"
	"strings"
)

// Unquote strips a line's indentation and block-quote marks.
func Unquote(line []byte) []byte { return bytes.TrimLeft(line, " \t>") }

// Heading returns the level and title of an ATX heading, or 0.
func Heading(line []byte) (level int, title []byte) {
	title = bytes.TrimLeft(line, "#")
	level = len(line) - len(title)
	if level == 0 || level > 6 || len(title) == 0 || title[0] != ' ' {
		return 0, nil
	}
	return level, bytes.TrimSpace(title)
}

// Item is the marker of a list item.
type Item struct {
	Indent int
	Mark   byte // '-', '*', '+', or the '.' or ')' after a number
	Number int
	Len    int // indentation, marker and one blank
}

// Ordered reports whether the item is numbered.
func (i Item) Ordered() bool { return i.Mark == '.' || i.Mark == ')' }

// ListItem reads the marker that a line begins with.
func ListItem(line []byte) (Item, bool) {
	rest := Unquote(line)
	digits := 0
	for digits < len(rest) && digits < 9 && isDigit(rest[digits]) {
		digits++
	}
	if len(rest) < digits+2 || rest[digits+1] != ' ' {
		return Item{}, false
	}
	item := Item{Indent: len(line) - len(rest), Mark: rest[digits]}
	item.Len = item.Indent + digits + 2
	if digits == 0 {
		return item, item.Mark == '-' || item.Mark == '*' || item.Mark == '+'
	}
	item.Number, _ = strconv.Atoi(string(rest[:digits])) // at most nine digits
	return item, item.Ordered()
}

// Pipes counts the unescaped pipes of a table row.
func Pipes(row []byte) int {
	return bytes.Count(row, []byte("|")) - bytes.Count(row, []byte(`\|`))
}

// RowCells returns the trimmed cells of a table row. The last is what follows the last pipe.
func RowCells(row []byte) []string {
	text := strings.TrimPrefix(string(Unquote(row)), "|")
	cells := strings.Split(strings.ReplaceAll(text, `\|`, "\x00"), "|")
	for i, cell := range cells {
		cells[i] = strings.TrimSpace(cell)
	}
	return cells
}

// TableRule reports whether a line is the row of dashes under a table's header.
func TableRule(line []byte) bool {
	return len(bytes.TrimLeft(Unquote(line), "|-: \t\r\n")) == 0 &&
		bytes.IndexByte(line, '|') >= 0 && bytes.IndexByte(line, '-') >= 0
}
