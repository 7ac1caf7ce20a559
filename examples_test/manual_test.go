package examples_test

import (
	"encoding/json"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

// squeezed is text with each line trimmed, so that indentation does not count.
func squeezed(text string) string {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	for i := range lines {
		lines[i] = strings.TrimSpace(lines[i])
	}
	return "\n" + strings.Join(lines, "\n") + "\n"
}

// project reads the files whose names end in suffix.
func project(t *testing.T, suffix string) map[string]string {
	t.Helper()
	files := map[string]string{}
	NewWithT(t).Expect(filepath.WalkDir("..", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, suffix) {
			return err
		}
		text, err := os.ReadFile(path)
		files[path] = strings.ReplaceAll(string(text), "\r\n", "\n")
		return err
	})).To(Succeed())
	return files
}

func TestEveryGoBlockInTheManualIsTestedCode(t *testing.T) {
	var sources []string
	for _, source := range project(t, ".go") {
		sources = append(sources, squeezed(source))
	}
	blocks := 0
	for page, text := range project(t, ".md") {
		for _, block := range regexp.MustCompile("(?s)```go\n(.*?)```").FindAllStringSubmatch(text, -1) {
			blocks++
			if !slices.ContainsFunc(sources, func(source string) bool { return strings.Contains(source, squeezed(block[1])) }) {
				t.Errorf("%s has a block that is in no Go file:\n%s", page, block[1])
			}
		}
	}
	NewWithT(t).Expect(blocks).To(BeNumerically(">", 15))
}

func TestEveryLinkInTheManualLeadsSomewhere(t *testing.T) {
	pages := project(t, ".md")
	for page, text := range pages {
		prose := regexp.MustCompile("(?s)```.*?```|`[^`\n]*`").ReplaceAllString(text, "")
		for _, link := range regexp.MustCompile(`\]\(([^):#]+)[)#]`).FindAllStringSubmatch(prose, -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(page), link[1])); err != nil {
				t.Errorf("%s: %v", page, err)
			}
		}
		if name := filepath.Base(page); filepath.Base(filepath.Dir(page)) == "docs" && !strings.Contains(pages[filepath.Join("..", "README.md")], "docs/"+name) {
			t.Errorf("the README does not list %s", page)
		}
	}
}

// The README's test is run with the mistake that the README describes.
func TestTheReadmeShowsTheRealFailure(t *testing.T) {
	t.Parallel()
	g := NewWithT(t)
	original, err := filepath.Abs("readme/totals_test.go")
	g.Expect(err).NotTo(HaveOccurred())
	source, err := os.ReadFile(original)
	g.Expect(err).NotTo(HaveOccurred())
	broken, overlay := filepath.Join(t.TempDir(), "totals_test.go"), filepath.Join(t.TempDir(), "overlay.json")
	g.Expect(os.WriteFile(broken, []byte(strings.Replace(string(source), "Watermark(clock.At(5", "Watermark(clock.At(4", 1)), 0o600)).To(Succeed())
	replace, err := json.Marshal(map[string]any{"Replace": map[string]string{original: broken}})
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(os.WriteFile(overlay, replace, 0o600)).To(Succeed())

	output, err := exec.Command("go", "test", "-overlay", overlay, "-run", "TestTotals", "./readme").CombinedOutput()
	g.Expect(err).To(HaveOccurred())
	shown := regexp.MustCompile("(?s)```text\n(EmitInAnyOrder.*?)```").FindStringSubmatch(project(t, "README.md")[filepath.Join("..", "README.md")])
	g.Expect(squeezed(string(output))).To(ContainSubstring(squeezed(shown[1])))
}

func TestUsersCompileOnlyWhatTheyAskFor(t *testing.T) {
	t.Parallel()
	const module = "github.com/streamtest/streamtest/"
	for pkg, unwanted := range map[string]string{
		"clock":          `^(testing|github\.com/[^s])`,
		"testsink":       `^(testing|github\.com/[^s])`,
		"harness/window": `^(testing|github\.com/[^s])`,
		"harness":        `^testing|onsi`,
		"harness/bubble": `onsi`,
		"fixtures":       `onsi`,
		"matchers":       `ginkgo|beam|testify|protobuf`,
	} {
		deps, err := exec.Command("go", "list", "-deps", module+pkg).Output()
		NewWithT(t).Expect(err).NotTo(HaveOccurred())
		NewWithT(t).Expect(strings.Fields(string(deps))).To(And(ContainElement(module+pkg), Not(ContainElement(MatchRegexp(unwanted)))), pkg)
	}
}
