package merge

import (
	"github.com/unabridged-go/unabridged/internal/fence"
	"github.com/unabridged-go/unabridged/internal/scan"
)

// A seam is the head of a part, and the text that it has to meet.
type seam struct {
	*merger
	before []byte // the buffer, less any tail that is to give way
	head   []byte
	final  bool // the head is the whole part
	cut    bool
	short  bool   // a rule needed more of the part than there is yet
	wary   string // why going on from the cut, although it fits, would be a guess
}

// A rank is how well a reading is supported.
type rank uint8

const (
	unfit    rank = iota // the grammar rules it out
	doubted              // content may be missing or doubled
	odd                  // grammatical, but unlike its neighbours
	fits                 // grammatical
	recalls              // it takes up words from before the cut
	restarts             // it begins the cut record again
	proven               // overlap proves it
	never                // above any reading
)

// A reading is one way to join a part: before[:keep] + insert + head[skip:].
type reading struct {
	keep, skip int
	insert     string
	rank       rank
	reason     string
	// unsure marks the reading that removes least, where an unasked repeat would look the same.
	// A guided writer was told what to begin with, so only other writers are doubted for it.
	unsure bool

	echo       int // where the repeat ends, if the part is nothing else
	habit      habit
	remark     string
	wrapper    fence.Fence
	renumbered string
	then       func() // run if the reading is taken
}

func (r reading) verdict() Verdict {
	switch {
	case r.rank <= doubted:
		return Doubtful
	case r.rank == proven:
		return Verified
	}
	return Inferred
}

// yields reports whether r is so poorly supported that another reading overrules it just by being better.
// Mere white space is not removed to make an odd reading look ordinary.
func (r reading) yields(other reading, space bool) bool {
	if r.rank == doubted || r.rank == odd && space {
		return other.rank >= recalls
	}
	return r.rank < fits && other.rank > r.rank
}

// doubt returns r as doubtful.
func (r reading) doubt(reason string) reading {
	r.rank, r.reason = doubted, reason
	return r
}

// A layer is something at the start of a part that may not belong to the document.
type layer struct {
	size int
	// needs is the rank at which what follows the layer overrules a reading that fits with the layer in it.
	needs   rank
	remark  string
	wrapper fence.Fence
	then    func()
}

const maxLayers = 12

// choose reads the head as it is, then again under each layer that peel finds, and returns the best reading.
func (s *seam) choose(read func(text []byte) reading, peel func(at int) layer) reading {
	best := read(s.head)
	peeled, unproven := layer{needs: never}, false
	for i := 0; i < maxLayers && best.rank < proven; i++ {
		l := layer{size: scan.SkipBOM(s.head[peeled.size:]), needs: doubted}
		if l.size == 0 {
			l = peel(peeled.size)
		}
		if l.size == 0 || l.remark != "" && best.rank >= fits && best.habit == repeating && l.needs > doubted {
			break
		}
		if peeled = peeled.over(l); l.remark != "" {
			if line := firstLine(s.head[peeled.size:]); blankLines(line) > 0 {
				peeled.size += len(line) // the blank line that sets a remark off
			}
		}
		r := read(s.head[peeled.size:])
		if unproven = unproven || l.remark != ""; unproven && peeled.needs > doubted && best.rank >= fits &&
			(r.echo > 0 || s.boilerplate(peeled.size, r.skip)) {
			break // text that was bound to come again is no reason to remove the line above it
		}
		if r.rank >= peeled.needs && (best.rank < recalls || r.rank >= recalls) || best.yields(r, scan.Blank(s.head[:peeled.size])) {
			r.skip += peeled.size
			r.remark, r.wrapper, r.then = peeled.remark, peeled.wrapper, peeled.then
			if best = r; r.rank >= fits {
				peeled.needs, unproven = never, false // a further layer has to earn its own removal
			}
		}
	}
	return best
}

// over returns l with the next layer peeled too. One that is clearly foreign vouches for those before it.
func (l layer) over(next layer) layer {
	l.size, l.needs = l.size+next.size, min(l.needs, next.needs)
	if next.remark != "" {
		l.remark = next.remark
	}
	if next.wrapper.Len > 0 {
		l.wrapper = next.wrapper
	}
	if next.then != nil {
		l.then = next.then
	}
	return l
}

// vet applies the rules that hold for every format.
func (s *seam) vet(r reading) reading {
	switch {
	case r.rank == unfit:
		return s.asItIs(doubted, "no reading of the part fits the text before it")
	case r.keep < s.done:
		return s.asItIs(doubted, "the part rewrites text that is committed")
	case r.rank == doubted:
	case s.wary != "" && r.skip == 0 && r.keep == len(s.buf):
		return r.doubt(s.wary)
	case r.unsure && (!s.opts.Guided || s.last.habit == unknownHabit && s.echoesAnchor()):
		return r.doubt("the text repeats itself here, so a repeat cannot be told from new data")
	case s.last.echo > 0 && r.rank < restarts && !s.opts.Guided:
		return r.doubt("the part before it ended inside a repeat, and this one does not take it up")
	}
	return r
}

// asItIs is the reading that only concatenates.
func (s *seam) asItIs(r rank, reason string) reading {
	return reading{keep: len(s.buf), rank: r, reason: reason}
}

// exact is the reading in which text goes on from the very byte.
func (s *seam) exact() reading {
	return reading{keep: len(s.before), rank: fits, reason: "goes on from the cut"}
}

// stops reports whether the head is a whole part, at whose end the writer stopped by itself.
func (s *seam) stops() bool { return s.final && !s.cut }

// mayObey reports whether the writer was told where to begin, and has not been seen to go on from the cut instead.
func (s *seam) mayObey() bool { return s.opts.Guided && s.last.habit != resuming }

// more asks for a longer head, if there can be one.
func (s *seam) more() {
	s.short = s.short || !s.final && len(s.head) < maxWindow
}

// line returns the line that text, a tail of the head, begins with. It waits for the end of any that could be a remark.
func (s *seam) line(text []byte) []byte {
	line, whole := scan.Line(text[:min(len(text), 2*scan.MaxChatter)])
	if !whole && len(line) <= scan.MaxChatter {
		s.more()
	}
	return line
}
