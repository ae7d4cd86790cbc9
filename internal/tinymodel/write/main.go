// Write saves the tiny test models in a folder, as tiny.gguf and forgetful.gguf.
//
//	go run ./internal/tinymodel/write FOLDER
package main

import (
	"log"
	"os"
	"path/filepath"

	"github.com/unabridged-go/unabridged/internal/tinymodel"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: write FOLDER")
	}
	for name, memory := range map[string]tinymodel.Memory{"tiny.gguf": tinymodel.WholeContext, "forgetful.gguf": tinymodel.LastToken} {
		if err := os.WriteFile(filepath.Join(os.Args[1], name), tinymodel.GGUF(memory), 0o644); err != nil {
			log.Fatal(err)
		}
	}
}
