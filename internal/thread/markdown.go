package thread

import (
	"regexp"
	"strings"
	"sync"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// markdown parses GitHub's dialect without HTML blocks: in a security report,
// a line that opens with <script> is a payload, and prose follows it. Tables
// stay as typed, as in the training data.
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
		goldmark.WithExtensions(extension.Strikethrough),
	).Parser()
})

var (
	// Issue templates leave their instructions behind in comments.
	comment = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?ms)^<!--.*?-->`) })
	fence   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("(?ms)^ *```[^`\n]*$.*?^ *```") })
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
	if tooDense(source) {
		return FromText(fence().ReplaceAllLiteralString(source, codeMark))
	}
	data := []byte(source)
	var out strings.Builder
	_ = ast.Walk(markdown().Parse(text.NewReader(data)), func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if node.Type() == ast.TypeBlock {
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

// The parser's memory grows with the number of marks and lines, and its time
// with their product with the length of their paragraph.
const (
	maxMarks = 200_000
	maxWork  = 1 << 27
)

// tooDense reports whether parsing could take more than a moment. Text like
// that is a long log or an attack, and loses little by keeping its marks.
func tooDense(source string) bool {
	var marks, work, inParagraph, length, inLine int64
	for line := range strings.Lines(source) {
		n := int64(0)
		for i := range len(line) {
			if strings.IndexByte("[]*_~`<>-+.)\n", line[i]) >= 0 {
				n++
			}
		}
		marks, inLine = marks+n, max(inLine, n)
		inParagraph, length = inParagraph+n, length+int64(len(line))
		// Each line is matched against every open list and quotation.
		if work += 8 * inLine; marks > maxMarks || work+inParagraph*length > maxWork {
			return true
		}
		if strings.Trim(line, " \t\r\n") == "" {
			work, inParagraph, length = work+inParagraph*length, 0, 0
		}
	}
	return false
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
