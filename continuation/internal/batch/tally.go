package batch

import (
	"errors"
	"fmt"
	"slices"
)

// Tally counts a job's outcomes, and makes its error of them.
type Tally struct {
	Inputs, Failures int

	examples []error // the first failure of each kind
}

// Add counts the outcome of the next input, which is nil for an output.
func (t *Tally) Add(fault *Fault) {
	if fault != nil {
		t.Failures++
		if !slices.ContainsFunc(t.examples, func(example error) bool { return errors.Is(example, fault.Failure) }) {
			t.examples = append(t.examples, fmt.Errorf("index %d: %w", t.Inputs, fault))
		}
	}
	t.Inputs++
}

// Err returns the job's error. Broken is what is wrong with the job even if no input has failed, or nil.
func (t *Tally) Err(broken error) error {
	if t.Failures == 0 {
		if broken != nil {
			return fmt.Errorf("job: %w", broken)
		}
		return nil
	}
	err := fmt.Errorf("job: %d of %d have no output", t.Failures, t.Inputs)
	for _, example := range t.examples {
		err = fmt.Errorf("%w; %w", err, example)
	}
	if broken != nil && !errors.Is(err, broken) {
		err = fmt.Errorf("%w; %w", err, broken)
	}
	return err
}
