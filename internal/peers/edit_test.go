package main

import (
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

// A user's package compiles the methods of every generic type that a public type leads to,
// through unexported fields too. One sync.Map there doubles the work after each edit.
func TestAnEditCompilesOnlyTheThinShell(t *testing.T) {
	m := newModule(t)
	assembly := m.run("test", "-gcflags=-S", "./"+m.addPackage("ours", 10))
	var ours, foreign []string
	for _, f := range regexp.MustCompile(`(?m)^([\w/.-]+)\.\(?\*?\w+\[.* STEXT`).FindAllStringSubmatch(assembly, -1) {
		switch pkg := f[1]; {
		case strings.Contains(pkg, "streamtest"):
			ours = append(ours, f[0])
		case pkg != "hash/maphash" && pkg != "internal/abi" && pkg != "reflect":
			foreign = append(foreign, f[0])
		}
	}
	g := NewWithT(t)
	g.Expect(foreign).To(BeEmpty())
	g.Expect(len(ours)).To(BeNumerically("~", 1150, 150), "functions for ten pipelines")
}
