// Appends each record from a goroutine of its own, and then marks the batch as done.
package main

import (
	"bytes"
	"os"
	"runtime"
	"sync"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func main() {
	if _, err := os.Stat("done"); err == nil {
		return
	}
	out := must(os.OpenFile("out/rows.jsonl", os.O_WRONLY|os.O_APPEND, 0))
	var pending sync.WaitGroup
	for _, line := range bytes.SplitAfter(must(os.ReadFile("in.jsonl")), []byte("\n")) {
		pending.Add(1)
		go func(line []byte) {
			defer pending.Done()
			runtime.LockOSThread()
			must(out.Write(line))
		}(line)
	}
	pending.Wait()
	must(os.Create("done"))
}
