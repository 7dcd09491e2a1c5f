package source

import (
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// Bounds on a page's outline, well above those of a long discussion.
const (
	maxNesting = 256
	maxNodes   = 300_000
)

// outline nests a page's elements as its tags say, or returns nil past the
// bounds. html.Parse would mend the page as a browser does, by copying unclosed
// elements, which lets a megabyte of markup grow into gigabytes.
func outline(source string) *html.Node {
	open := []*html.Node{{Type: html.DocumentNode}}
	tokens := html.NewTokenizer(strings.NewReader(source))
	for nodes := 0; tokens.Next() != html.ErrorToken; nodes++ {
		if nodes > maxNodes || len(open) > maxNesting {
			return nil
		}
		switch token := tokens.Token(); token.Type {
		case html.TextToken:
			open[len(open)-1].AppendChild(&html.Node{Type: html.TextNode, Data: token.Data})
		case html.StartTagToken, html.SelfClosingTagToken:
			if open[len(open)-1].DataAtom == token.DataAtom && slices.Contains(endedByTheNext, token.DataAtom) {
				open = open[:len(open)-1]
			}
			node := &html.Node{Type: html.ElementNode, DataAtom: token.DataAtom, Data: token.Data, Attr: token.Attr}
			open[len(open)-1].AppendChild(node)
			if token.Type == html.StartTagToken && !slices.Contains(void, token.DataAtom) {
				open = append(open, node)
			}
		case html.EndTagToken:
			for depth, node := range slices.Backward(open) {
				if node.Data == token.Data {
					open = open[:depth]
					break
				}
			}
		}
	}
	return open[0]
}

var (
	void = []atom.Atom{
		atom.Area, atom.Base, atom.Br, atom.Col, atom.Embed, atom.Hr, atom.Img, atom.Input, atom.Link, atom.Meta,
		atom.Source, atom.Track, atom.Wbr,
	}
	endedByTheNext = []atom.Atom{atom.P, atom.Li, atom.Td, atom.Th, atom.Option}
)

// render writes an outline back as markup, without its attributes.
func render(out *strings.Builder, node *html.Node) {
	if node.Type == html.TextNode {
		out.WriteString(html.EscapeString(node.Data))
		return
	}
	tag := func(opening string) {
		if node.Type == html.ElementNode {
			out.WriteString(opening + node.Data + ">")
		}
	}
	tag("<")
	for child := range node.ChildNodes() {
		render(out, child)
	}
	tag("</")
}
