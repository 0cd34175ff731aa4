// Makes garbage on growing stacks in many goroutines, recovers from a fault, and starts a process.
package main

import (
	"fmt"
	"os/exec"
)

type tree struct{ left, right *tree }

func grow(depth int) *tree {
	if depth == 0 {
		return &tree{}
	}
	return &tree{grow(depth - 1), grow(depth - 1)}
}

func count(node *tree) int {
	if node.left == nil {
		return 1
	}
	return count(node.left) + count(node.right)
}

func work(sizes chan<- int) {
	size := count(grow(15))
	defer func() {
		recover()
		sizes <- size
	}()
	count(nil)
}

func main() {
	const workers = 64
	sizes, total := make(chan int), 0
	for i := 0; i < workers; i++ {
		go work(sizes)
	}
	for i := 0; i < workers; i++ {
		total += <-sizes
	}
	fmt.Println(total, exec.Command("true").Run())
}
