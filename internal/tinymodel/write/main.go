// Write saves the tiny test model as a GGUF file.
//
//	go run ./internal/tinymodel/write FILE
package main

import (
	"log"
	"os"

	"github.com/unabridged-go/unabridged/internal/tinymodel"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: write FILE")
	}
	if err := os.WriteFile(os.Args[1], tinymodel.GGUF(), 0o644); err != nil {
		log.Fatal(err)
	}
}
