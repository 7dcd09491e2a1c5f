package treeio_test

import (
	"encoding/json"
	"encoding/xml"
	"fmt"
	"html"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"synat/internal/tree"
	"synat/internal/treeio"
)

// An svgGroup is a g element.
type svgGroup struct {
	Node string `xml:"data-node,attr"`
	Rect *struct {
		X      float64 `xml:"x,attr"`
		Y      float64 `xml:"y,attr"`
		Width  float64 `xml:"width,attr"`
		Height float64 `xml:"height,attr"`
	} `xml:"rect"`
	Groups []svgGroup `xml:"g"`
}

func (g svgGroup) flatten() []svgGroup {
	all := []svgGroup{g}
	for _, inner := range g.Groups {
		all = append(all, inner.flatten()...)
	}
	return all
}

func TestGraphvizShowsEveryLabel(t *testing.T) {
	credited := sample()
	for i := range 300 { // more credits than one Graphviz string holds
		e := credited.Goal.Evidence[0]
		e.URL += fmt.Sprint(i)
		credited.Goal.Evidence = append(credited.Goal.Evidence, e)
	}
	out, complaints := run(t, render(t, "dot", treeio.Options{}, awkwardTree(), credited), "dot", "-Tjson")
	var graph struct {
		Objects []struct {
			Drawn []struct{ Text string } `json:"_ldraw_"`
		}
		Edges []struct{}
	}
	if err := json.Unmarshal([]byte(out), &graph); err != nil || complaints != "" {
		t.Fatal(err, complaints)
	}
	var labels []string
	for _, object := range graph.Objects {
		labels = append(labels, "")
		for _, piece := range object.Drawn {
			labels[len(labels)-1] += piece.Text
		}
	}
	requireLabels(t, labels)
	if want := len(awkward) + 1 + 7; len(graph.Edges) != want {
		t.Errorf("%d edges, want %d", len(graph.Edges), want)
	}
}

func TestSVGBoxesNeverOverlap(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		drawn := drawTree(t)
		var picture struct {
			Width  float64    `xml:"width,attr"`
			Height float64    `xml:"height,attr"`
			Groups []svgGroup `xml:"g"`
		}
		if err := xml.Unmarshal([]byte(treeio.Diagram(&drawn)), &picture); err != nil {
			t.Fatal(err)
		}
		boxes := slices.DeleteFunc(picture.Groups[0].flatten(), func(g svgGroup) bool { return g.Rect == nil })
		for n := range drawn.Walk() {
			if !slices.ContainsFunc(boxes, func(g svgGroup) bool { return g.Node == n.ID }) {
				t.Fatalf("node %s is not drawn", n.ID)
			}
		}
		for i, box := range boxes {
			a := box.Rect
			if a.X < 0 || a.Y < 0 || a.X+a.Width > picture.Width || a.Y+a.Height > picture.Height {
				t.Fatalf("%+v is outside the picture", *a)
			}
			for _, other := range boxes[:i] {
				if b := other.Rect; a.X < b.X+b.Width && b.X < a.X+a.Width && a.Y < b.Y+b.Height && b.Y < a.Y+a.Height {
					t.Fatalf("%+v overlaps %+v", *a, *b)
				}
			}
		}
	})
}

func TestSVGRendersWithAnyNumberOfTrees(t *testing.T) {
	for _, trees := range [][]tree.Tree{nil, {sample(), awkwardTree()}} {
		picture := render(t, "svg", treeio.Options{}, trees...)
		if regexp.MustCompile(`<style|<[^>]* (style|id)="`).MatchString(picture) || strings.Count(picture, "data-tree=") != len(trees) {
			t.Errorf("%d trees: the picture lacks one, or has a style or id that a page would not want", len(trees))
		}
		if png, complaints := run(t, picture, "rsvg-convert", "--zoom=0.2"); !strings.HasPrefix(png, "\x89PNG") || complaints != "" {
			t.Error(complaints)
		}
	}
}

// browse opens a page in Chromium, and decodes what an async function body returns there.
func browse(t *testing.T, page, script string, result any) {
	t.Helper()
	folder := t.TempDir()
	page += `<script>(async () => {` + script + `})().catch(String).then(r => document.body.textContent = "RESULT" + JSON.stringify(r))</script>`
	if err := os.WriteFile(filepath.Join(folder, "page.html"), []byte(page), 0o600); err != nil {
		t.Fatal(err)
	}
	dom, _ := run(t, "", "chromium", "--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND",
		"--user-data-dir="+folder, "--virtual-time-budget=20000", "--dump-dom", "file://"+filepath.Join(folder, "page.html"))
	_, text, _ := strings.Cut(dom, "<body>RESULT")
	text, _, _ = strings.Cut(text, "</body>")
	if err := json.Unmarshal([]byte(html.UnescapeString(text)), result); err != nil {
		t.Fatalf("%v: %.500s", err, text)
	}
}

func TestTheReportRunsNothingAndItsLabelsFit(t *testing.T) {
	// Without its policy the page has only its escaping to rely on, and this test's script can run.
	page := render(t, "html", treeio.Options{}, awkwardTree(), sample())
	open := regexp.MustCompile(`<meta http-equiv="Content-Security-Policy" content="default-src 'none';.*>`).ReplaceAllString(page, "")
	var got struct {
		Title                  string
		Labels, Spilled, Links []string
		Active, Contents       int
	}
	browse(t, open, `const all = s => [...document.querySelectorAll(s)], width = e => e.getBBox().width;
		return {title: document.title, labels: all(".label").map(e => e.textContent), links: all("a").map(a => a.getAttribute("href")),
			spilled: all(".label").filter(e => width(e) > width(e.previousSibling)).map(e => e.textContent),
			active: all("script, img").length - 1, contents: all("nav a").length}`, &got)
	requireLabels(t, got.Labels)
	if open == page || got.Title != "Attack trees" || got.Active != 0 || len(got.Spilled) != 0 || got.Contents != 2 {
		t.Errorf("got %+v", got)
	}
	for _, link := range got.Links {
		if !strings.HasPrefix(link, "https://") && !strings.HasPrefix(link, "#tree-") {
			t.Errorf("link to %q", link)
		}
	}
}

func charts(markdown string) (found []string) {
	for _, match := range regexp.MustCompile("(?s)```mermaid\n(.*?)```").FindAllStringSubmatch(markdown, -1) {
		found = append(found, match[1])
	}
	return found
}

// https://github.com/mermaid-js/mermaid/issues/5042: too many edges showed as a syntax error.
func TestMermaidSplitsAtItsLimits(t *testing.T) {
	wordy := bushy(200)
	for n := range wordy.Walk() {
		n.Label += strings.Repeat("<", 600)
	}
	for nodes, big := range map[int]tree.Tree{600: bushy(600), 200: wordy} {
		warnings, steps := 0, map[string]bool{}
		for _, chart := range charts(render(t, "mermaid", treeio.Options{Warn: func(string) { warnings++ }}, big)) {
			if edges := strings.Count(chart, " --- "); len(chart) > 50_000 || edges > 500 {
				t.Errorf("a chart has %d characters and %d edges", len(chart), edges)
			}
			for _, step := range regexp.MustCompile(`Step \d+`).FindAllString(chart, -1) {
				steps[step] = true
			}
		}
		if len(steps) != nodes || warnings != 1 {
			t.Errorf("%d of %d nodes, and %d warnings", len(steps), nodes, warnings)
		}
	}
}

func TestMermaidShowsEveryLabel(t *testing.T) {
	library := os.Getenv("SYNAT_MERMAID")
	if library == "" {
		t.Skip("SYNAT_MERMAID does not name a mermaid.min.js")
	}
	sources, err := json.Marshal(slices.Concat(
		[]string{render(t, "mermaid", treeio.Options{}, awkwardTree(), sample()), render(t, "mermaid", treeio.Options{})},
		charts(render(t, "mermaid", treeio.Options{}, bushy(600)))))
	if err != nil {
		t.Fatal(err)
	}
	var labels []string
	browse(t, `<!DOCTYPE html><meta charset="utf-8"><body><script src="file://`+library+`"></script>`, `const charts = `+string(sources)+`;
		mermaid.initialize({startOnLoad: false});
		for (const chart of charts) await mermaid.parse(chart);
		document.body.innerHTML = (await mermaid.render("chart", charts[0])).svg;
		return [...document.querySelectorAll(".node")].map(e => e.textContent)`, &labels)
	requireLabels(t, labels)
}
