package batch

import "cmp"

const (
	// FirstSize already spreads the shared prompt thin, and fits most caps.
	FirstSize = 20
	// MaxSize is where a larger batch saves little more, while a failure costs more.
	MaxSize = 100
	// leastForSlips is as far as slips shrink a batch: a model that slips at any size must not pay for one
	// prompt an input.
	leastForSlips = 8
	// A batch aims to fill fillPercent of a reply, which leaves room for items that are longer than the last.
	fillPercent = 80
	// A batch shrinks if more than slipPercent of its items were wrong or missing.
	slipPercent = 25
)

// Sizer says how many inputs go into a batch.
type Sizer struct {
	Size  int  `json:"size"`
	Fixed bool `json:"fixed,omitempty"`
	// Room is the output tokens that a reply can hold, or zero until that is known.
	Room int64 `json:"room,omitempty"`
	// Share is each worker's part of the inputs that are left, if the caller knows it. A batch is no larger,
	// down to FirstSize, so that the workers end together.
	Share int `json:"share,omitempty"`
}

// NewSizer returns a Sizer that keeps to the given size, or adapts if that is zero.
func NewSizer(size int) Sizer { return Sizer{Size: cmp.Or(size, FirstSize), Fixed: size > 0} }

// Next returns the size of the next batch.
func (s *Sizer) Next() int {
	if s.Fixed || s.Share == 0 {
		return s.Size
	}
	return min(s.Size, max(s.Share, FirstSize))
}

// Learn adapts the size. Only a full batch counts, and the new size follows from that batch's own, so that
// many workers who learn the same thing change it once.
func (s *Sizer) Learn(r Report) {
	s.Room = cmp.Or(r.Room, s.Room)
	n := r.Receipt.Inputs
	if s.Fixed || n < s.Size || r.Ending == Broken || r.Ending == Fatal {
		return
	}
	fit, slips := MaxSize, 0
	if used := r.Receipt.Usage.OutputTokens; used > 0 && s.Room > 0 {
		fit = int(min(float64(r.Written)*float64(s.Room)/float64(used)*fillPercent/100, MaxSize))
	} else if r.Ending == Cut {
		fit = r.Written
	}
	for _, fault := range r.Faults {
		if fault != nil {
			slips++
		}
	}
	half := max(n/2, 1) // one long item says little of the next
	switch {
	case r.Err != nil:
		s.Size = min(s.Size, half)
	case r.Ending == Cut:
		s.Size = min(s.Size, max(fit, half))
	case slips*100 > n*slipPercent:
		s.Size = min(s.Size, max(n-slips, half, leastForSlips))
	default:
		s.Size = max(min(n+n/2+1, fit), half)
	}
}
