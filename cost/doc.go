// Package cost turns the tokens of Responses API calls into money.
//
// A [Call] says what one request used. [Prices] is a table of rates that gives its [Cost], and a
// [Calculator] adds such costs up. Before anything is sent, [Prices.Estimate] says what a long
// generation is likely to cost, and [Prices.WorstCase] what one request can cost at most.
// A [Budget] caps what many requests spend together.
//
// Money is an [Amount], a whole number of picodollars, so sums are exact. A cost that cannot be
// worked out is never shown as zero or borrowed from a similar model: its [Certainty] marks it as
// unknown or as a bound, and its Reason says why.
//
// The built-in rates are dated. [Prices.With] and [Prices.WithFile] add models and correct rates.
package cost
