// Package merge joins the parts of a cut document into the one document that was meant. It does no I/O.
//
// [Join] takes parts that are all at hand. A [Merger] takes them as they arrive: it commits whole
// records, holds back what may still change, and says where the next part should begin.
//
// Only seams are touched. Each is reported with a [Verdict] and the text that was removed,
// and a seam at which content may be missing or doubled is an error.
//
// # Words
//
//   - A part is one reply, and its head is the start of it. A seam is where a part meets the text before it.
//   - A record is a CSV row, an element of a JSON array, or a line or sentence of other text.
//   - Committed text never changes. Held text follows it, and gives way if the next part replaces it.
//   - The anchor is the end of the text, which a writer is asked to copy first. To splice is to take all that follows the copy.
//   - A part without the anchor is joined by the rules of its format's grammar, which may have to guess.
//   - A lead-in stands before a document and a sign-off after it. A wrapper is a code fence that a later part opened.
//   - A marker is a promise of more at the end of a part, such as "[Continued in next message]".
package merge
