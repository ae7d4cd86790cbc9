package merge

import (
	"bytes"
	"slices"

	"github.com/unabridged-go/unabridged/internal/scan"
)

// proseTable is an open Markdown table. It has no rule while only its header has been read.
type proseTable struct {
	header, rule span
	pipes        int
	edged        bool // rows begin with a pipe
}

// read moves past a line, and reports whether that belongs to a table.
func (t *proseTable) read(buf []byte, line, previous span) bool {
	text := buf[line.start:line.end]
	if bytes.IndexByte(text, '|') < 0 {
		*t = proseTable{}
		return false
	}
	switch above := buf[previous.start:previous.end]; {
	case t.rule.end > 0:
	case previous.end == line.start && scan.TableRule(text) && scan.Pipes(above) > 0:
		*t = proseTable{header: previous, rule: line, pipes: scan.Pipes(above), edged: edged(above)}
	case edged(text) && t.pipes == 0:
		*t = proseTable{header: line, pipes: scan.Pipes(text), edged: true}
	default:
		*t = proseTable{}
	}
	return t.pipes > 0
}

func edged(row []byte) bool { return bytes.HasPrefix(scan.Unquote(row), []byte("|")) }

// tableRows is a Markdown table up to a seam.
type tableRows struct {
	*seam
	proseTable
	fragment []byte
}

func (t *tableRows) rest(text []byte) piece {
	if len(t.fragment) > maxSampled {
		return piece{size: len(firstLine(text)), state: whole}
	}
	return t.row(t.fragment, text)
}

func (t *tableRows) next(text []byte) piece { return t.row(nil, text) }

func (t *tableRows) row(fragment, text []byte) piece {
	rest, ended := scan.Line(text)
	line := slices.Concat(fragment, rest)
	p, pipes := piece{size: len(rest)}, scan.Pipes(line)
	closed := !t.edged || !bytes.HasSuffix(bytes.TrimSpace(t.before[t.header.start:t.header.end]), []byte("|")) ||
		bytes.HasSuffix(bytes.TrimSpace(line), []byte("|"))
	switch {
	case !ended && len(scan.Unquote(line)) == 0:
		p.state = open
	case t.edged && !edged(line), ended && pipes == 0:
		p.state = aside
	case pipes > t.pipes, ended && (pipes < t.pipes || !closed):
	case ended && t.rule.end > 0 && (scan.TableRule(line) && !t.ruleIsData() || scan.TableRule(t.line(text[len(rest):])) && !t.ruleIsData()):
		p.state = aside // the head of a table
	case ended:
		p.state = whole
	case pipes == t.pipes && closed:
		p.state = full
	default:
		p.state = open
	}
	return p
}

// ruleIsData reports whether rows of nothing but dashes are among the table's own.
func (t *tableRows) ruleIsData() bool {
	return slices.ContainsFunc(t.records.recent(), func(row span) bool { return scan.TableRule(t.before[row.start:row.end]) })
}

func (t *tableRows) cells(record []byte) []cell {
	cells := scan.RowCells(record)
	if n := len(cells); n > 1 && cells[n-1] == "" && scan.Pipes(record) == t.pipes {
		cells = cells[:n-1]
	}
	return columns(cells)
}

func (t *tableRows) gap([]byte) int { return 0 }

func (t *tableRows) separator(ended bool) string {
	if ended {
		return lineEnd(t.before)
	}
	return ""
}

// repeatedHead returns the length of the table's own header and rule, if text begins with them.
func (t *tableRows) repeatedHead(text []byte) int {
	header := t.line(text)
	if t.rule.end == 0 || !bytes.EqualFold(squeeze(header), squeeze(t.before[t.header.start:t.header.end])) {
		return 0
	}
	if rule := t.line(text[len(header):]); scan.TableRule(rule) {
		return len(header) + len(rule)
	}
	return len(header)
}
