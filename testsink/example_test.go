package testsink_test

import (
	"context"
	"fmt"
	"time"

	"github.com/streamtest/streamtest/testsink"
)

func ExampleSink_Take() {
	sink := testsink.New[string]()
	emit := sink.Add // for code that takes a func(string)

	emit("apple")
	emit("orange")
	fmt.Println(sink.Take())
	emit("banana")
	fmt.Println(sink.Values())
	// Output:
	// [apple orange]
	// [banana]
}

func ExampleSink_Drain() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	squares := make(chan int)
	go func() {
		defer close(squares)
		for i := range 4 {
			squares <- i * i
		}
	}()

	sink := testsink.New[int]()
	err := sink.Drain(ctx, squares)
	fmt.Println(sink.Values(), err)
	// Output: [0 1 4 9] <nil>
}

func ExampleFromChan() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	alerts := make(chan string)
	go func() { alerts <- "disk full" }()

	sink := testsink.FromChan(ctx, alerts)
	err := sink.Wait(ctx, 1)
	fmt.Println(sink.Values(), err)
	// Output: [disk full] <nil>
}
