package thread

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// FromHTML turns HTML into plain text, one block to a line. Code blocks and
// long inline code become [CODE], and addresses [LINK]; a link keeps its words.
// It builds no tree, so any depth of nesting takes time in step with its length.
func FromHTML(source string) string {
	var out strings.Builder
	for tokens := html.NewTokenizer(strings.NewReader(source)); ; {
		kind := tokens.Next()
		switch kind {
		case html.ErrorToken:
			return FromText(out.String())
		case html.TextToken:
			out.WriteString(strings.ReplaceAll(string(tokens.Text()), "\n", " "))
		case html.StartTagToken, html.EndTagToken, html.SelfClosingTagToken:
			name, _ := tokens.TagName()
			if tag := atom.Lookup(name); kind == html.StartTagToken {
				out.WriteString(opening(tokens, tag))
			} else {
				out.WriteString(separator(tag))
			}
		}
	}
}

// opening returns the text for a start tag, and consumes the content of an
// element that is not prose.
func opening(tokens *html.Tokenizer, tag atom.Atom) string {
	switch tag {
	case atom.Pre:
		content(tokens, tag)
		return "\n" + codeMark + "\n"
	case atom.Code:
		return inlineCode(content(tokens, tag))
	case atom.Script, atom.Style, atom.Title, atom.Template, atom.Noscript, atom.Svg, atom.Iframe, atom.Select:
		content(tokens, tag)
	}
	return separator(tag)
}

// content returns the text up to the end of the element just opened.
func content(tokens *html.Tokenizer, tag atom.Atom) string {
	var text strings.Builder
	for depth := 1; depth > 0; {
		switch kind := tokens.Next(); kind {
		case html.ErrorToken:
			depth = 0
		case html.TextToken:
			text.Write(tokens.Text())
		case html.StartTagToken, html.EndTagToken:
			if name, _ := tokens.TagName(); atom.Lookup(name) != tag {
				continue
			}
			if kind == html.StartTagToken {
				depth++
			} else {
				depth--
			}
		}
	}
	return text.String()
}

// separator returns what a tag puts between the words on its two sides.
func separator(tag atom.Atom) string {
	switch tag {
	case atom.P, atom.Div, atom.Br, atom.Hr, atom.Blockquote, atom.Li, atom.Ul, atom.Ol, atom.Dl, atom.Dt, atom.Dd,
		atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6, atom.Table, atom.Tr, atom.Caption, atom.Details, atom.Summary,
		atom.Section, atom.Article, atom.Main, atom.Header, atom.Footer, atom.Nav, atom.Aside, atom.Figure, atom.Figcaption:
		return "\n"
	case atom.Td, atom.Th:
		return " "
	}
	return ""
}
