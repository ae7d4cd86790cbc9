package merge_test

import (
	"errors"
	"fmt"

	"github.com/unabridged-go/unabridged/format"
	"github.com/unabridged-go/unabridged/merge"
)

func ExampleJoin() {
	doc, err := merge.Join(format.CSV, []string{
		"id,port\n1,Bergen\n2,Cal",
		"Here is the rest:\n\nid,port\n2,Callao\n3,Durban\n",
	}, nil)
	fmt.Print(doc.Text)
	fmt.Printf("%s: removed %q, error %v\n", doc.Seams[0].Place, doc.Seams[0].Removed, err)
	// Output:
	// id,port
	// 1,Bergen
	// 2,Callao
	// 3,Durban
	// row 2: removed "Here is the rest:\n\nid,port\n2,Cal", error <nil>
}

// A guided merger refuses a part that skips a record, so that it can be asked for again.
func ExampleFor() {
	m, err := merge.For(format.JSON, &merge.Options{Guided: true})
	if err != nil {
		panic(err)
	}
	add := func(part string, cut bool) error { return errors.Join(m.Add([]byte(part)), m.EndPart(cut)) }

	fmt.Println(add(`[{"id":1,"port":"Bergen"},{"id":2,"port":"Cal`, true), m.Resume().Place)
	fmt.Println(errors.Is(add(`{"id":3,"port":"Durban"}]`, false), merge.ErrDoubtful))
	fmt.Println(add(`{"id":2,"port":"Callao"}]`, false))
	doc, err := m.Finish()
	fmt.Println(doc.Text, err)
	// Output:
	// <nil> /1
	// true
	// <nil>
	// [{"id":1,"port":"Bergen"},{"id":2,"port":"Callao"}] <nil>
}
