// Waits for a line, then splits its CPU time 60/30/10 and prints what each part took by its own
// clock. With a second argument it then keeps the collector and the clock busy, and sleeps.
package main

import (
	"bufio"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"syscall"
	"time"
	"unsafe"
)

var sink uint64
var kept [][]*int

func threadSeconds() float64 {
	const threadClock = 3
	var now syscall.Timespec
	syscall.RawSyscall(syscall.SYS_CLOCK_GETTIME, threadClock, uintptr(unsafe.Pointer(&now)), 0)
	return float64(now.Nano()) / 1e9
}

//go:noinline
func repeat(seconds float64, work func()) float64 {
	start := threadSeconds()
	for threadSeconds()-start < seconds {
		work()
	}
	return threadSeconds() - start
}

func count() {
	for i := uint64(0); i < 200000; i++ {
		sink = sink*31 + i
	}
}

//go:noinline
func simulate(seconds float64) float64 { return repeat(0.6*seconds, count) }

//go:noinline
func render(seconds float64) float64 { return repeat(0.3*seconds, count) }

//go:noinline
func save(seconds float64) float64 { return repeat(0.1*seconds, count) }

func allocate() {
	row := make([]*int, 5000)
	for i := range row {
		row[i] = new(int)
	}
	kept = append(kept[len(kept)/200:], row)
}

func readClock() {
	for i := 0; i < 10000; i++ {
		sink += uint64(time.Now().UnixNano())
	}
}

//go:noinline
func rest() { syscall.Nanosleep(&syscall.Timespec{Nsec: 2e8}, nil) }

func main() {
	runtime.LockOSThread()
	seconds, _ := strconv.ParseFloat(os.Args[1], 64)
	fmt.Println("ready")
	bufio.NewReader(os.Stdin).ReadString('\n')
	if len(os.Args) > 2 {
		repeat(seconds/2, allocate)
		repeat(seconds/2, readClock)
		rest()
		return
	}
	fmt.Println("main.simulate", simulate(seconds))
	fmt.Println("main.render", render(seconds))
	fmt.Println("main.save", save(seconds))
}
