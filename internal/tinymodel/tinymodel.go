// Package tinymodel builds a language model of 600 KB that llama.cpp and Ollama can serve, so that
// tests meet real servers without a download.
//
// The model knows one text, [Document], as 18 tokens. Whatever it is asked, it goes on to the end from
// the place that its [Memory] gives it, and starts over if that gives none.
package tinymodel

import (
	"fmt"
	"math"
	"strings"
)

// marked is Document with a bar between tokens. They break inside words, on either side of a space
// and inside a quoted field. Each occurs once in the text and is unlikely in a prompt, where it
// would make the model skip ahead.
const marked = "id,riv|er,outflow\n|" +
	"1,Syr| Darya,North| Aral basin\n|" +
	"2,Rio |Paraná,La| Plata estuary\n|" +
	"3,Zambe|zi,Mozam|bique coast\n|" +
	"4,\"Ganges,| or Padma\",|Meghna mouth\n|" +
	"5,Yeni|sei,Kara Sea\n|" +
	"6,Okava|ngo,Kalahari\n"

// Document is the CSV that the model recites.
const Document = `id,river,outflow
1,Syr Darya,North Aral basin
2,Rio Paraná,La Plata estuary
3,Zambezi,Mozambique coast
4,"Ganges, or Padma",Meghna mouth
5,Yenisei,Kara Sea
6,Okavango,Kalahari
`

// OutputTokens is what a server bills for the whole Document: its tokens and the end of text.
const OutputTokens = 19

const (
	width       = 128       // of an embedding
	found       = width / 2 // the half from here on holds the furthest piece that attention found
	slowest     = width - 2 // the dimension that positions rotate least
	feedForward = 32

	endOfText = 2

	chatTemplate = `{% for m in messages %}{{ '<|im_start|>' + m['role'] + '\n' + m['content'] + '<|im_end|>\n' }}{% endfor %}` +
		`{% if add_generation_prompt %}{{ '<|im_start|>assistant\n' }}{% endif %}`
)

// llama.cpp's token types.
const (
	normalToken  int32 = 1
	unknownToken int32 = 2
	controlToken int32 = 3
	userToken    int32 = 4 // matched whole, so replayed text gives the same tokens again
	byteToken    int32 = 6
)

func pieces() []string { return strings.Split(marked, "|") }

// Memory is where the model looks for its place in the document.
type Memory int

const (
	// WholeContext finds the furthest of the document's tokens, so the model resumes when a request carries the history.
	WholeContext Memory = iota
	// LastToken sees no other, so the model resumes only a true prefill, and starts over in a new message.
	LastToken
)

// GGUF returns the model file.
func GGUF(memory Memory) []byte {
	tokens, types := vocabulary()
	return encode([]setting{
		{"general.architecture", "llama"},
		{"general.name", "tiny"},
		{"general.file_type", uint32(0)},
		{"llama.context_length", uint32(2048)},
		{"llama.embedding_length", uint32(width)},
		{"llama.block_count", uint32(1)},
		{"llama.feed_forward_length", uint32(feedForward)},
		{"llama.attention.head_count", uint32(1)},
		{"llama.attention.head_count_kv", uint32(1)},
		{"llama.attention.layer_norm_rms_epsilon", float32(1e-9)},
		{"llama.rope.dimension_count", uint32(width)},
		{"llama.rope.freq_base", float32(1e9)},
		{"llama.vocab_size", uint32(len(tokens))},
		{"tokenizer.ggml.model", "llama"},
		{"tokenizer.ggml.tokens", tokens},
		{"tokenizer.ggml.scores", make([]float32, len(tokens))},
		{"tokenizer.ggml.token_type", types},
		{"tokenizer.ggml.unknown_token_id", uint32(0)},
		{"tokenizer.ggml.bos_token_id", uint32(1)},
		{"tokenizer.ggml.eos_token_id", uint32(endOfText)},
		{"tokenizer.ggml.add_bos_token", false},
		{"tokenizer.ggml.add_space_prefix", false},
		{"tokenizer.chat_template", chatTemplate},
	}, weights(len(tokens), memory))
}

// vocabulary lists the tokens and their types, with the document's pieces last.
func vocabulary() (tokens []string, types []int32) {
	add := func(kind int32, texts ...string) {
		for _, text := range texts {
			tokens, types = append(tokens, text), append(types, kind)
		}
	}
	add(unknownToken, "<unk>")
	add(controlToken, "<s>", "<|im_end|>", "<|im_start|>")
	for b := range 256 {
		add(byteToken, fmt.Sprintf("<0x%02X>", b))
	}
	add(normalToken, "\u2581")
	add(userToken, pieces()...)
	return tokens, types
}

// weights wires one attention head. A token's state is its place in the document, from 1, or 0 for
// any other token. Keys grow with the state, so attention settles on the highest one in the context,
// and the output layer turns that state into the token after it. Under LastToken it reads the token's own state instead.
func weights(vocabSize int, memory Memory) []tensor {
	var (
		embedding = matrix("token_embd", vocabSize, width)
		output    = matrix("output", vocabSize, width)
		query     = matrix("blk.0.attn_q", width, width)
		key       = matrix("blk.0.attn_k", width, width)
		value     = matrix("blk.0.attn_v", width, width)
		attended  = matrix("blk.0.attn_output", width, width)
	)
	last := len(pieces())
	first := vocabSize - last // the token of state 1
	for token := range vocabSize {
		embedding.set(token, max(0, token-first+1), 1)
	}
	for state := range last + 1 {
		query.set(slowest, state, 30*math.Sqrt(width))
		key.set(slowest, state, float64(state))
		value.set(state, state, 1)
		attended.set(found+state, state, 1)
		next := first + state
		if state == last {
			next = endOfText
		}
		if memory == LastToken {
			output.set(next, state, 100)
		} else {
			output.set(next, found+state, 100)
		}
	}
	return []tensor{
		embedding, output, query, key, value, attended,
		norm("output_norm"), norm("blk.0.attn_norm"), norm("blk.0.ffn_norm"),
		matrix("blk.0.ffn_gate", feedForward, width),
		matrix("blk.0.ffn_up", feedForward, width),
		matrix("blk.0.ffn_down", width, feedForward),
	}
}

// norm returns the weights with which RMS normalisation leaves a unit vector as it is.
func norm(name string) tensor {
	t := tensor{name, []uint64{width}, make([]float32, width)}
	for i := range width {
		t.set(0, i, 1/math.Sqrt(width))
	}
	return t
}
