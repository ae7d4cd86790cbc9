package merge_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/unabridged-go/unabridged/format"
	"github.com/unabridged-go/unabridged/merge"
)

const (
	intro     = "# Tides\n\n## Causes\n\nThe moon pulls the water. The sun helps a little.\n"
	tableHead = "| port | range |\n|---|---|\n"
	tides     = intro + "\n" + tableHead + "| Bergen | 1.2 |\n| Callao | 0.8 |\n"
	block     = intro + "\n```go\nlevel := read()\n"
)

func TestMarkdownSeams(t *testing.T) {
	runCases(t, format.Markdown, []seamCase{
		{"inside a word", intro + "Spring ti✂des are highest.\n", nil},
		{"inside a link", intro + "See [the chart](https://exa✂mple.com/t✂ides).\n", nil},
		{"inside front matter", "---\ntitle: Tides\n-✂--\n" + intro, nil},
		{"inside emphasis", intro + "- a *neap✂* tide\n", nil},
		{"inside a heading's marks", intro + "\n#✂# Effects\n", nil},
		{"word restarted", intro + "Spring tid✂⟦tid⟧es are highest.\n", nil},
		{"short word restarted", intro + "On✂⟦On⟧ some coasts it is slight.\n", nil},
		{"word repeated", intro + "It is highest in spring✂⟦ spring⟧ and autumn.\n", nil},
		{"phrase repeated", intro + "It rises twice in a day✂⟦twice in a day⟧ or so.\n", nil},
		{"line restarted", intro + "> Time and ti✂⟦> Time and ti⟧de wait.\n", nil},
		{"line restarted after its blank line", intro + "\n## Ef✂⟦\n## Ef⟧fects\n", nil},
		{"item restarted after its blank line", intro + "- tide 1 rises\n\nLater:\n\n- tide✂⟦\n- tide⟧ 2 falls\n", nil},
		{"cut again inside a restart", intro + "- spring tid✂⟦Sorry, continuing:\n\n- s⟧✂⟦- spring tid⟧es\n", nil},
		{"cut again inside a repeat, after a blank line", intro + "\n- spr✂⟦\nThe moon pulls the water. The sun helps a l⟧✂⟦- spr⟧ing\n", nil},
		{"line reindented", intro + "- tides\n  - spring tides are hi✂⟦    - spring tides are hi⟧ghest\n", nil},
		{"sentence reworded", intro + "⟦Spring tides come when the two al⟧✂Spring tides come twice a month.\n", nil},
		{"paragraph repeated, its end reworded", intro + "⟦Wind adds so⟧✂⟦The moon pulls the water. The sun helps a little.\n⟧Wind adds more.\n", nil},
		{"document restarted", intro + "Win✂⟦" + intro + "Win⟧d adds more.\n", nil},
		{"preamble before a restart", intro + "Wind ad✂⟦Baiklah, ini dia:\n\nWind ad⟧ds more.\n", nil},
		{"preamble before the sentence goes on", intro + "Wind adds⟨ ⟩✂⟦Baiklah, ini dia:\n\n⟧more.\n", nil},
		{"apology between lines", intro + "✂⟦Sorry, here is the rest:\n\n⟧Wind adds more.\n", nil},
		{"label", intro + "Wind ad✂⟦(continued) Wind ad⟧ds more.\n", nil},
		{"ellipsis", intro + "Wind ad✂⟦...⟧ds more.\n", nil},
		{"heading marked as continued", intro + "Wind✂⟦## Causes (forts.)\n\nWind⟧ adds more.\n", nil},
		{"space dropped", intro + "Ships wait for the⟨ ⟩✂water to rise.\n", nil},
		{"space dropped after a sentence", intro + "Ships must wait.⟨ ⟩✂Then they sail.\n", nil},
		{"space dropped after a number", intro + "It rose 2 metres, and fell 3⟨ ⟩✂metres.\n", nil},
		{"heading restarted in its marks", intro + "\n##✂⟦##⟧ Effects\n", nil},
		{"short heading repeated with its blank line", intro + "\n## Stop 7: Oslo✂⟦\n## Stop 7: Oslo⟧\n\nWe came by road.\n", nil},
		{"blank line after a preamble's own", intro + "✂⟦Sorry, here is the rest:\n\n⟧\nWind adds more.\n", nil},
		{"a short part that ends as earlier lines begin", "- market number 1 opens\n- ferry 1\n\n## Two\n✂\nWe came by road.\n\n- market number ✂2 opens\n", nil},
		{"space dropped after a comma", intro + "Ships wait,⟨ ⟩✂then they sail.\n", nil},
		{"newline dropped in a list", intro + "- ebb tide⟨\n⟩✂- flood tide\n", nil},
		{"newline dropped in a numbered list", intro + "1. Wait\n2. Sail⟨\n⟩✂3. Moor\n", nil},
		{"newline dropped before a heading", intro + "That is all.⟨\n\n⟩✂## Effects\n", nil},
		{"newline dropped after a heading", intro + "## Effects⟨\n⟩✂Harbours drain at low tide.\n", nil},
		{"newline dropped before a fence", block + "show(level)⟨\n⟩✂```\n\nDone.\n", nil},
		{"newline dropped in a table", tides + "| Durban | 1.8 |⟨\n⟩✂| Emden | 3.2 |\n", nil},
		{"newline dropped before the rule", intro + "\n| port | range |⟨\n⟩✂|---|---|\n| Bergen | 1.2 |\n", nil},
		{"item reworded", intro + "1. Wait\n⟦2. Take th⟧✂2. Sail out\n", nil},
		{"quote goes on", intro + "> Time and tide⟨\n⟩✂> wait for nobody.\n", nil},
		{"address restarted", intro + "See [it](https://exa✂⟦https://exa⟧mple.org).\n", nil},
		{"front matter's end restarted", "---\ntitle: Tides\n--✂⟦--⟧-\n" + intro, nil},
		{"newline dropped after a brace", block + "}⟨\n⟩✂```\n\nDone.\n", nil},
		{"preamble in a list", intro + "- ebb\n✂⟦Lisää tässä:\n\n⟧- flood\n", nil},
		{"preamble and bold head in a table", tides + "✂⟦Tässä loput.\n\n| **port** | **range** |\n|---|---|\n⟧| Durban | 1.8 |\n", nil},
		{"heading continued in any language", intro + "✂⟦## Causes (jatkuu)\n\n⟧Wind adds more.\n", nil},
		{"assent before the sentence goes on", intro + "Wind adds✂⟦Selvä juttu.\n\n⟧ more.\n", nil},
		{"row reworded", tides + "⟦| Durban | 1.9⟧✂| Durban | 1.8 |\n", nil},
		{"table head repeated", tides + "✂⟦\n" + tableHead + "⟧| Durban | 1.8 |\n", nil},
		{"blank line in a table", tides + "✂⟦\n⟧| Durban | 1.8 |\n", nil},
		{"preamble in a table", tides + "✂⟦Weitere Zeilen:\n\n⟧| Durban | 1.8 |\n", nil},
		{"table without edges", intro + "\nport | range\n--- | ---\nBergen | 1.2\nCal✂⟦Cal⟧lao | 0.8\n", nil},
		{"fence reopened", block + "✂⟦```go\n⟧show(level)\n```\n", nil},
		{"fence reopened bare", block + "✂⟦```\n⟧show(level)\n```\n", nil},
		{"tilde fence reopened", intro + "~~~sh\nls -✂⟦~~~sh\nls -⟧l\n~~~\n", nil},
		{"wrapper", intro + "Wind ad✂⟦```markdown\nWind ad⟧ds more.\n\n```go\nx()\n```\n⟦```\nAnything else?⟧", nil},
		{"wrapper of the first part", "```markdown\n" + tides + "| Du✂⟦```markdown\n| Du⟧rban | 1.8 |\n```\n", nil},

		{"preamble after a cut line of code", block + "show(level *✂⟦Apologies for the cutoff. Here is the rest.\n\n```go\n⟧ 3)\n```\n", nil},
		{"newline dropped before a first item", intro + "Two kinds:⟨\n⟩✂- spring\n- neap\n", nil},
		{"newline dropped inside CRLF", "# Tides\r\n\r\nThe moon pulls.\r⟨\n⟩✂The sun helps.\r\n", nil},
		{"a dash inside an item", intro + "- ebb✂ - then flood\n", nil},
		{"a number that ends an item", intro + "1. Wait until 1✂5. Then sail.\n", nil},
		{"comment label in a block", block + "✂⟦// continued\n⟧show(level)\n```\n", nil},
		{"bold label", intro + "Wind ad✂⟦**Part 2**\n\nWind ad⟧ds more.\n", nil},
		{"wrapper round rows", tides + "✂⟦```\n⟧| Durban | 1.8 |\n⟦```⟧", nil},
		{"header without its rule", tides + "✂⟦| port | range |\n⟧| Durban | 1.8 |\n", nil},
		{"short rows like others", tides + "| Cork |\n| Durban ✂|\n", nil},
		{"fence reopened bare, and cut again", block + "✂⟦```\n⟧show(level)\n```\n\nThat reads✂ it.\n", nil},
		{"think block", intro + "Wind adds✂⟦<think>\nOn I go.\n</think>\n\n⟧ more.\n", nil},
		{"marker", intro + "\n⟦[Continued in next message]\n⟧✂Wind adds more.\n", nil},
		{"heading restarted after its blank line", intro + "\n- market ✂⟦\n- market ⟧1 opens\n", nil},

		{"real closing fence", block + "✂```\nThat reads the level.\n\n```\nls\n```\n", nil},
		{"right after a closing fence", block + "```✂\n\nThen run:\n\n```sh\nls\n```\n", nil},
		{"a real block of Markdown", intro + "\n✂```md\n# Example\n```\n\n## Effects\n\nMany.\n", nil},
		{"a paragraph that speaks of going on", intro + "\n✂We waited an hour, then continued on foot. The plan was simple:\n\nwalk north.\n", nil},
		{"nested fence", intro + "````md\n✂```go\nx()\n```\n````\n", nil},
		{"long fence", intro + "`✂```md\n```\n````\n", nil},
		{"a second table", tides + "✂\nIn winter:\n\n" + tableHead + "| Bergen | 1.4 |\n", nil},
		{"another table", tides + "✂\n| sea | depth |\n|---|---|\n| North | 95 |\n", nil},
		{"a real introduction", intro + "\n✂There are two kinds:\n\n- spring\n- neap\n", nil},
		{"a real subheading", intro + "\n✂## Causes (lunar)\n\nDistance matters.\n", nil},
		{"a doubled word", intro + "He knew that✂ that was so.\n", nil},
		{"a word that doubles itself", intro + "A murmur of water. The mur✂mur grows.\n", nil},
		{"lines that begin alike", intro + "- tide 1✂\n- tide 10\n", nil},
		{"a name, then a real block", intro + "It runs in Java✂Script like this:\n\n```js\nrun()\n```\n\n## Effects\n", errUnsure},
		{"an introduction restarted", intro + "I✂⟦I⟧nstall it so:\n\n```sh\nmake\n```\n", nil},
		{"a block after an unfinished sentence", intro + "It results in✂\n\n```json\n[1]\n```\n", nil},
		{"a name that the next line has too", intro + "See field✂Indexes for it.\nfieldIndexes holds them.\n", nil},
		{"a path that doubles a word", intro + "See internal/harbours✂/harbours.go for it.\n", nil},
		{"blocks that begin alike", intro + "```sh\n$ ./scripts/mock✂\n```\n\n```sh\n$ ./scripts/test\n```\n", nil},
		{"sections with the same body", "## Alpha\n\nNo changes.\n\n## Beta\n\nNo changes.\n\n## ✂Is it all the same here?\n\nNo changes.\n\n## Delta\n", nil},
		{"code that names a continuation", block + "run(context.Background✂(), continuation.Request{\n})\n```\n", nil},
		{"an import that names a continuation", block + "\t\"example.com/tide✂-go/continuation\"\n\t\"example.com/tide-go/format\"\n```\n", nil},
		{"aligned code", block + "type T struct {\n\tTitle✂    string\n}\n```\n", nil},
		{"a real ellipsis", intro + "And then✂... nothing.\n", nil},
		{"a name with a capital inside", intro + "It runs on Java✂Script engines:\n\n- one\n", errUnsure},

		{"sentence begun again", intro + "Wind adds⟨\n⟩✂The moon pulls at the sea.\nAnd more.\n", merge.ErrDoubtful},
		{"a block of Markdown, or a wrapper", intro + "\n✂```md\n# Example\n```\nThat is it.", merge.ErrDoubtful},
		{"two words meet", intro + "Ships load at the north✂quay.\n", errUnsure},
		{"repeated sentences", intro + strings.Repeat("The sea comes in again. ", 3) + "✂The sea comes in again. Night falls.\n", errUnsure},
		{"item skipped after an echo", intro + "- ebb\n- flood\n⟦- sla⟧✂⟦- flood\n⟧- neap\n", merge.ErrDoubtful},
		{"item skipped from its number", intro + "1. Wait\n2.⟨\n⟩✂3. Moor\n", merge.ErrDoubtful},
		{"earlier sentence reworded", intro + "Wind adds⟨\n⟩✂The moon pulls at the sea.\n", merge.ErrDoubtful},
		{"perhaps a remark", intro + "\n✂The rest of the file looks like this:\n\n- one\n", merge.ErrDoubtful},
		{"perhaps one word", intro + "We ate cous✂cous today.\n", errUnsure},
		{"last row unfinished", tides + "⟦| Durban | ⟧", merge.ErrIncomplete},
		{"only a mark", intro + "⟦\n## ✂ ⟧", merge.ErrIncomplete},
		{"refusal", intro + "Wind ad⟨\n⟩✂I'm sorry, but I can't go on with that.", merge.ErrDoubtful},
		{"question in a code block", block + "✂Do I go on from here?", merge.ErrDoubtful},
		{"row skipped", tides + "⟦| Durban | ⟧✂| Emden | 3.2 |\n", merge.ErrDoubtful},
		{"row cut short", tides + "| Durban ✂\nThat is all.\n", merge.ErrDoubtful},
		{"item skipped", intro + "1. Wait\n2. Sail⟨\n⟩✂4. Rest\n", merge.ErrDoubtful},
		{"sentence abandoned", intro + "Wind ad⟨\n\n⟩✂## Effects\n", merge.ErrDoubtful},
		{"restart that differs", intro + "Wind ad⟨\n⟩✂# Tides\n\n## Causes\n\nGravity does it.\n", merge.ErrDoubtful},
		{"only an echo", intro + "⟦Wind ad✂The sun helps a little.\nWind ad⟧", merge.ErrIncomplete},
	})
}

func TestTextSeams(t *testing.T) {
	const source = "func f() {\n\tif a {\n\t\tstep(1)\n"
	runCases(t, format.Text, []seamCase{
		{"closing braces", source + "\t}\n✂}\n", nil},
		{"indentation", source + "\t✂\tstep(2)\n\t}\n}\n", nil},
		{"a selector", source + "\t\treturn time.✂Second * 2\n", nil},
		{"variadic dots", "func g(args ✂...string) {}\n", nil},
		{"line restarted", source + "\t\tste✂⟦\t\tste⟧p(2)\n", nil},
		{"line restarted just after its indentation", "def f(a):\n    fo✂⟦    fo⟧r i in a:\n        g(i)\n", nil},
		{"indentation restarted", "def f(a):\n    ✂⟦    ⟧for i in a:\n        g(i)\n", nil},
		{"wrapper after indentation", "def f(a):\n    ✂⟦Tässä loput:\n\n```python\n    ⟧for i in a:\n        g(i)\n⟦```⟧", nil},
		{"indentation restarted from its middle", "def f(a):\n    g(a)\n  ✂⟦  ⟧  h(a)\n", nil},
		{"quotation restarted", "Elle dit :\n\n«✂⟦«⟧ Non. »\n", nil},
		{"no spaces, a line about going on", "他说：\n\n✂“我们继续吧？”\n\n大家走了。\n", nil},
		{"closing brace restarted", source + "\t✂⟦\t⟧}\n}\n", nil},
		{"log line restarted", "08:11:52 up\n0✂⟦0⟧8:11:53 down\n", nil},
		{"call restarted", "x = compute(al✂⟦compute(al⟧pha)\n", nil},
		{"spread", "const a = [\n  1,\n  ✂...rest,\n];\n", nil},
		{"bare wrapper", "The boats lay still and the crews✂⟦```\n⟧ mended nets.\n⟦```⟧", nil},
		{"no spaces, a word about going on", "他说：\n\n“我们✂继续吧。”\n\n大家走了。\n", nil},
		{"no spaces, three characters repeated", "春天来了。我们一起去公园✂⟦去公园⟧散步。", nil},
		{"no spaces, preamble inside a sentence", "春天来了。我们一起去✂⟦好的，以下是后续内容：\n\n⟧公园散步。", nil},
		{"newline dropped", source + "\t\tstep(2)⟨\n⟩✂\t\treturn\n", nil},
		{"newline dropped between like lines", "ports.Add(\"Bergen\")\nports.Add(\"Callao\")⟨\n⟩✂ports.Add(\"Durban\")\n", nil},
		{"wrapper", source + "\t\tste✂⟦```go\n\t\tste⟧p(2)\n\t}\n}\n⟦```\n⟧", nil},
		{"comment label", source + "✂⟦// continued from above\n\t\tstep(1)\n⟧\t}\n}\n", nil},
		{"no spaces", "潮水每天涨落两次。月亮的引力✂是主要原因。", nil},
		{"no spaces, a doubled character", "大家都说谢✂谢。", nil},
		{"no spaces, phrase repeated", "潮水每天涨落两次。主要是月亮的引力✂⟦月亮的引力⟧造成的。", nil},
		{"no spaces, preamble", "潮水每天涨落两次。月亮的引✂⟦好的，如下：\n\n月亮的引⟧力是主要原因。", nil},
		{"a real end", "def f\n  if a\n    b\n  end\n✂end\n", nil},
		{"a real end, or half a word", "def f\n  if a\n    b\n  end✂end\n", errUnsure},
		{"wrapper round markup", "<ports>\n  <port>Cork</port>\n✂⟦```xml\n⟧  <port>Vigo</port>\n</ports>\n⟦```\n⟧", nil},
		{"cut in the sign-off of a wrapper", source + "\t\tste✂⟦```go\n\t\tste⟧p(2)\n⟦```\nThat is a✂ll.⟧", nil},
		{"invalid bytes", "a\xff\xfe✂\xfd\xc3✂b", nil},
	})
}

func TestProseWarnings(t *testing.T) {
	for kind, parts := range map[merge.WarningKind][]string{
		merge.WarnRenumbered: {"1. Wait\n2. Sail\n", "1. Moor\n"},
		merge.WarnOpenFence:  {block},
		merge.WarnRepetitive: {"Go " + strings.Repeat("on and ", 200), "stop.\n"},
		merge.WarnNotJSON:    {"{\"a\": 1,\n" + repeat("\"k%d\": 1,\n", 1, 3) + "b: 2}"},
	} {
		doc, err := merge.Join(format.Auto, parts, nil)
		require.NoError(t, err, kind)
		assert.Equal(t, strings.Join(parts, ""), doc.Text)
		require.Len(t, doc.Warnings, 1, kind)
		assert.Equal(t, kind, doc.Warnings[0].Kind)
	}
}

func TestDetectedFormatKeepsTheReplyAsIfUncut(t *testing.T) {
	long := "\n" + repeat("Note %d says more about it.\n", 1, 80)
	runCases(t, format.Auto, []seamCase{
		{"lead-in and fence stay", "Here:\n```csv\n" + ports + "4,Em✂⟦Sorry:\n\n```csv\nid,port,ships\n4,Em⟧den,12\n```\nBye.", nil},
		{"a later wrapper goes", ports + "4,Em✂⟦```csv\n4,Em⟧den,12\n⟦```\nBye.⟧", nil},
		{"JSON", "Here:\n```json\n[" + ships + "⟨,⟩✂⟦```json\n[⟧{\"id\":3,\"name\":\"Ceres\"}]\n```\n", nil},
		{"prose after JSON", "```json\n[" + ships + "]\n```" + long + "The en✂⟦The en⟧d.", nil},
		{"prose after CSV", "```csv\n" + ports + "```" + long + "The en✂⟦The en⟧d.", nil},
		{"prose after what is not JSON", "{\"a\": 1,\nb: 2}" + long + "The en✂d.", errUnsure},
		{"code with a comma a line", "```go\n\tres, err := run(context.Background✂(), Request{\n\t\tModel: x,\n```\n", nil},
		{"two blocks of JSON", "First:\n```json\n{\"a\":[1,2]}\n```\n\nSecond:\n```json\n{\"b\":[3,✂4]}\n```\n", nil},
		{"a link", "[the cha✂rt](tides.png) shows it.", errUnsure},
		{"tiny parts", "id,✂por✂t\n1,B✂erg✂en\n2✂,Callao\n", nil},
		{"row skipped", ports + "⟦4,Em⟧✂5,Faro,7\n", merge.ErrDoubtful},
		{"open JSON", "[" + ships + "⟦,{\"i✂d\"⟧", merge.ErrIncomplete},
	})
}
