//go:build unix

package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"time"

	"synat"
)

// apiChild is the first argument of a process that calls the Go API.
const apiChild = "call-api"

// callAPI prints how long a call takes: "extract", "read" or the name of a format to write.
func callAPI(name, input string) (err error) {
	call := func() error { return drain(synat.Open(input)) }
	switch name {
	case "read":
	case "extract":
		var extractor *synat.Extractor
		extractor, err = synat.New()
		call = func() error { return drain(extractor.ExtractAll(context.Background(), synat.Open(input))) }
	default:
		var trees []synat.Tree
		trees, err = readTrees(input)
		call = func() error { return synat.Write(io.Discard, name, trees...) }
	}
	if err != nil {
		return err
	}
	start := time.Now()
	err = call()
	fmt.Print(time.Since(start))
	return err
}

func drain[T any](results iter.Seq2[T, error]) error {
	for _, err := range results {
		if err != nil && !errors.Is(err, synat.ErrNotEnglish) {
			return err
		}
	}
	return nil
}

func readTrees(path string) (trees []synat.Tree, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	for decoder := json.NewDecoder(file); err == nil && decoder.More(); {
		trees = append(trees, synat.Tree{})
		err = decoder.Decode(&trees[len(trees)-1])
	}
	return trees, err
}
