// Package continuation returns a long generation whole. When the server cuts a reply at its output limit,
// a [Loop] asks for the rest, joins the parts and adds up the bill.
//
//	client := openai.NewClient()
//	loop := continuation.New(&client.Responses, nil)
//	res, err := loop.Generate(ctx, continuation.Request{
//		Model: "gpt-6-luna", Prompt: "Every chemical element, one row each.", Format: format.CSV,
//	})
//
// A nil error means that the model finished and no seam is in doubt, or else that it asks for
// [Result.ToolCalls]. [Result.Proven] says more: no seam rests on a guess. Any other outcome is an [*Error]
// together with a [Result], which holds the text so far, its cost, and a [Checkpoint] to go on from.
//
// For work that has many inputs, use the job package.
//
// # Vocabulary
//
// The task is the caller's request, and a generation is all that is done to answer it, in one call or several.
//
// An attempt is one request that the loop decides to send. One that surely cost nothing and is simply sent again,
// after a rate limit or by openai-go after a server error, is not a further attempt.
//
// A part is the text of one reply. It is kept if it moves the document on, and otherwise discarded: paid for
// and reported, but shown to the model no more. A seam is where a kept part meets the text before it.
//
// The anchor is the end of the kept text, which the model is asked to copy before it goes on. A part that
// begins with it is spliced there, and needs no guess. Text is committed once no later part can change it.
package continuation
