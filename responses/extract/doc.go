// Package extract gets the text, or the JSON value, out of any provider's reply or any agent's output.
//
// [Text] runs an ordered chain of extractors and returns the first text that is not blank. [JSON]
// and [As] find the JSON value in the answer. [ParseRun] reads the output of a command-line agent
// for its success, text, error and usage.
//
// An envelope is what an API or an agent wraps around the model's answer. It is recognised by marks
// that a model's own JSON is unlikely to have; wrap a string in [Answer] to rule the mistake out.
// An envelope that holds an error or no text is an [Error], never an answer. One whose stop reason is not
// known to be a normal end gives the text with [Result.Cut] set, so check that field as well as the error.
//
// Saved output may have a byte-order mark, CRLF or CR, marked UTF-16, indented JSON, log lines between events,
// colour codes or a timestamp before a one-line event, and a fence around all of it. A stream without its
// final event, or with a damaged line that may have held text, is cut. A single envelope that is cut or
// malformed is an error, and so is a file of several replies.
//
// Time is linear in the input's size. Everything here is safe for concurrent use, and none of it imports openai-go.
package extract
