// Spends its time in Go's allocator and collector.
package main

import "C"

var kept [50000][]*int

//go:noinline
func litter() {
	for i := 0; i < 3000000; i++ {
		kept[i%len(kept)] = make([]*int, 8)
	}
}

func main() {
	litter()
}
