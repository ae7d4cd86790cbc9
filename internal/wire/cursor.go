package wire

import (
	"fmt"
	"math"
	"strconv"
)

const maxDepth = 10000

// cursor walks a JSON text once, validating all that it passes and allocating nothing.
// It exists for the text deltas, which need speed and the unpaired surrogates that JSON libraries replace.
// The first error sticks and moves the cursor to the end, so callers check once, in close.
type cursor struct {
	data  []byte
	pos   int
	depth int
	err   error
}

func (c *cursor) fail() {
	switch {
	case c.err != nil:
	case c.pos >= len(c.data):
		c.err = ErrCut
	default:
		c.err = fmt.Errorf("%w at byte %d", ErrSyntax, c.pos)
	}
	c.pos = len(c.data)
}

// close checks that nothing follows the value, and returns the first error.
func (c *cursor) close() error {
	if c.peek(); c.pos < len(c.data) {
		c.fail()
	}
	return c.err
}

// peek skips white space and returns the next byte, or 0 at the end.
func (c *cursor) peek() byte {
	for ; c.pos < len(c.data); c.pos++ {
		if b := c.data[c.pos]; b > ' ' || (b != ' ' && b != '\n' && b != '\t' && b != '\r') {
			return b
		}
	}
	return 0
}

// take consumes b if it is the very next byte.
func (c *cursor) take(b byte) bool {
	if c.pos < len(c.data) && c.data[c.pos] == b {
		c.pos++
		return true
	}
	return false
}

// enter steps into an object or array. It reports false, having passed the value, if that is empty or of another kind.
func (c *cursor) enter(open, end byte) bool {
	if c.peek() != open {
		c.skip()
		return false
	}
	if c.depth == maxDepth {
		c.fail()
		return false
	}
	if c.pos++; c.peek() == end {
		c.pos++
		return false
	}
	c.depth++
	return true
}

// more steps to the next member or element, or out of the container.
func (c *cursor) more(end byte) bool {
	switch c.peek() {
	case ',':
		c.pos++
		return true
	case end:
		c.pos++
		c.depth--
	default:
		c.fail()
	}
	return false
}

// members calls read with each key of an object, and read must consume the value. Any other value is skipped.
func (c *cursor) members(read func(key []byte)) {
	for ok := c.enter('{', '}'); ok; ok = c.more('}') {
		if c.peek() != '"' {
			c.fail()
			return
		}
		key := c.name()
		if c.peek() != ':' {
			c.fail()
			return
		}
		c.pos++
		read(key)
	}
}

// elements calls read at each element of an array, and read must consume it. Any other value is skipped.
func (c *cursor) elements(read func()) {
	for ok := c.enter('[', ']'); ok; ok = c.more(']') {
		read()
	}
}

func (c *cursor) skip() {
	switch c.peek() {
	case '"':
		c.quoted()
	case '{':
		c.members(func([]byte) { c.skip() })
	case '[':
		c.elements(c.skip)
	case 't':
		c.literal("true")
	case 'f':
		c.literal("false")
	case 'n':
		c.literal("null")
	default:
		c.number()
	}
}

// span returns the bytes of the value that read consumes.
func (c *cursor) span(read func()) []byte {
	c.peek()
	start := c.pos
	read()
	return c.data[start:c.pos:c.pos]
}

// raw returns the next value as written, or nil if it is null.
func (c *cursor) raw() []byte {
	if value := c.span(c.skip); string(value) != "null" {
		return value
	}
	return nil
}

func (c *cursor) literal(word string) {
	for i := range len(word) {
		if !c.take(word[i]) {
			c.fail()
			return
		}
	}
}

func (c *cursor) number() {
	c.take('-')
	if !c.take('0') {
		c.digits()
	}
	if c.take('.') {
		c.digits()
	}
	if c.take('e') || c.take('E') {
		_ = c.take('+') || c.take('-')
		c.digits()
	}
}

func (c *cursor) digits() {
	start := c.pos
	for c.pos < len(c.data) && c.data[c.pos]-'0' <= 9 {
		c.pos++
	}
	if c.pos == start {
		c.fail()
	}
}

// count reads a whole number that is not negative, written as 12, 12.0 or "12". It reports false for anything else.
func (c *cursor) count() (int64, bool) {
	n, err := strconv.ParseFloat(c.scalar(), 64)
	if err != nil || n < 0 || n > 1<<53 || n != math.Trunc(n) {
		return 0, false
	}
	return int64(n), true
}

// scalar reads a string, or a number as it is written. Any other value gives "".
func (c *cursor) scalar() string {
	if b := c.peek(); b == '-' || b-'0' <= 9 {
		return string(c.raw())
	}
	return c.text()
}

// flag reads a boolean. Any other value gives nil.
func (c *cursor) flag() *bool {
	if b := c.peek(); b == 't' || b == 'f' {
		c.skip()
		return new(b == 't')
	}
	c.skip()
	return nil
}
