package merge_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/unabridged-go/unabridged/format"
	"github.com/unabridged-go/unabridged/merge"
)

const ports = "id,port,ships\n1,Bergen,40\n2,Callao,215\n3,Durban,98\n"

func TestCSVSeams(t *testing.T) {
	numbered := "n,dock\n" + repeat("%[1]d,dock %[1]d\n", 1, 10)
	runCases(t, format.CSV, []seamCase{
		{"inside a number", ports + "4,Emden,1✂10\n5,Faro,7\n", nil},
		{"inside a character", ports + "4,Gij\xc3✂\xb3n,12\n", nil},
		{"inside a doubled quote", ports + `4,"the "✂"Pool""",12` + "\n", nil},
		{"at a newline in a field", ports + "4,\"Emden\n✂North\",12\n", nil},
		{"inside the header", "id,po✂rt,ships\n1,Bergen,40\n", nil},
		{"inside CRLF", "a,b\r\n1,x\r✂\n2,y\r\n", nil},
		{"digits that look repeated", numbered + "1✂1,dock 11\n", nil},
		{"one digit restarted", numbered + "1✂⟦1⟧1,dock 11\n", nil},
		{"word restarted", ports + "4,Emd✂⟦Emd⟧en,12\n", nil},
		{"row restarted", ports + "4,Em✂⟦4,Em⟧den,12\n", nil},
		{"row restarted on a new line", ports + "4,Em✂⟦\n4,Em⟧den,12\n", nil},
		{"row reworded", ports + "⟦4,Emdn,1⟧✂4,Emden,12\n", nil},
		{"row requoted", ports + "⟦4,Em⟧✂\"4\",\"Emden\",12\n", nil},
		{"rows repeated", ports + "4,✂⟦2,Callao,215\n3,Durban,98\n4,⟧Emden,12\n", nil},
		{"rows repeated with padding", ports + "✂⟦2, Callao, 215\n3, \"Durban\", 98\n⟧4,Emden,12\n", nil},
		{"row repeated, then the cut one reworded", ports + "⟦4,Emdn,1⟧✂⟦3,Durban,98\n⟧4,Emden,12\n", nil},
		{"document restarted", ports + "4,E✂⟦" + ports + "4,E⟧mden,12\n", nil},
		{"document restarted across two parts", ports + "4,E✂⟦id,port,ships\n1,Bergen,40\n2,C✂allao,215\n3,Durban,98\n4,E⟧mden,12\n", nil},
		{"header repeated", ports + "✂⟦\"ID\", \"port\", \"ships\"\n⟧4,Emden,12\n", nil},
		{"title and header repeated", "Harbour traffic\n" + ports + "4,E✂⟦Harbour traffic\nid,port,ships\n4,E⟧mden,12\n", nil},
		{"preamble with the right number of commas", ports + "✂⟦Gern, hier, bitte sehr:\n\n⟧4,Emden,12\n", nil},
		{"preamble that fits the last field", ports + "4,Emden,✂⟦Voilà:\n4,Emden,⟧12\n", nil},
		{"preamble without punctuation", ports + "4,Em✂⟦นี่คือส่วนที่เหลือ\n\n4,Em⟧den,12\n", nil},
		{"preamble and bare fence after a cut in the last field", ports + "4,Emden,1✂⟦Here is the rest:\n\n```\n4,Emden,1⟧2\n⟦```⟧", nil},
		{"label after a cut in the last field", ports + "4,E,1✂⟦Part 2 of 2\n4,E,1⟧2\n", nil},
		{"label between rows", ports + "✂⟦--- Part 2 ---\n⟧4,Emden,12\n", nil},
		{"header and blank line after a cut in the last field", ports + "4,Emden,1✂⟦id,port,ships\n\n4,Emden,1⟧2\n", nil},
		{"ellipsis before a row", ports + "✂⟦...⟧4,Emden,12\n", nil},
		{"blank line in a field", "id,note\n1,a\n2,\"one\n✂\ntwo\"\n3,x\n", nil},
		{"line of a field restarted", "id,note\n1,a\n2,\"Sir,\nThanks: ✂⟦Thanks: ⟧ok\"\n", nil},
		{"header of one column repeated", "port\nBergen\nCallao\n✂⟦port\n⟧Durban\n", nil},
		{"newline dropped after the header", "id,port,ships⟨\n⟩✂1,Bergen,40\n2,Callao,215\n", nil},
		{"ellipsis", ports + "4,Em✂⟦…⟧den,12\n", nil},
		{"wrapper", "⟦Data:\n```csv\n⟧" + ports + "4,Em✂⟦```csv\n4,Em⟧den,12\n⟦```\nEnjoy, friend, enjoy!⟧", nil},
		{"real closing fence", "⟦```csv\n⟧" + ports + "✂⟦```\nDone.⟧", nil},
		{"newline dropped before the closing fence", "⟦```csv\n⟧" + ports + "4,Emden,12⟨\n⟩✂⟦```\nDone.⟧", nil},
		{"last field before the closing fence", "⟦```csv\n⟧" + ports + "4,Emden,✂\"a few, at noon\"\n⟦```\n\nThat is all⟧", nil},
		{"cut after a placeholder", ports + "⟦(and so on)⟧✂4,Emden,12\n", nil},
		{"cut in the sign-off", ports + "⟦\nThat is al✂l of them.⟧", nil},
		{"fence in a value", ports + "4,\"see\n✂```csv\na,b\n```\",12\n", nil},
		{"sentence in the last field", "id,note\n1,Fine.\n2,Late.\n3,✂Call me.\n4,Fine.\n", nil},
		{"newline dropped", ports + "4,Emden,12⟨\n⟩✂5,Faro,7\n", nil},
		{"CRLF dropped", "a;b;c\r\n1;x;2,5\r\n2;y;3,5⟨\r\n⟩✂3;z;4,5\r\n", nil},
		{"newline dropped before a namesake", "k,p,n\nA,x,1\nB,y,2\nA,z,3\nC,u,4⟨\n⟩✂C,v,5\n", nil},
		{"newline dropped in one column", "n\n" + repeat("%d\n", 101, 110) + "111⟨\n⟩✂112\n", nil},
		{"space dropped", "id,note\n1,high tide\n2,low\n3,high⟨ ⟩✂tide\n", nil},
		{"tabs", "a\tb\n1\tx y\n2\tz✂⟦2\tz⟧ w\n", nil},
		{"pipes", "a|b|c\n1|x|y\n2|z✂⟦a|b|c\n2|z⟧|w\n", nil},
		{"byte-order marks", "\ufeff" + ports + "4,Em✂⟦\ufeff⟧den,12\n", nil},
		{"no header", "1,Bergen,40\n2,Callao,215\n3,Du✂⟦3,Du⟧rban,98\n", nil},
		{"one column", "port\nBergen\nCallao\nDur✂⟦Dur⟧ban\nEmden\n", nil},
		{"one column, a value that ends as the header does", "port\nBergen\nCallao\nNew ✂port\nDurban\n", nil},
		{"blank lines", "a,b\n\n1,x\n\n2,y\n✂\n3,z\n", nil},
		{"empty part", ports + "4,E✂✂mden,12\n", nil},
		{"no last line end", ports + "4,E✂mden,12", nil},

		{"word restarted in a new row", "port,n\nBergen,1\nCallao,2\nD✂⟦D⟧urban,3\n", nil},
		{"sign-off restarted", ports + "⟦\nThat is all of the rows✂all of the rows I have.⟧", nil},
		{"think block", ports + "4,Emden,12✂⟦<think>\nOn I go.\n</think>\n\n⟧\n5,Faro,7\n", nil},
		{"marker", ports + "⟦\n[Continued in next message]⟧✂4,Emden,12\n", nil},

		{"row completed, and written again", numbered + "11,d✂k 10\n11,dock 11\n", merge.ErrDoubtful},
		{"committed row rewritten", ports + "✂2,Cadiz,3\n", merge.ErrDoubtful},
		{"a namesake, or the row again", "port,n\nBergen,1\nCallao,2\n⟦Durban,3⟧✂Durban,4\n", merge.ErrDoubtful},
		{"one word where a row is due", ports + "✂Cork\n4,Emden,12\n", merge.ErrDoubtful},
		{"ragged row at the seam", ports + "✂4,Emden,1,2\n5,Faro,7\n", merge.ErrDoubtful},
		{"one row so far", "1,Cork,12✂2,Vigo,7\n", errUnsure},
		{"row skipped", ports + "⟦4,Em⟧✂5,Faro,7\n", merge.ErrDoubtful},
		{"row skipped from an empty last field", ports + "⟦4,Emden,⟧✂5,Faro,7\n", merge.ErrDoubtful},
		{"row skipped from an open quote", ports + "⟦4,\"Em⟧✂5,Faro,7\n6,Genoa,31\n7,Hull,8\n", merge.ErrDoubtful},
		{"row skipped after an echo", ports + "⟦4,Emden,1⟧✂⟦3,Durban,98\n⟧5,Faro,7\n", merge.ErrDoubtful},
		{"row skipped from its number", ports + "4✂5,Faro,7\n", merge.ErrDoubtful},
		{"refusal between rows", ports + "✂⟦I will not go on with this.⟧", merge.ErrDoubtful},
		{"refusal in a row", "id,port\n1,Bergen\n2,Cal✂I will not go on with this.", merge.ErrDoubtful},
		{"refusal after a number", ports + "4,Emden,1✂I'm sorry, but I can't go on.", merge.ErrDoubtful},
		{"question after a number", ports + "4,Emden,1✂Soll ich noch weitermachen?", merge.ErrDoubtful},
		{"a cycle of rows", "d,s\n" + strings.Repeat("Mon,ok\nTue,ok\nWed,no\nMon,ok\nTue,ok\nWed,ok\n", 2) + "✂Mon,ok\nTue,ok\nWed,no\nMon,ok\nTue,ok\nWed,ok\nMon,no\n", errUnsure},
		{"comment for the rest", ports + "⟦# remaining rows omitted\n⟧", merge.ErrIncomplete},
		{"numbered row skipped", numbered + "✂12,dock 12\n", merge.ErrDoubtful},
		{"restart that differs", ports + "✂⟦id,port,ships\n⟧1,Bergen,40\n2,Cadiz,3\n", merge.ErrDoubtful},
		{"equal rows", "v,n\n" + strings.Repeat("yes,1\n", 5) + "✂yes,1\nyes,1\nno,1\n", errUnsure},
		{"only an echo", ports + "⟦4,Emden,1✂3,Durban,98\n4,Emden,1⟧", merge.ErrIncomplete},
		{"short last row", ports + "⟦4,E✂m⟧", merge.ErrIncomplete},
		{"open quote", ports + "⟦4,Emden,\"1⟧", merge.ErrIncomplete},
		{"placeholder", ports + "⟦(and so on)⟧", merge.ErrIncomplete},
		{"row of ellipses", ports + "⟦...,...,...\n⟧", merge.ErrIncomplete},
		{"rows after the closing fence", "⟦```\n⟧" + ports + "```\n4,Emden,12\n", merge.ErrMalformed},
		{"every row wider than the header", "a,b,c\n1,2,3,4\n5,6,7,8\n", merge.ErrMalformed},
		{"only talk", "I cannot help with that.", merge.ErrMalformed},
		{"nothing", "", merge.ErrIncomplete},
	})
}

func TestRaggedRowIsKeptAndNamed(t *testing.T) {
	parts := []string{ports + "4,Emden\n5,Faro,7\n6,Ge", "noa,31\n"}
	want := []merge.Warning{{Kind: merge.WarnRaggedRow, Place: "row 4", Message: "the row has 2 fields, not 3"}}

	doc, err := merge.Join(format.CSV, parts, nil)
	require.ErrorIs(t, err, merge.ErrMalformed)
	require.ErrorContains(t, err, "row 4")
	assert.Equal(t, strings.Join(parts, ""), doc.Text)
	assert.Equal(t, want, doc.Warnings)

	doc, err = merge.Join(format.Auto, parts, nil)
	require.NoError(t, err)
	assert.Equal(t, strings.Join(parts, ""), doc.Text)
	assert.Equal(t, want, doc.Warnings)
	assert.Equal(t, 6, doc.Records)
}

func TestSeamsAreReported(t *testing.T) {
	doc, err := merge.Join(format.CSV, []string{
		"Here you are:\n\n" + ports + "4,Emdn,1", "Sorry!\n\n4,Emden,12\n5,Faro,7", "6,Genoa,31\n7,Hu", "6,Genoa,31\n7,Hull,8\n\nBye.",
	}, nil)
	require.NoError(t, err)
	for i := range doc.Seams {
		assert.NotEmpty(t, doc.Seams[i].Reason)
		doc.Seams[i].Reason = ""
	}
	assert.Equal(t, merge.Document{
		Text: ports + "4,Emden,12\n5,Faro,7\n6,Genoa,31\n7,Hull,8\n", Format: format.CSV, Records: 7,
		LeadIn: "Here you are:\n\n", SignOff: "\nBye.",
		Seams: []merge.Seam{
			{Part: 2, Offset: len(ports), Place: "row 4", Verdict: merge.Inferred, Removed: "Sorry!\n\n", Replaced: "4,Emdn,1"},
			{Part: 3, Offset: len(ports) + 11, Place: "row 5", Verdict: merge.Inferred, Inserted: "\n"},
			{Part: 4, Offset: len(ports) + 31, Place: "row 7", Verdict: merge.Verified, Removed: "6,Genoa,31\n7,Hu"},
		},
	}, doc)
}
