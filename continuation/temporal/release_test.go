package temporal_test

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/api/temporalproto"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"

	"github.com/unabridged-go/unabridged/continuation/temporal/internal/devserver"
	"github.com/unabridged-go/unabridged/cost"
	"github.com/unabridged-go/unabridged/responses/responsestest"
)

var record = flag.String("record", "", "a `folder` in testdata to record this release's histories and store in")

// A workflow may be under way when its workers are upgraded. If this fails, the workflow or the job's queue decides
// differently than it did: keep the old way under workflow.GetVersion.
func TestRecordedHistoriesReplay(t *testing.T) {
	if *record != "" {
		recordRelease(t, filepath.Join("testdata", *record))
	}
	files, _ := filepath.Glob("testdata/*/*.json")
	require.NotEmpty(t, files)
	replayer := replayRegistry{worker.NewWorkflowReplayer()}
	newWork("http://127.0.0.1:1", nil, nil).register(replayer)
	for _, file := range files {
		assert.NoError(t, replayer.ReplayWorkflowHistoryFromJSONFile(silence, file), file)
	}
}

func recordRelease(t *testing.T, folder string) {
	s := &scene{T: t, ctx: patience(t, time.Minute), client: devserver.Start(t).Client(), opts: client.StartWorkflowOptions{TaskQueue: "queue"}}
	save := func() {
		data, err := temporalproto.CustomJSONMarshalOptions{}.Marshal(historyOf(s.ctx, t, s.client, s.opts.ID, ""))
		require.NoError(t, err)
		host, _ := os.Hostname()
		require.NoError(t, os.MkdirAll(folder, 0o750))
		text := strings.NewReplacer("@"+host+"@", "@host@", `"`+host+":", `"host:`).Replace(string(data))
		require.NoError(t, os.WriteFile(filepath.Join(folder, s.opts.ID+".json"), []byte(text), 0o600))
	}
	limited := func() func(responsestest.Request) responsestest.Behavior {
		return responsestest.Sequence(nil, responsestest.RateLimit)
	}

	s.opts.ID = "generation"
	s.set(table(2000), &responsestest.Options{Script: limited()}, nil)
	w := s.serve()
	_, err := s.generate(tableRequest(400))
	require.NoError(t, err)
	save()
	w.Stop()

	s.opts.ID = "map"
	s.set("", &responsestest.Options{Answer: responsestest.Map(list, responsestest.Skips), Script: limited()}, nil)
	s.serve()
	opts := listingOptions()
	opts.Workers, opts.Request.MaxCost = 2, cost.Cent
	_, _, err = s.list(products(80), opts)
	require.NoError(t, err)
	save()

	s.opts.ID = "stored"
	_, _, err = s.list(products(2), opts)
	require.NoError(t, err)
	require.NoError(t, s.listings.Store.Delete(s.ctx, "map"))
	require.NoError(t, os.CopyFS(filepath.Join(folder, "store"), os.DirFS(s.folder)))
}

func testRecordedStores(s *scene) {
	samples, _ := filepath.Glob("testdata/*/store")
	require.NotEmpty(s, samples)
	for _, sample := range samples {
		s.opts.ID, s.opts.TaskQueue = "stored", sample
		s.set("", nil, nil)
		require.NoError(s, os.CopyFS(s.folder, os.DirFS(sample)))
		s.serve()
		items, res, err := s.list(products(2), listingOptions())
		require.NoError(s, err)
		requireListed(s.T, products(2), items)
		assert.Positive(s, res.Cost.Amount)
		assert.Empty(s, s.model.Requests())
	}
}
