package cli_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestTheGuideCanBeFollowed(t *testing.T) {
	guide, err := os.ReadFile("../../docs/guide.md")
	if err != nil {
		t.Fatal(err)
	}
	// What the guide says that a command shows.
	shows := map[string]string{
		"synat search session": `cd4a`,
		"synat rank":           `\A +1 +CVE-2024-990001`,
		"synat search theme":   `early by`,
		"synat triage examples/vulnerabilities/scan.csv": `(?s)1\. Upgrade example-cms.*theme folder.*2\. Upgrade example-images`,
	}
	var script strings.Builder
	for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)\n```").FindAllSubmatch(guide, -1) {
		for line := range strings.SplitSeq(string(block[1]), "\n") {
			if line == "synat serve" { // It never ends.
				continue
			}
			script.WriteString(strings.Replace(line, "export SYNAT", "env SYNAT", 1) + "\n")
			if pattern, ok := shows[line]; ok {
				script.WriteString("stdout '" + pattern + "'\n")
				delete(shows, line)
			}
		}
	}
	file := filepath.Join(t.TempDir(), "guide.txtar")
	if err := os.WriteFile(file, []byte(script.String()), 0o600); err != nil || len(shows) > 0 {
		t.Fatalf("the guide lacks %q, or: %v", shows, err)
	}
	testscript.Run(t, testscript.Params{Files: []string{file}, Setup: func(env *testscript.Env) error {
		return os.CopyFS(filepath.Join(env.WorkDir, "examples"), os.DirFS("../../examples"))
	}})
}
