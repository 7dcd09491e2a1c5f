package thread

import (
	"regexp"
	"strings"
	"sync"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	table "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// markdown parses GitHub's dialect without HTML blocks: in a security report,
// a line that opens with <script> is a payload, and prose follows it.
var markdown = sync.OnceValue(func() parser.Parser {
	var blocks []util.PrioritizedValue
	for _, block := range parser.DefaultBlockParsers() {
		if block.Value != parser.NewHTMLBlockParser() {
			blocks = append(blocks, block)
		}
	}
	return goldmark.New(
		goldmark.WithParser(parser.NewParser(
			parser.WithBlockParsers(blocks...),
			parser.WithInlineParsers(parser.DefaultInlineParsers()...),
			parser.WithParagraphTransformers(parser.DefaultParagraphTransformers()...),
		)),
		goldmark.WithExtensions(extension.Table, extension.Strikethrough),
	).Parser()
})

var (
	// Issue templates leave their instructions behind in comments.
	comment = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?ms)^<!--.*?-->`) })
	// Tags that people use to lay out a post. Any other is taken to be quoted.
	layoutTag = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)^(?:` +
			`</?(a|b|i|em|strong|kbd|sub|sup|code|pre|p|br|hr|ul|ol|li|details|summary|table|t[rdh]|thead|tbody|blockquote) ?/?>|` +
			`<(?:a|img)(?: (?:(?:href|src)=["']?https?://[^\s>]+|(?:alt|title|width|height)=(?:"[^"]*"|[^\s>]+)))+ ?/?>|` +
			`<!--)`)
	})
)

// FromMarkdown is [FromHTML] for Markdown. As on GitHub, a line break within a
// paragraph stays. So does HTML that is not there for layout, such as a payload.
func FromMarkdown(source string) string {
	if strings.Contains(source, "<!--") {
		source = comment().ReplaceAllLiteralString(source, "")
	}
	data := []byte(source)
	var out strings.Builder
	_ = ast.Walk(markdown().Parse(text.NewReader(data)), func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if node.Kind() == table.KindTableCell {
			out.WriteByte(' ')
		} else if node.Type() == ast.TypeBlock {
			out.WriteByte('\n')
		}
		if words, leaf := leafText(node, data, entering); leaf {
			out.WriteString(words)
			return ast.WalkSkipChildren, nil
		}
		return ast.WalkContinue, nil
	})
	return FromText(out.String())
}

// leafText returns all the text of a node that needs no further descent.
func leafText(node ast.Node, source []byte, entering bool) (string, bool) {
	if !entering {
		return "", false
	}
	switch node := node.(type) {
	case *ast.Text:
		words := html.UnescapeString(string(util.UnescapePunctuations(node.Value(source))))
		if node.SoftLineBreak() || node.HardLineBreak() {
			words += "\n"
		}
		return words, true
	case *ast.CodeBlock, *ast.FencedCodeBlock:
		return codeMark, true
	case *ast.CodeSpan:
		var code []byte
		for child := node.FirstChild(); child != nil; child = child.NextSibling() {
			if piece, ok := child.(*ast.Text); ok {
				code = append(code, piece.Value(source)...)
			}
		}
		return inlineCode(string(code)), true
	case *ast.AutoLink:
		return string(node.Label(source)), true
	case *ast.RawHTML:
		tag := string(node.Segments.Value(source))
		if layout := layoutTag().FindStringSubmatch(tag); layout != nil {
			return separator(atom.Lookup([]byte(strings.ToLower(layout[1])))), true
		}
		return tag, true
	case *ast.Image:
		return "", true
	}
	return "", false
}
