// Works in C, which Go calls on another stack than the goroutine's.
package main

/*
#include "burn.h"
__attribute__((noinline)) void leaf(void) { BURN(0.3); }
*/
import "C"
import "time"

//go:noinline
func callsC() { C.leaf() }

func main() {
	callsC()
	time.Sleep(time.Millisecond)
}
