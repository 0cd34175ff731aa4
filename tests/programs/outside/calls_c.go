// Calls C briefly and often, then for long with the frame pointer in other use, then to sleep.
package main

/*
#include <unistd.h>

__attribute__((noinline)) static void brief(void) {
	for (int i = 0; i < 2000; i++) __asm__ volatile("");
}

#ifdef __x86_64__
#define LOSE_FRAME_POINTER() __asm__ volatile("xor %%ebp, %%ebp" ::: "rbp")
#else
#define LOSE_FRAME_POINTER() __asm__ volatile("mov x29, #0" ::: "x29")
#endif

__attribute__((noinline, optimize("omit-frame-pointer"))) static void lengthy(void) {
	for (long i = 0; i < 1000000000; i++) LOSE_FRAME_POINTER();
}

__attribute__((noinline)) static void nap(void) { usleep(300000); __asm__ volatile(""); }
*/
import "C"

//go:noinline
func callBriefly() {
	for i := 0; i < 300000; i++ {
		C.brief()
	}
}

//go:noinline
func callAtLength() { C.lengthy() }

//go:noinline
func callToSleep() { C.nap() }

func main() {
	callBriefly()
	callAtLength()
	callToSleep()
}
