// Package continuation returns a long generation whole. When the server cuts a reply at its output limit,
// a [Loop] asks for the rest, joins the parts and adds up the bill.
//
//	client := openai.NewClient()
//	loop := continuation.New(&client.Responses, nil)
//	res, err := loop.Generate(ctx, continuation.Request{
//		Model: "gpt-5-mini", Prompt: "Every chemical element, one row each.", Format: format.CSV,
//	})
//
// A nil error means that the model finished and no seam is in doubt, or else that it asks for
// [Result.ToolCalls]. Any other outcome is an [*Error] together with a [Result], which holds the text so far,
// its cost, and a [Checkpoint] to go on from.
//
// # Vocabulary
//
// An attempt is one request that the loop decides to send; openai-go's HTTP retries are not attempts.
// A part is the text of one reply. It is kept if it moves the document on, and otherwise discarded: paid for
// and reported, but shown to the model no more. A seam is where a kept part meets the text before it.
package continuation
