package main

func Example() {
	main()
	// Output:
	// == orders, upper-cased in batch mode
	// ORDER_001
	// ORDER_002
	// ORDER_003
	// == payments against receipts, in 5s windows
	// -- after one watermark, nothing has come out, because
	// cogroup (pipeline.go:13) holds 4 windows that have not fired
	//   "user1" [0s, 5s): 1 left, 1 right, fires at watermark 4.999s
	//   "user2" [0s, 5s): 1 left, 1 right, fires at watermark 4.999s
	//   "user3" [0s, 5s): 1 left, 0 right, fires at watermark 4.999s
	//   "user4" [0s, 5s): 0 left, 1 right, fires at watermark 4.999s
	//   it has no watermark yet and needs 4.999s: "payments" is at 5s, but "receipts" has sent no watermark
	//   send it a watermark, mark it idle, or call Finish
	// -- after both
	// Verdict{User: "user1", Match: true}
	// Verdict{User: "user2", Match: false}
	// Verdict{User: "user3", Match: false}
	// Verdict{User: "user4", Match: false}
	// == words, each with its upper-case form
	// apple
	// APPLE
	// orange
	// ORANGE
	// banana
	// BANANA
	// watermelon
	// WATERMELON
}
