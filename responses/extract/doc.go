// Package extract gets the text, or the JSON value, out of any provider's reply or any agent's output.
//
// [Text] runs an ordered chain of extractors and returns the first text that is not blank. [JSON]
// and [As] find the JSON value in the answer. [ParseRun] reads the output of a command-line agent
// for its success, text, error and usage.
//
// An envelope is what an API or an agent wraps around the model's answer. It is recognised by marks
// that a model's own JSON is unlikely to have; wrap a string in [Answer] to rule the mistake out.
// An envelope that holds an error or no text is an [Error], never an answer. One that says the text
// stops early gives the text with [Result.Cut] set, so check that field as well as the error.
//
// Saved output may have a byte-order mark, CRLF, UTF-16, log lines and a cut last line. Time is
// linear in its size. Everything here is safe for concurrent use, and none of it imports openai-go.
package extract
