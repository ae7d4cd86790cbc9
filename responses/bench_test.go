package responses_test

import (
	"slices"
	"strings"
	"testing"

	oai "github.com/openai/openai-go/v3/responses"
	"github.com/stretchr/testify/require"

	"github.com/unabridged-go/unabridged/responses"
)

const row = "1,Ada Lovelace,London\n"

func compare(b *testing.B, svc *oai.ResponseService, stream bool, baseline func() (string, error)) {
	p := responses.NewProvider(svc, nil)
	b.Run("ours", func(b *testing.B) {
		for b.Loop() {
			_, err := p.Send(b.Context(), responses.Request{Stream: stream, OnText: func([]byte) error { return nil }})
			require.NoError(b, err)
		}
	})
	b.Run("baseline", func(b *testing.B) {
		for b.Loop() {
			_, err := baseline()
			require.NoError(b, err)
		}
	})
}

func BenchmarkSendStream(b *testing.B) {
	const deltas = 20000
	svc := service(b, streamed(append(slices.Repeat([]string{delta(row)}, deltas), terminal(response("completed", strings.Repeat(row, deltas))))...))
	compare(b, svc, true, func() (string, error) {
		var text strings.Builder
		stream := svc.NewStreaming(b.Context(), oai.ResponseNewParams{})
		defer stream.Close()
		for stream.Next() {
			text.WriteString(stream.Current().Delta)
		}
		return text.String(), stream.Err()
	})
}

func BenchmarkSendPlain(b *testing.B) {
	for name, size := range map[string]int{"1KiB": 1 << 10, "1MiB": 1 << 20} {
		b.Run(name, func(b *testing.B) {
			svc := service(b, plain(response("completed", strings.Repeat(row, size/len(row)))))
			compare(b, svc, false, func() (string, error) {
				res, err := svc.New(b.Context(), oai.ResponseNewParams{})
				if err != nil {
					return "", err
				}
				return res.OutputText(), nil
			})
		})
	}
}
