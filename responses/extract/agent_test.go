package extract_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/unabridged-go/unabridged/cost"
	"github.com/unabridged-go/unabridged/responses/extract"
)

const (
	claudeInit     = `{"type":"system","subtype":"init","session_id":"s"}`
	claudeTool     = `{"type":"user","message":{"content":[{"type":"tool_result","content":"ok"}]}}`
	claudeGoOn     = `{"type":"user","message":{"content":[{"type":"text","text":"Go on."}]}}`
	openCodeStart  = `{"type":"step_start","sessionID":"s","part":{}}`
	codexStart     = `{"type":"thread.started"}` + "\n" + `{"type":"turn.started"}`
	codexEnd       = `{"type":"turn.completed"}`
	geminiCLIStart = `{"type":"init","session_id":"g"}` + "\n" + `{"type":"message","role":"user","content":"Name two."}`
	geminiCLIEnd   = `{"type":"result","status":"success"}`
)

func claudeSays(id, reason, text string) string {
	return fmt.Sprintf(`{"type":"assistant","parent_tool_use_id":null,"message":{"id":%q,"stop_reason":%q,"content":[{"type":"text","text":%q}]}}`, id, reason, text)
}

func claudeEnd(text string) string {
	return fmt.Sprintf(`{"type":"result","subtype":"success","is_error":false,"result":%q}`, text)
}

func openCodeSays(message, id, text string) string {
	return fmt.Sprintf(`{"type":"text","sessionID":"s","part":{"id":%q,"messageID":%q,"text":%q}}`, id, message, text)
}

func openCodeEnd(reason string) string {
	return fmt.Sprintf(`{"type":"step_finish","sessionID":"s","part":{"reason":%q}}`, reason)
}

func codexSays(kind, text string) string {
	return fmt.Sprintf(`{"type":"item.completed","item":{"type":%q,"text":%q}}`, kind, text)
}

func geminiCLISays(text string) string {
	return fmt.Sprintf(`{"type":"message","role":"assistant","content":%q,"delta":true}`, text)
}

const cities = `["Oslo","Lima"]`

// successes all answer with cities.
var successes = map[string]string{
	"claude-code/json":         claudeEnd(cities),
	"claude-code/structured":   `{"type":"result","subtype":"success","result":"Done.","structured_output":` + cities + `}`,
	"claude-code/array":        `[{"type":"system","subtype":"hook_started"},` + claudeInit + "," + claudeSays("a", "", cities) + "," + claudeEnd(cities) + "]",
	"claude-code/continued":    lines(claudeInit, claudeSays("a", "max_tokens", cities[:11]), claudeSays("b", "end_turn", cities[11:]), claudeEnd(cities[11:])),
	"claude-code/lost message": lines(claudeSays("a", "max_tokens", cities[:11]), claudeEnd(cities[11:])),
	"claude-code/whole result": lines(claudeSays("a", "", cities[:11]), claudeSays("b", "", cities[11:]), claudeEnd(cities)),
	"claude-code/one id":       lines(claudeSays("a", "", cities[:11]), claudeSays("a", "", cities[11:]), claudeEnd(cities[:11])),
	"claude-code/empty result": lines(claudeSays("a", "", "Looking."), claudeTool, claudeSays("b", "", cities), claudeEnd("")),
	"claude-code/other result": lines(claudeSays("a", "", "Looking."), claudeEnd(cities)),
	"claude-code/new answer":   lines(claudeSays("a", "end_turn", "Draft."), claudeGoOn, claudeSays("b", "", cities), claudeEnd(cities)),
	"claude-code/stop hook":    lines(claudeSays("a", "", "Draft."), with(claudeGoOn, "Go on.", "Stop hook feedback: no"), claudeSays("b", "", cities), claudeEnd(cities)),
	"claude-code/two turns":    lines(claudeSays("a", "", "Hi."), claudeEnd("Hi."), claudeSays("b", "", cities), claudeEnd(cities)),
	"claude-code/distractions": lines(
		claudeSays("a", "", cities[:11]), claudeGoOn, `{"type":"system","subtype":"api_retry","error":"overloaded"}`,
		with(claudeSays("x", "", "API Error"), `"id"`, `"model":"<synthetic>","id"`),
		with(claudeSays("y", "", "A sub-agent."), "null", `"t1"`), with(claudeTool, `"user"`, `"user","parent_tool_use_id":"t1"`),
		`{"type":"stream_event","event":`+anthropicDelta+`}`, claudeSays("b", "", cities[11:]), claudeEnd(cities[11:])),
	"opencode/narration": lines(
		openCodeStart, openCodeSays("m1", "p1", "Looking."), openCodeEnd("tool-calls"), openCodeStart,
		`{"type":"reasoning","part":{"messageID":"m2","text":"Hm."}}`, openCodeSays("m2", "p2", cities[:8]), openCodeSays("m2", "p2", cities[:8]),
		openCodeSays("m2", "p3", cities[8:]), openCodeEnd("stop")),
	"opencode/continued": lines(openCodeSays("m1", "p1", cities[:11]), openCodeEnd("length"), openCodeStart, openCodeSays("m2", "p2", cities[11:]), openCodeEnd("stop")),
	"codex/reconnected": lines(
		codexStart, `{"type":"error","message":"Reconnecting"}`, codexSays("agent_message", "Looking."), codexSays("agent_message", cities),
		codexSays("reasoning", "Hm."), codexSays("error", "Minor."), codexEnd),
	"gemini-cli/json":   fmt.Sprintf("{\n  \"session_id\": \"g\",\n  \"response\": %q\n}", cities),
	"gemini-cli/stream": lines(geminiCLIStart, geminiCLISays(cities[:3]), geminiCLISays(cities[3:]), `{"type":"error","severity":"warning"}`, geminiCLIEnd),
}

func TestSuccessfulRuns(t *testing.T) {
	for name, output := range successes {
		t.Run(name, func(t *testing.T) {
			agentName, _, _ := strings.Cut(name, "/")
			agent, err := extract.AgentNamed(strings.ToUpper(agentName))
			require.NoError(t, err)
			for _, opts := range []*extract.Options{nil, {Agent: agent}} {
				run, err := extract.ParseRun(t.Context(), []byte(output), opts)
				require.NoError(t, err)
				assert.Equal(t, extract.Run{Agent: agentName, Success: true, Text: cities, Reason: run.Reason}, run)
				value, err := run.JSON()
				require.NoError(t, err)
				assert.Equal(t, cities, string(value))

				res, err := extract.Text(t.Context(), output, opts)
				require.NoError(t, err)
				assert.Equal(t, extract.Result{Text: cities, Extractor: agentName, Reason: run.Reason}, res)
			}
		})
	}
}

func TestContinuedAnswerIsMerged(t *testing.T) {
	const head = "id,city,land\n1,Oslo,NO\n2,Lima,PE\n3,Ca"
	output := func(rest string) []byte {
		return []byte(lines(claudeSays("a", "max_tokens", head), claudeGoOn, claudeSays("b", "end_turn", rest), claudeEnd(rest)))
	}
	run, err := extract.ParseRun(t.Context(), output("2,Lima,PE\n3,Cairo,EG\n4,Quito,EC\n"), nil)
	require.NoError(t, err)
	assert.Equal(t, "id,city,land\n1,Oslo,NO\n2,Lima,PE\n3,Cairo,EG\n4,Quito,EC\n", run.Text)

	run, err = extract.ParseRun(t.Context(), output("5,Rome,IT\n6,Bern,CH\n"), nil)
	requireCode(t, err, extract.CodeCut)
	assert.Contains(t, run.Reason, "doubtful")
	assert.Contains(t, run.Text, "2,Lima,PE\n")
}

func TestUnsuccessfulRuns(t *testing.T) {
	tests := []struct{ output, text, failure, cutReason string }{
		{`{"type":"result","subtype":"success","is_error":true,"result":"API Error: [1,2]"}`, "", "API Error: [1,2]", ""},
		{lines(claudeSays("a", "", cities), `{"type":"result","subtype":"error_max_turns","errors":["a","b"]}`), cities, "a; b", ""},
		{`{"type":"result","subtype":"error_during_execution"}`, "", "error_during_execution", ""},
		{with(claudeEnd(cities), `"is_error":false`, `"is_error":false,"stop_reason":"refusal"`), "", "the model refused", "refusal"},
		{with(claudeEnd(cities), `"is_error":false`, `"stop_reason":"max_tokens"`), cities, "", "max_tokens"},
		{with(claudeEnd(cities), `"is_error":false`, `"terminal_reason":"aborted_tools"`), cities, "", "aborted_tools"},
		{lines(claudeSays("a", "max_tokens", cities), claudeEnd(cities)), cities, "", "max_tokens"},
		{lines(claudeInit, claudeSays("a", "end_turn", cities)) + claudeEnd(cities)[:30], cities, "", noEnd},
		{lines(claudeInit, claudeSays("a", "end_turn", cities), with(claudeEnd(cities), "false", "False")), cities, "", noEnd + ": line 3 is not valid JSON"},
		{"starting\n" + with(claudeEnd(cities), `"result":`, `"result":NaN,"x":`), "", "line 2 is not valid JSON", ""},
		{"[" + claudeInit + "," + claudeSays("a", "", cities) + "," + claudeEnd(cities)[:30], cities, "", noEnd},
		{lines(openCodeSays("m", "p", cities), openCodeEnd("length")), cities, "", "length"},
		{lines(openCodeSays("m", "p", cities), `{"type":"error","error":{"name":"MessageOutputLengthError"}}`), cities, "", "length"},
		{lines(openCodeSays("m", "p", cities), openCodeEnd("tool-calls")), cities, "", noEnd},
		{openCodeSays("m", "p", cities), cities, "", noEnd},
		{lines(openCodeSays("m", "p", cities), `{"type":"error","error":{"name":"APIError","data":{"message":"busy"}}}`), cities, "busy", ""},
		{lines(codexStart, codexSays("agent_message", cities)), cities, "", noEnd},
		{lines(codexStart, `{"type":"turn.failed","error":{"message":"usage limit"}}`), "", "usage limit", ""},
		{lines(codexStart, `{"type":"error","message":"hit max_output_tokens"}`), "", "hit max_output_tokens", "max_output_tokens"},
		{`{"response":"[1,2]","error":{"type":"INVALID_STREAM","message":"no text"}}`, "[1,2]", "no text", ""},
		{lines(geminiCLIStart, geminiCLISays(cities)), cities, "", noEnd},
		{lines(geminiCLIStart, `{"type":"error","severity":"error","message":"turn limit"}`, geminiCLIEnd), "", "turn limit", ""},
		{lines(geminiCLIStart, `{"type":"result","status":"error","error":{"type":"Auth","message":"log in"}}`), "", "log in", ""},
	}
	for _, tt := range tests {
		code := extract.CodeFailed
		if tt.failure == "" {
			code = extract.CodeCut
		}
		run, err := extract.ParseRun(t.Context(), []byte(tt.output), nil)
		requireCode(t, err, code)
		assert.Equal(t, extract.Run{Agent: run.Agent, Text: tt.text, Error: tt.failure, Cut: tt.cutReason != "", Reason: tt.cutReason}, run, tt.output)

		_, err = run.JSON()
		requireCode(t, err, code)
		_, err = extract.JSON(t.Context(), tt.output, nil)
		requireCode(t, err, code)

		res, err := extract.Text(t.Context(), tt.output, nil)
		assert.Equal(t, tt.failure != "", err != nil, tt.output)
		assert.Equal(t, extract.Result{Text: tt.text, Extractor: run.Agent, Cut: run.Cut, Reason: run.Reason}, res)
	}
}

func TestRunUsage(t *testing.T) {
	const step = `{"type":"step_finish","part":{"reason":"stop","cost":%v,"tokens":{"input":1,"output":2,"reasoning":3,"cache":{"read":4,"write":5}}}}`
	const result = `{"type":"result","is_error":false,"total_cost_usd":0.004000000000000001,` +
		`"usage":{"input_tokens":9,"cache_read_input_tokens":300,"cache_creation_input_tokens":20,"output_tokens":4}%s}`
	tests := []struct {
		output string
		usage  cost.Usage
		cost   *cost.Amount
	}{
		{fmt.Sprintf(result, ""), cost.Usage{InputTokens: 329, CachedTokens: 300, CacheWriteTokens: 20, OutputTokens: 4}, new(4 * cost.Cent / 10)},
		{
			fmt.Sprintf(result, `,"modelUsage":{"a":{"inputTokens":1,"outputTokens":2},"b":{"cacheReadInputTokens":3,"outputTokens":4}}`),
			cost.Usage{InputTokens: 4, CachedTokens: 3, OutputTokens: 6}, new(4 * cost.Cent / 10),
		},
		{
			lines(fmt.Sprintf(step, 0.1), fmt.Sprintf(step, 0.2)),
			cost.Usage{InputTokens: 20, CachedTokens: 8, CacheWriteTokens: 10, OutputTokens: 10, ReasoningTokens: 6}, new(30 * cost.Cent),
		},
		{`{"type":"turn.completed","usage":{"input_tokens":90,"cached_input_tokens":60,"output_tokens":8}}`, cost.Usage{InputTokens: 90, CachedTokens: 60, OutputTokens: 8}, nil},
		{
			`{"response":"","stats":{"models":{"a":{"tokens":{"input":7,"prompt":9,"cached":2,"candidates":4,"thoughts":1}},"b":{"tokens":{"prompt":1}}}}}`,
			cost.Usage{InputTokens: 10, CachedTokens: 2, OutputTokens: 5, ReasoningTokens: 1}, nil,
		},
		{`{"type":"result","status":"success","stats":{"input_tokens":9,"output_tokens":4}}`, cost.Usage{InputTokens: 9, OutputTokens: 4}, nil},
	}
	for _, tt := range tests {
		run, err := extract.ParseRun(t.Context(), []byte(tt.output), nil)
		require.NoError(t, err)
		assert.Equal(t, &tt.usage, run.Usage)
		assert.Equal(t, tt.cost, run.Cost)

		_, err = run.JSON()
		require.ErrorIs(t, err, extract.ErrNoJSON)
		_, err = extract.Text(t.Context(), tt.output, nil)
		requireCode(t, err, extract.CodeNoText)
	}
}

type echoAgent struct{}

func (echoAgent) Name() string                  { return "echo" }
func (echoAgent) Detect(in *extract.Input) bool { return strings.HasPrefix(in.Text(), "> ") }

func (echoAgent) Parse(in *extract.Input) extract.Run {
	return extract.Run{Success: true, Text: strings.TrimPrefix(in.Text(), "> ")}
}

func TestChoosingTheAgent(t *testing.T) {
	_, err := extract.AgentNamed("nope")
	require.EqualError(t, err, `unknown agent "nope": want one of claude-code, opencode, codex, gemini-cli`)

	_, err = extract.ParseRun(t.Context(), []byte(chatBody), nil)
	requireCode(t, err, extract.CodeUnknownAgent)
	_, err = extract.ParseRun(t.Context(), nil, nil)
	requireCode(t, err, extract.CodeEmpty)

	gemini, err := extract.AgentNamed("gemini-cli")
	require.NoError(t, err)
	run, err := extract.ParseRun(t.Context(), []byte(`{"response":"hi"}`), &extract.Options{Agent: gemini})
	require.NoError(t, err)
	assert.Equal(t, "hi", run.Text)
	_, err = extract.ParseRun(t.Context(), []byte("command not found"), &extract.Options{Agent: gemini})
	requireCode(t, err, extract.CodeFailed)

	res, err := extract.Text(t.Context(), "> hi", &extract.Options{Extractors: []extract.Extractor{extract.AgentExtractor(echoAgent{})}})
	require.NoError(t, err)
	assert.Equal(t, extract.Result{Text: "hi", Extractor: "echo"}, res)
}
