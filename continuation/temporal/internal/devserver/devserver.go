// Package devserver starts Temporal's development server for tests.
package devserver

import (
	"context"
	"io"
	"log/slog"
	"os"
	"testing"

	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/testsuite"
)

// Variable names the environment variable with the path of the temporal program.
const Variable = "UNABRIDGED_TEMPORAL"

// Start starts a server on loopback for the length of a test, with the given dynamic settings.
// It skips the test if Variable is not set.
func Start(t *testing.T, settings ...string) *testsuite.DevServer {
	t.Helper()
	path := os.Getenv(Variable)
	if path == "" {
		t.Skipf("%s does not name the temporal program; .ci/temporal sets it", Variable)
	}
	opts := testsuite.DevServerOptions{
		ExistingPath: path, ClientOptions: &client.Options{Logger: slog.New(slog.DiscardHandler)}, LogLevel: "never", Stdout: io.Discard,
	}
	for _, setting := range settings {
		opts.ExtraArgs = append(opts.ExtraArgs, "--dynamic-config-value", setting)
	}
	server, err := testsuite.StartDevServer(context.Background(), opts)
	require.NoError(t, err)
	t.Cleanup(func() {
		server.Client().Close()
		_ = server.Stop() // it reports the signal that stopped it
	})
	return server
}
