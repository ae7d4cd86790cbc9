// Package batch is the core of a job, free of types, goroutines and clocks, so that a workflow can drive it too.
//
// A [Task] sends one batch of inputs and reads the reply. A [Queue] decides from the [Report] of that what is
// sent next, and when an input has ended. It knows inputs by their index only. The Queue, and all that passes
// between the two, can be stored as JSON.
package batch
