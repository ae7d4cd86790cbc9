// Package responsestest is a simulated Responses API server for tests.
//
// A [Server] listens on loopback and recites one document, whatever it is asked,
// under each request's output cap. It keeps chains and conversations, streams,
// bills tokens and records requests. [Options] give its model bad habits, make it
// speak another server's dialect, and inject faults.
//
// # Where a reply goes on from
//
// The wording of a prompt is never read. In order of precedence, a reply goes on from:
//
//  1. The end of what the history shows was written. The history is the chain behind
//     previous_response_id or the conversation, followed by the assistant messages
//     in the input. Those may be whole or partial earlier replies, chatter included,
//     and may come from another Server with the same document.
//  2. The furthest point of the document that the last user message quotes verbatim.
//     A quotation needs 24 bytes, or 8 of the document's start. In the first user
//     message, which is the task, it needs 200. Text that occurs several times in
//     the document is taken to be the first occurrence.
//  3. The start.
//
// With nothing left, the reply is completed and has no text. Under a json_schema or
// json_object text format, every reply starts the document again.
package responsestest
