module github.com/streamtest/streamtest/examples_test/values

go 1.25.0

require (
	github.com/google/go-cmp v0.7.0
	github.com/onsi/gomega v1.44.0
	github.com/streamtest/streamtest v0.0.0
	github.com/shopspring/decimal v1.6.0
	google.golang.org/protobuf v1.36.12
)

require (
	github.com/huandu/go-clone v1.7.3 // indirect
	go.yaml.in/yaml/v3 v3.0.5 // indirect
	golang.org/x/net v0.56.0 // indirect
	golang.org/x/text v0.38.0 // indirect
)

replace github.com/streamtest/streamtest => ../..
