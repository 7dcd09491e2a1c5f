package treeio_test

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"synat/internal/tree"
	"synat/internal/treeio"
)

func drawNode(t *rapid.T, depth int) *tree.Node {
	n := &tree.Node{Label: rapid.SampledFrom([]string{"a", "b, (c)", "two\nlines", "<&>", strings.Repeat("wide ", 20) + "end"}).Draw(t, "label")}
	for range rapid.IntRange(0, min(depth*2, 4)).Draw(t, "below") {
		if child := drawNode(t, depth-1); rapid.IntRange(0, 3).Draw(t, "counters") == 3 {
			n.Mitigations = append(n.Mitigations, child)
		} else {
			n.Gate, n.Children = rapid.SampledFrom([]tree.Gate{tree.Or, tree.And}).Draw(t, "gate"), append(n.Children, child)
		}
	}
	n.Ordered = n.Gate == tree.And && rapid.Bool().Draw(t, "ordered")
	if n.Children != nil && rapid.IntRange(0, 4).Draw(t, "group") == 4 {
		n.Label = ""
	}
	return n
}

func drawTree(t *rapid.T) tree.Tree {
	drawn := tree.Tree{ID: "id", Goal: drawNode(t, 3), Defence: rapid.Bool().Draw(t, "defence")}
	drawn.Number()
	return drawn
}

// https://github.com/tahti/ADTool2/issues/5: an OR root came back as AND.
func TestTreesSurviveARoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.SliceOfN(rapid.Custom(drawTree), 1, 3).Draw(t, "trees")
		for _, name := range []string{"json", "adtool"} {
			text := render(t, name, treeio.Options{}, want...)
			got, faults := read(text)
			if faults != nil || len(got) != len(want) || !treeio.Detect([]byte(text)) {
				t.Fatalf("%d trees and %q from\n%s", len(got), faults, text)
			}
			for i := range got {
				if !reflect.DeepEqual(got[i].Goal, want[i].Goal) || got[i].Defence != want[i].Defence {
					t.Fatalf("%s\nwas read as\n%s", text, render(t, "json", treeio.Options{}, got...))
				}
			}
		}
	})
}

func TestJSONIsReadHoweverItWasSaved(t *testing.T) {
	want := []tree.Tree{sample(), awkwardTree()}
	lines := render(t, "json", treeio.Options{}, want...)
	first, second, _ := strings.Cut(lines, "\n")
	indent := func(text string) string {
		var out bytes.Buffer
		if err := json.Indent(&out, []byte(text), "", "  "); err != nil {
			t.Fatal(err)
		}
		return out.String()
	}
	for name, text := range map[string]string{
		"lines":          lines,
		"windows":        "\ufeff\r\n" + first + "\r\n\r\n" + second,
		"upper case":     strings.ReplaceAll(lines, `"and"`, `"AND"`),
		"indented":       indent(first) + "\n" + indent(second),
		"array":          "[" + first + "," + second + "]",
		"indented array": indent("[" + first + "," + second + "]"),
	} {
		if got, faults := read(text); faults != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: %d trees, %q", name, len(got), faults)
		}
	}
}

func TestBadInputIsRefusedByPlaceAndCause(t *testing.T) {
	const good = `{"goal":{"label":"a"}}` + "\n"
	deep := strings.Repeat("<node><label>a</label>", 300) + strings.Repeat("</node>", 300)
	for _, c := range []struct {
		text, want string
		trees      int
	}{
		{`{"goal":` + "\n" + good, "in: line 1: not valid JSON", 1},
		{good + `{"version":2,"goal":7}` + "\n" + good, "in: line 2: the tree is in version 2", 2},
		{good + `{"question":"?"}`, "line 2: the tree has no goal", 1},
		{`{"goal":{"label":3}}`, "goal.label cannot be a JSON number", 0},
		{`{"goal":{"children":[null]}}`, "null in place of a node", 0},
		{`{"goal":{"label":"a","gate":"xor"}}`, `node "a" has the gate "xor"`, 0},
		{`{"goal":{"children":[{},{}]}}`, `has the gate ""`, 0},
		{`{"goal":{"id":"x","children":[{"id":"x"}]}}`, `has the id "x"`, 0},
		{`{"goal":{"confidence":80}}`, "between 0 and 1", 0},
		{"{\n \"goal\": {\n  \"label\" \"a\"\n }\n}", "line 3: not valid JSON", 0},
		{"[" + good, "cut off", 1},
		{`{"goal":{"label":"a","childs":[{"label":"b"}]}}`, "1 of its labels are in no node", 0},
		{`{"goal":{"name":"a","children":[{"name":"b"}]}}`, `no node has a "label"`, 0},
		{"<adtree>\n<node>\n</adtree>", "in: line 3: not valid XML", 0},
		{"<adtree/>", "in: the file has no node", 0},
		{"<posts/>", "not an ADTool file", 0},
		{`<adtree><node refinement="xor"><label>a</label></node></adtree>`, `node "a" has the refinement "xor"`, 0},
		{`<adtree><node switchRole="maybe"/></adtree>`, `switchRole "maybe"`, 0},
		{"<adtree>" + deep + "</adtree>", "more than 200 levels deep", 0},
		{"<adtree><node/></adtree>\n<adtree><node/></adtree>", "line 2: more follows the document", 0},
	} {
		if trees, faults := read(c.text); len(trees) != c.trees || len(faults) != 1 || !strings.Contains(faults[0], c.want) {
			t.Errorf("%.60s: got %d trees and %q, want %q", c.text, len(trees), faults, c.want)
		}
	}
}

func TestADToolVersion2IsRead(t *testing.T) {
	trees, faults := read("<?xml version='1.0' encoding='ISO-8859-1'?><sandtree><node refinement='Sequential'><label>Caf\xe9</label><comment>ours</comment>" +
		"<node refinement='conjunctive'><label>a</label><parameter domainId='T' category='basic'>1.0</parameter><ranking rank='1'/></node><node><label>b</label></node></node>" +
		"<domain id='T'><class>lu.uni.adtool.domains.sandpredefined.MinTime</class><tool>ADTool2</tool></domain></sandtree>")
	if faults != nil {
		t.Fatal(faults)
	}
	goal := trees[0].Goal
	if goal.Label != "Café" || !goal.Ordered || goal.Note != "ours" || goal.Children[0].Gate != "" || goal.Children[0].Values[0].Value != "1.0" {
		t.Errorf("got %+v", goal)
	}
	text := render(t, "adtool", treeio.Options{}, trees...)
	if again, _ := read(text); !reflect.DeepEqual(again, trees) || !strings.Contains(text, "<sandtree>") {
		t.Errorf("wrote %s", text)
	}
}

func TestEveryADToolSampleSurvivesARoundTrip(t *testing.T) {
	paths, err := filepath.Glob(outside(t, "adtool/*.xml"))
	if err != nil || len(paths) == 0 {
		t.Fatal("no samples", err)
	}
	for _, path := range paths {
		original, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		trees, faults := read(string(original))
		stored, _ := read(render(t, "json", treeio.Options{}, trees...))
		written := render(t, "adtool", treeio.Options{}, stored...)
		if again, _ := read(written); faults != nil || !reflect.DeepEqual(again, trees) {
			t.Errorf("%s changed: %q", path, faults)
		}
		for _, markup := range []string{"<node", `switchRole="yes"`, "<parameter", "<domain"} {
			if got, want := strings.Count(written, markup), strings.Count(string(original), markup); got != want {
				t.Errorf("%s: %d of %s, want %d", path, got, markup, want)
			}
		}
		run(t, written, "xmllint", "--nonet", "--noout", "--schema", outside(t, "schemas/adtree.xsd"), "-")
	}
}

func TestADToolOutputFitsXmllint(t *testing.T) {
	text := render(t, "adtool", treeio.Options{}, awkwardTree(), sample())
	canonical, _ := run(t, text, "xmllint", "--nonet", "--c14n", "-")
	trees, faults := read(canonical)
	if faults != nil {
		t.Fatal(faults)
	}
	var labels []string
	for n := range trees[0].Walk() {
		labels = append(labels, n.Label)
	}
	requireLabels(t, labels)

	// Only version 1 has a schema, and it knows no comments.
	mined := sample()
	mined.Goal.Label = "Call eval(a, b)"
	text = regexp.MustCompile(`(?s)<comment>.*?</comment>`).ReplaceAllString(render(t, "adtool", treeio.Options{}, mined, bushy(9)), "")
	run(t, text, "xmllint", "--nonet", "--noout", "--schema", outside(t, "schemas/adtree.xsd"), "-")
}

func FuzzWhatIsReadCanBeWritten(f *testing.F) {
	f.Add(render(f, "json", treeio.Options{}, sample()))
	f.Add(render(f, "adtool", treeio.Options{}, sample(), bushy(3)))
	f.Add(`[{"goal":{"evidence":[{"sentence":{"text":"é"},"span":{"start":1,"end":9}}]}}]`)
	f.Fuzz(func(t *testing.T, text string) {
		trees, _ := read(text)
		for _, name := range treeio.Names() {
			written := render(t, name, treeio.Options{Evidence: true, Paths: true, Width: 40}, trees...)
			if name == "json" && trees != nil {
				if again, faults := read(written); len(again) != len(trees) {
					t.Errorf("cannot read %s: %q", written, faults)
				}
			}
		}
	})
}
