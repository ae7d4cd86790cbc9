package extract

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"github.com/unabridged-go/unabridged/cost"
)

// Agent reads what one command-line agent prints. Running the agent is the caller's job.
type Agent interface {
	// Name stands in results, errors and logs.
	Name() string
	// Detect reports whether the input is this agent's output.
	Detect(in *Input) bool
	// Parse reads the output. It need not set [Run.Agent].
	Parse(in *Input) Run
}

// Run is one run of an agent. Of several turns it is the last.
type Run struct {
	// Agent is the agent's name.
	Agent string
	// Success says that the run ended by itself, with no error and no cut.
	Success bool
	// Text is the final answer, or as much of it as there is.
	Text string
	// Error is the failure that the agent reported, if any.
	Error string
	// Cut and Reason are as in [Result].
	Cut    bool
	Reason string
	// Usage is nil when the agent reported none.
	Usage *cost.Usage
	// Cost is the agent's own figure, and nil when it gave none.
	Cost *cost.Amount
}

// JSON returns the JSON value in the answer, by the rules of [JSON]. It fails unless the run succeeded.
func (r Run) JSON() (json.RawMessage, error) {
	if err := r.err(); err != nil {
		return nil, err
	}
	value, err := findJSON(r.Text, false)
	if err != nil {
		return nil, attribute(err, r.Agent)
	}
	return value, nil
}

func (r Run) err() error {
	switch {
	case r.Success:
		return nil
	case r.Cut && r.Error == "":
		return attribute(fail(CodeCut, "the run is not whole (%s)", r.Reason), r.Agent)
	}
	return attribute(fail(CodeFailed, "the run failed: %s", cmp.Or(r.Error, "no message")), r.Agent)
}

// Agents returns the built-in agents: claude-code, opencode, codex and gemini-cli.
func Agents() []Agent {
	return []Agent{
		&builtin{"claude-code", isClaude, parseClaude},
		&builtin{"opencode", isOpenCode, parseOpenCode},
		&builtin{"codex", isCodex, parseCodex},
		&builtin{"gemini-cli", isGeminiCLI, parseGeminiCLI},
	}
}

// AgentNamed returns the one of [Agents] that has this name, in any letter case.
func AgentNamed(name string) (Agent, error) {
	var names []string
	for _, agent := range Agents() {
		if strings.EqualFold(strings.TrimSpace(name), agent.Name()) {
			return agent, nil
		}
		names = append(names, agent.Name())
	}
	return nil, fmt.Errorf("unknown agent %q: want one of %s", name, strings.Join(names, ", "))
}

// ParseRun reads the output of [Options.Agent], or else of the one of [Agents] that it detects.
// The error is nil only when the run succeeded, and comes with all that is known of the run.
func ParseRun(ctx context.Context, output []byte, opts *Options) (Run, error) {
	c := newCall(output, opts)
	run, err := c.run(ctx)
	return run, c.report(ctx, run.Agent, len(run.Text), err)
}

func (c *call) run(ctx context.Context) (Run, error) {
	if err := c.load(ctx); err != nil {
		return Run{}, err
	}
	agents := Agents()
	if c.Agent != nil {
		agents = []Agent{named{c.Agent}}
	}
	for _, agent := range agents {
		c.Logger.LogAttrs(ctx, slog.LevelDebug, "Trying extractor", slog.String("extractor", agent.Name()))
		var run Run
		c.guard(ctx, agent.Name(), func() {
			if agent.Detect(c.in) {
				run = agent.Parse(c.in)
				run.Agent = agent.Name()
				run.dropThinking()
			}
		})
		if run != (Run{}) {
			return run, run.err()
		}
	}
	return Run{}, fail(CodeUnknownAgent, "the input is not the JSON output of a known agent")
}

// AgentExtractor makes an agent a step of the chain, for detection by [Text] and [JSON].
func AgentExtractor(agent Agent) Extractor {
	return Extractor{Name: agent.Name(), Extract: func(_ context.Context, in *Input) (Result, error) {
		if !agent.Detect(in) {
			return Result{}, nil
		}
		run := agent.Parse(in)
		res := Result{Text: run.Text, Cut: run.Cut, Reason: run.Reason}
		if onlyCut := run.Cut && run.Error == ""; !run.Success && (!onlyCut || in.keepJSON) {
			return res, run.err()
		}
		return res, needText(res)
	}}
}

// named is an agent that the caller vouches for.
type named struct{ Agent }

func (named) Detect(*Input) bool { return true }

type builtin struct {
	name  string
	is    func(event) bool
	parse func(*Input) Run // sets all but Success
}

func (b *builtin) Name() string { return b.name }

func (b *builtin) Detect(in *Input) bool {
	return slices.ContainsFunc(in.events, b.is) || slices.ContainsFunc(in.broken, b.is)
}

func (b *builtin) Parse(in *Input) Run {
	if len(in.events) == 0 {
		if in.open {
			return Run{Cut: true, Reason: reasonOpenJSON}
		}
		line, _ := in.malformed(b.is)
		return Run{Error: cmp.Or(line, "the output holds no valid JSON object")}
	}
	run := b.parse(in)
	if in.damaged {
		run.markCut(reasonDamaged)
	}
	run.Reason = in.explain(run.Reason, b.is)
	run.Success = run.Error == "" && !run.Cut
	return run
}
