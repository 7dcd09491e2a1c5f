package treeio_test

import (
	"encoding/csv"
	"errors"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"synat/internal/safe"
	"synat/internal/tree"
	"synat/internal/treeio"
)

func TestEveryFormatKeepsCreditLinksAndDoubts(t *testing.T) {
	unescape := strings.NewReplacer("#46;", ".", "#58;", ":")
	for _, name := range treeio.Names() {
		got := unescape.Replace(render(t, name, treeio.Options{}, sample()))
		for _, want := range []string{"asker", "forum.example/q/7", "forum.example/u/1", "CC BY-SA 4.0", "CWE-319", "spoofing", "CAPEC-102", "CVE-2020-0001", "accepted", "early", "Use a VPN"} {
			if !strings.Contains(got, want) {
				t.Errorf("%s lacks %q", name, want)
			}
		}
		for _, id := range []string{"n2", "n5", "n6"} { // a doubtful node, gate and link
			surer := sample()
			n, _ := surer.Find(id)
			n.Doubtful, n.GateBelief.Doubtful, n.Link.Doubtful = false, false, false
			if visible := regexp.MustCompile(`--[0-9a-f-]{36}`); visible.ReplaceAllString(got, "") == visible.ReplaceAllString(unescape.Replace(render(t, name, treeio.Options{}, surer)), "") {
				t.Errorf("%s does not mark the doubt in %s", name, id)
			}
		}
		original := sample()
		if got := render(t, name, treeio.Options{NoQuotes: true, Evidence: true}, original); strings.Contains(got, "Could they") || !strings.Contains(got, "asker") || original.Goal.Evidence[0].Sentence.Text == "" {
			t.Errorf("%s without quotes is wrong, or changed the tree:\n%s", name, got)
		}
	}
}

func TestNoFormatPassesOnControlCharacters(t *testing.T) {
	for _, name := range treeio.Names() {
		if got := render(t, name, treeio.Options{Evidence: true, IDs: true, Paths: true}, awkwardTree()); safe.Text(got) != got {
			t.Errorf("%s holds a control character", name)
		}
	}
}

func TestAFailedWriteIsReported(t *testing.T) {
	reader, closed := io.Pipe()
	_ = reader.Close()
	for _, format := range treeio.Formats {
		if err := format.Write(closed, treeio.Options{}, sample()); !errors.Is(err, io.ErrClosedPipe) {
			t.Errorf("%s: got %v", format.Name, err)
		}
	}
}

func TestText(t *testing.T) {
	const want = `Is my session safe?
tree abc
https://forum.example/q/7 · by asker (https://forum.example/u/1) · CC BY-SA 4.0 · 2020-01-31
CWE-319 · spoofing
accepted · early by 12 days
CAPEC-102 Sidejacking (score 0.80)
CVE-2020-0001 (named in the thread)

Hijack session (90%) [OR]
│ “Could they hijack a tab?” (7 question:21-27)
├── Sniff traffic (40%, doubtful)
│   ├╌╌ Mitigation: Use HTTPS
│   └╌╌ Mitigation: Use a VPN
└── All of these steps (doubtful gate) [AND 40%]
    ├── Find laptop (doubtful link)
    └── Guess PIN

Minimal attack paths
  1. Sniff traffic (mitigated)
  2. Find laptop + Guess PIN (open)

No mitigation covers
   - Hijack session
   - Find laptop
   - Guess PIN
`
	if got := render(t, "text", treeio.Options{Evidence: true, Paths: true}, sample()); got != want {
		t.Errorf("got:\n%s", got)
	}
	coloured := render(t, "text", treeio.Options{Evidence: true, Paths: true, Colour: true}, sample())
	if coloured == want || regexp.MustCompile("\x1b\\[[0-9;]*m").ReplaceAllString(coloured, "") != want {
		t.Errorf("colour should add escapes and nothing else:\n%q", coloured)
	}
}

func TestTextWrapsAndSaysNothingTwice(t *testing.T) {
	shared := &tree.Node{Label: "Read the log of the proxy in front of the shop", Children: []*tree.Node{{Label: "Guess URL"}}}
	first := tree.Tree{Title: "Logs", CWE: "CWE-532", Goal: &tree.Node{Label: "Steal key", Children: []*tree.Node{shared, shared}}}
	second := tree.Tree{Title: "Logs", CWE: "CWE-532", Goal: &tree.Node{Label: "Learn names"}}
	const want = `Logs
CWE-532

Steal key [OR]
├── Read the log of the proxy in
│   │ front of the shop
│   └── Guess URL
└── Read the log of the proxy in
      front of the shop (as above)

Learn names
`
	if got := render(t, "text", treeio.Options{Width: 36}, first, second); got != want {
		t.Errorf("got:\n%s", got)
	}
}

func TestManyCreditsFollowTheTree(t *testing.T) {
	merged := tree.Tree{Goal: &tree.Node{Label: "Steal key"}}
	const want = "Steal key (5 mentions)\n\nCredits\n   - a\n   - b\n   - c\n   - d\n   - e\n"
	for id := range strings.FieldsSeq("a b c d e") {
		merged.Goal.Evidence = append(merged.Goal.Evidence, tree.Evidence{Thread: id})
	}
	if got := render(t, "text", treeio.Options{}, merged); got != want {
		t.Errorf("got:\n%s", got)
	}
}

func TestAFileGetsNoColour(t *testing.T) {
	file, err := os.Create(t.TempDir() + "/out")
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	if options := treeio.OptionsFor(file); options.Colour || options.Width != 0 {
		t.Errorf("got %+v", options)
	}
}

func TestCSVHoldsNoFormula(t *testing.T) {
	rows, err := csv.NewReader(strings.NewReader(render(t, "csv", treeio.Options{}, awkwardTree(), sample()))).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	var labels []string
	for _, row := range rows {
		labels = append(labels, strings.TrimPrefix(row[slices.Index(rows[0], "label")], "'"))
		for _, cell := range row {
			if strings.IndexAny(cell, "=+-@\t\r") == 0 {
				t.Errorf("cell %q is a formula", cell)
			}
		}
	}
	requireLabels(t, labels)
}

func BenchmarkWrite(b *testing.B) {
	for _, format := range treeio.Formats {
		for size, t := range map[string]tree.Tree{"7 nodes": sample(), "10000 nodes": bushy(10_000)} {
			b.Run(format.Name+"/"+size, func(b *testing.B) {
				for b.Loop() {
					if err := format.Write(io.Discard, treeio.Options{}, t); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
