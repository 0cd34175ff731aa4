// Works in goroutines, in Go and in C.
package main

/*
__attribute__((noinline)) static long work_in_c(void) {
    long sum = 0;
    for (long step = 0; step < 100000000; step++)
        __asm__ volatile("" : "+r"(sum));
    return sum;
}
*/
import "C"
import "fmt"

//go:noinline
func workInGo() int {
	sum := 1
	for step := 0; step < 100000000; step++ {
		sum = sum*31 + step
	}
	return sum
}

func main() {
	results := make(chan int)
	for i := 0; i < 3; i++ {
		go func() { results <- workInGo() + int(C.work_in_c()) }()
	}
	fmt.Println(<-results, <-results, <-results)
}
