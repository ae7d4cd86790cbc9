package merge

import (
	"bytes"

	"github.com/unabridged-go/unabridged/internal/fence"
	"github.com/unabridged-go/unabridged/internal/scan"
)

func firstLine(text []byte) []byte {
	line, _ := scan.Line(text)
	return line
}

// lastLine returns the end of the line that text ends in.
func lastLine(text []byte) []byte {
	text = text[max(len(text)-maxQuote, 0):]
	return text[bytes.LastIndexByte(text, '\n')+1:]
}

// blankLines returns the length of the empty lines that text begins with.
func blankLines(text []byte) int {
	n := scan.Space(text)
	for n > 0 && text[n-1] != '\n' {
		n--
	}
	return n
}

func hasBlankLine(text []byte) bool {
	return bytes.Contains(text, []byte("\n\n")) || bytes.Contains(text, []byte("\n\r\n"))
}

func indentation(line []byte) int { return len(line) - len(bytes.TrimLeft(line, " \t")) }

// trimEnd drops the white space that text ends in, or as much of it as any indentation has.
func trimEnd(text []byte) []byte {
	from := max(len(text)-maxQuote, 0)
	return text[:from+len(bytes.TrimRight(text[from:], " \t\r\n"))]
}

// lineEnd returns what ends the last line of text in the document's own style.
func lineEnd(text []byte) string {
	recent := text[max(len(text)-maxQuote, 0):]
	if i := bytes.LastIndexByte(recent, '\n'); i > 0 && recent[i-1] == '\r' && !bytes.HasSuffix(text, []byte("\r")) {
		return "\r\n"
	}
	return "\n"
}

func isFence(line []byte) bool {
	_, ok := fence.Parse(line)
	return ok
}
