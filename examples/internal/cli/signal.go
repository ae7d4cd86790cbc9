package cli

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// grace is how long signals are ignored after the first, so that a second Ctrl-C does not cut saving short.
const grace = 3 * time.Second

// Context is for the main function of a program that has work to save. A signal ends the context, not the process.
func Context() context.Context {
	signal.Ignore(syscall.SIGPIPE) // a closed pipe is then an error like any other, after which there is saving to do
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signals = append(signals, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), signals...)
	context.AfterFunc(ctx, func() { time.AfterFunc(grace, stop) })
	return ctx
}
