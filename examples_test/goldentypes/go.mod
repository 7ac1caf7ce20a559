module github.com/streamtest/streamtest/examples_test/goldentypes

go 1.25.0

require (
	github.com/streamtest/streamtest v0.0.0
	github.com/shopspring/decimal v1.6.0
	google.golang.org/protobuf v1.36.12
)

replace github.com/streamtest/streamtest => ../..
