package enrich_test

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/streamtest/streamtest/examples_test/enrich"
)

func TestEnrich(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "enrich")
}

func buyer(o enrich.Order) string { return o.User }

func boots(user string, cents int) enrich.Order {
	return enrich.Order{User: user, Product: "boots", Cents: cents}
}
