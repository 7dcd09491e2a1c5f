package main

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"
)

const top = "../.."

// outline returns a page's links, and the anchors that GitHub gives its headings.
func outline(t *testing.T, page string) (links, anchors []string) {
	source, err := os.ReadFile(page)
	if err != nil {
		t.Fatal(err)
	}
	punctuation, uses := regexp.MustCompile(`[^\pL\pN _-]`), map[string]int{}
	_ = ast.Walk(goldmark.DefaultParser().Parse(text.NewReader(source)), func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		switch node := node.(type) {
		case *ast.Link:
			links = append(links, string(node.Destination))
		case *ast.Image:
			links = append(links, string(node.Destination))
		case *ast.Heading:
			name := strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(string(node.Lines().Value(source))), ""), " ", "-")
			anchors = append(anchors, strings.TrimSuffix(fmt.Sprint(name, "-", uses[name]), "-0"))
			uses[name]++
		}
		return ast.WalkContinue, nil
	})
	return links, anchors
}

func TestLinksResolve(t *testing.T) {
	followed := 0
	for _, pattern := range []string{"*.md", "docs/*.md", "data/*.md", "data/*/*.md"} {
		pages, _ := filepath.Glob(filepath.Join(top, pattern))
		for _, page := range pages {
			links, _ := outline(t, page)
			for _, link := range links {
				u, err := url.Parse(link)
				if err != nil {
					t.Fatalf("%s: %v", page, err)
				} else if u.IsAbs() {
					continue
				}
				target := page
				if followed++; u.Path != "" {
					target = filepath.Join(filepath.Dir(page), u.Path)
				}
				if _, err := os.Stat(target); err != nil {
					t.Errorf("%s: %s leads to no file", page, link)
				} else if u.Fragment != "" {
					if _, anchors := outline(t, target); !slices.Contains(anchors, u.Fragment) {
						t.Errorf("%s: %s leads to no heading", page, link)
					}
				}
			}
		}
	}
	if followed == 0 {
		t.Error("no link was found")
	}
}

func TestThePapersTablesNameCodeThatExists(t *testing.T) {
	page, err := os.ReadFile(filepath.Join(top, "docs/measurements.md"))
	cells := regexp.MustCompile("(?m)^\\|[^|]*\\| `([^|]*)` \\|").FindAllSubmatch(page, -1)
	if len(cells) == 0 {
		t.Fatalf("no table was found (%v)", err)
	}
	for _, cell := range cells {
		for name := range strings.SplitSeq(string(cell[1]), "`, `") {
			if _, err := os.Stat(filepath.Join(top, "internal", name)); err != nil {
				t.Error(err)
			}
		}
	}
}
