package treeio_test

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"synat/internal/input"
	"synat/internal/label"
	"synat/internal/safe"
	"synat/internal/thread"
	"synat/internal/tree"
	"synat/internal/treeio"
)

// awkward labels have each broken a tool that draws or reads trees, or would run in one.
var awkward = []string{
	`\`, `C:\new\`, `\N`, // https://github.com/xflr6/graphviz/issues/105
	`\"`,            // https://github.com/org-roam/org-roam/issues/884
	"٥.٠", "窃取会话 🍪", // https://github.com/xflr6/graphviz/issues/86
	"1. phase", "1) phase", "- x", // https://github.com/mermaid-js/mermaid/issues/5824
	"", " \t", // https://github.com/alan-turing-institute/AssurancePlatform/issues/354
	"end", "graph", "`code`", "**bold** _x_", "# head", "%%{init: {}}%%", "$$x^2$$", "fa:fa-car", "style a:#f00;", "direction LR", "#35; ﬂ°°60¶ß", "www.a.example", "me@a.example https://a.example/x",
	`say "hi", (twice)`, "a --> b | c", "&amp; &#x0E; &", "]]> <!-- x", "%s {{.}}", "two\r\nlines",
	"<script>document.title='ran'</script>", `"><img src=x onerror="document.title='ran'">`, "</title></text></svg>",
	"\x1b[2J\x1b]0;x\x07", "nul\x00 \x0e \uffff \u202eabc", "=cmd|' /C calc'!A0", "@SUM(1)", strings.Repeat("long", 60),
}

// shown is how an awkward label should read, without the blanks at which a format may break it.
func shown(text string) string {
	if strings.TrimSpace(text) == "" {
		text = "No label"
	}
	return squeeze(safe.Line(text))
}

func squeeze(text string) string { return strings.Join(strings.Fields(text), "") }

// awkwardTree has every awkward label as a leaf, and in every other field that holds text.
func awkwardTree() tree.Tree {
	all := strings.Join(awkward, " ")
	t := tree.Tree{ID: all, Title: all, CWE: all, Stride: label.Stride(all), Goal: &tree.Node{ID: all, Label: "Goal", Gate: tree.Or, Note: all}}
	t.Links, t.Facts = []tree.Link{{ID: all, Name: all}}, tree.Facts{Status: all}
	t.Goal.Evidence = []tree.Evidence{{
		Thread: all, Source: all, URL: "javascript:document.title='ran'", Created: all, Sentence: thread.Span{Text: all}, Target: &thread.Span{Text: all},
		Credit: thread.Credit{Author: all, AuthorURL: `https://a.example/?"><script>`, Licence: all},
	}}
	for _, text := range awkward {
		t.Goal.Children = append(t.Goal.Children, &tree.Node{Label: text})
	}
	t.Number()
	return t
}

// requireLabels checks that a consumer saw each awkward label as it was meant.
func requireLabels(t *testing.T, seen []string) {
	t.Helper()
	for i := range seen {
		seen[i] = squeeze(seen[i])
	}
	for _, text := range awkward {
		if !slices.Contains(seen, shown(text)) {
			t.Errorf("label %q was lost or changed", text)
		}
	}
	if t.Failed() {
		t.Logf("saw %q", seen)
	}
}

// sample has one of everything that a mined and stored tree can have.
func sample() tree.Tree {
	sure, unsure := label.Belief{Confidence: 0.9}, label.Belief{Confidence: 0.4, Doubtful: true}
	evidence := []tree.Evidence{{
		Thread: "7", Source: "forum", URL: "https://forum.example/q/7", Created: "2020-01-31",
		Credit:   thread.Credit{Author: "asker", AuthorURL: "https://forum.example/u/1", Licence: "CC BY-SA 4.0"},
		Sentence: thread.Span{Part: thread.Question, Start: 10, End: 34, Text: "Could they hijack a tab?"},
		Span:     thread.Span{Part: thread.Question, Start: 21, End: 27, Text: "hijack"},
		Target:   &thread.Span{Part: thread.Question, Start: 30, End: 33, Text: "tab"},
	}}
	t := tree.Tree{
		ID: "abc", Title: "Is my session safe?", CWE: "CWE-319", Stride: "spoofing",
		Links: []tree.Link{{ID: "CAPEC-102", Name: "Sidejacking", Score: 0.8}, {ID: "CVE-2020-0001", Named: true}},
		Facts: tree.Facts{Status: "accepted", Novelty: "early", DaysEarly: 12},
		Goal: &tree.Node{Label: "Hijack session", Belief: sure, Gate: tree.Or, Evidence: evidence, Children: []*tree.Node{
			{Label: "Sniff traffic", Belief: unsure, Mitigations: []*tree.Node{{Label: "Use HTTPS"}, {Label: "Use a VPN"}}},
			{Gate: tree.And, GateBelief: unsure, Children: []*tree.Node{{Label: "Find laptop", Link: unsure}, {Label: "Guess PIN"}}},
		}},
	}
	t.Number()
	return t
}

// bushy returns a tree of so many nodes, four to a gate.
func bushy(size int) tree.Tree {
	nodes := []*tree.Node{{Label: "Step 0"}}
	for i := 1; i < size; i++ {
		nodes = append(nodes, &tree.Node{Label: fmt.Sprint("Step ", i)})
		parent := nodes[(i-1)/4]
		parent.Gate, parent.Children = []tree.Gate{tree.Or, tree.And}[i%3%2], append(parent.Children, nodes[i])
	}
	t := tree.Tree{ID: "bushy", Goal: nodes[0]}
	t.Number()
	return t
}

func render(t interface{ Fatal(...any) }, name string, options treeio.Options, trees ...tree.Tree) string {
	format, err := treeio.Lookup(name)
	if err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	if err := format.Write(&out, options, trees...); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func read(text string) (trees []tree.Tree, faults []string) {
	for f, err := range input.Read("in", strings.NewReader(text)) {
		if err != nil {
			return nil, []string{err.Error()}
		}
		for t, err := range treeio.Read(f) {
			if err != nil {
				faults = append(faults, err.Error())
			} else {
				trees = append(trees, t)
			}
		}
	}
	return trees, faults
}

// run pipes text through an outside program, and skips the test without it.
func run(t *testing.T, text, program string, args ...string) (stdout, stderr string) {
	t.Helper()
	if _, err := exec.LookPath(program); err != nil {
		t.Skip(program, "is not installed")
	}
	var out, complaints bytes.Buffer
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(text), &out, &complaints
	if err := cmd.Run(); err != nil {
		t.Fatalf("%s: %v\n%s", program, err, &complaints)
	}
	return out.String(), complaints.String()
}

// outside returns a path among the tree samples and schemas, and skips the test without them.
func outside(t *testing.T, path string) string {
	t.Helper()
	folder := os.Getenv("SYNAT_TESTDATA")
	if folder == "" {
		t.Skip("SYNAT_TESTDATA is not set")
	}
	return filepath.Join(folder, "samples", "trees", path)
}
