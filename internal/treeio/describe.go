package treeio

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/rivo/uniseg"

	"synat/internal/label"
	"synat/internal/safe"
	"synat/internal/tree"
)

// What the formats say of a tree, worded once. All of it is safe.Line text,
// which each format still has to escape in its own way.

// The names of nodes that have no label.
const (
	allOf     = "All of these steps"
	anyOf     = "Any of these ways"
	unnamed   = "No label"
	noTrees   = "No attack tree"
	separator = " · "
)

func nameOf(n *tree.Node) string {
	switch {
	case !n.IsGroup():
		return cmp.Or(safe.Line(n.Label), unnamed)
	case n.Gate == tree.And:
		return allOf
	}
	return anyOf
}

// gateOf names a node's gate, or returns "" where there is no choice to show.
func gateOf(n *tree.Node) string {
	switch {
	case len(n.Children) < 2 && !n.IsGroup():
		return ""
	case n.Gate != tree.And:
		return "OR"
	case n.Ordered:
		return "SAND"
	}
	return "AND"
}

// A role is what a node is to its tree.
type role string

const (
	goal          role = "goal"
	method        role = "method"
	mitigation    role = "mitigation"
	counterAttack role = "counter-attack"
)

func roleOf(at tree.Place) role {
	switch {
	case at.Defence:
		return mitigation
	case at.Parent == nil:
		return goal
	case at.Counters:
		return counterAttack
	}
	return method
}

// doubtsOf lists which of "node", "link" and "gate" are doubtful.
func doubtsOf(n *tree.Node) (doubts []string) {
	for i, belief := range []label.Belief{n.Belief, n.Link, n.GateBelief} {
		if belief.Doubtful {
			doubts = append(doubts, []string{"node", "link", "gate"}[i])
		}
	}
	return doubts
}

// doubtNote is such as "doubtful" or "doubtful node and link", or "".
func doubtNote(n *tree.Node) string {
	doubts := doubtsOf(n)
	switch {
	case len(doubts) == 0:
		return ""
	case len(doubts) == 1 && n.Doubtful:
		return "doubtful"
	case len(doubts) == 3:
		return "doubtful node, link and gate"
	}
	return "doubtful " + strings.Join(doubts, " and ")
}

// percent returns "" for a belief that was never estimated.
func percent(b label.Belief) string {
	if b.Confidence == 0 {
		return ""
	}
	return fmt.Sprintf("%.0f%%", math.Floor(100*b.Confidence+1e-9))
}

func marked(text string, b label.Belief) string {
	if b.Doubtful && text != "" {
		return text + " (doubtful)"
	}
	return text
}

// A line is a remark on a tree, and the address that it leads to, if any.
type line struct{ text, url string }

// summaryOf returns a tree's class, its standing in a knowledge base and its links.
func summaryOf(t *tree.Tree) []line {
	cwe := t.CWE
	var links []line
	for _, link := range t.Links {
		if link.ID == t.CWE {
			cwe = link.ID + " " + link.Name
			continue
		}
		if 0 < link.Score && link.Score < 0.005 && !link.Named {
			continue // its score would read 0.00
		}
		text := link.ID + " " + link.Name
		if link.Named {
			text += " (named in the thread)"
		} else if link.Score != 0 {
			text += fmt.Sprintf(" (score %.2f)", link.Score)
		}
		links = append(links, line{safe.Line(text), catalogURL(link.ID)})
	}
	stride := strings.ReplaceAll(string(t.Stride), "-", " ")
	facts := t.Facts
	if facts.DaysEarly == 1 {
		facts.Novelty += " by 1 day"
	} else if facts.DaysEarly > 1 {
		facts.Novelty += fmt.Sprintf(" by %d days", facts.DaysEarly)
	}
	readability := ""
	if facts.Readability != 0 {
		readability = fmt.Sprintf("readability %.2f", facts.Readability)
	}
	lines := append([]line{
		{list(marked(cwe, t.CWEBelief), marked(stride, t.StrideBelief)), catalogURL(t.CWE)},
		{text: list(facts.Status, facts.Novelty, readability)},
	}, links...)
	return slices.DeleteFunc(lines, func(l line) bool { return l.text == "" })
}

// list joins the items that are not empty.
func list(items ...string) string {
	return safe.Line(strings.Join(slices.DeleteFunc(items, func(item string) bool { return item == "" }), separator))
}

var catalogID = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(?:(CWE|CAPEC)-([0-9]+)|CVE-[0-9]{4}-[0-9]{4,})$`) })

// catalogURL returns the public page of a CWE, CAPEC or CVE id, and else "".
func catalogURL(id string) string {
	switch match := catalogID().FindStringSubmatch(id); {
	case match == nil:
		return ""
	case match[1] == "":
		return "https://www.cve.org/CVERecord?id=" + id
	default:
		return "https://" + strings.ToLower(match[1]) + ".mitre.org/data/definitions/" + match[2] + ".html"
	}
}

// creditOf says where evidence is from, who wrote it and under which licence.
func creditOf(e tree.Evidence) line {
	url, author := safe.URL(e.URL), e.Author
	if profile := safe.URL(e.AuthorURL); profile != "" {
		author += " (" + profile + ")"
	}
	if author != "" {
		author = "by " + author
	}
	return line{list(cmp.Or(url, strings.TrimSpace(e.Source+" "+e.Thread)), author, e.Licence, e.Created), url}
}

// creditsOf returns each distinct credit in a tree.
func creditsOf(t *tree.Tree) (credits []line) {
	seen := map[tree.Evidence]bool{}
	for n := range t.Walk() {
		for _, e := range n.Evidence {
			post := tree.Evidence{Thread: e.Thread, Source: e.Source, URL: e.URL, Created: e.Created, Credit: e.Credit}
			if seen[post] {
				continue
			}
			seen[post] = true
			if credit := creditOf(post); credit.text != "" {
				credits = append(credits, credit)
			}
		}
	}
	return credits
}

// captionOf returns what a diagram says beside a tree: its title, summary and credits.
func captionOf(t *tree.Tree) []string {
	var caption []string
	for _, l := range slices.Concat([]line{{text: safe.Line(t.Title)}}, summaryOf(t), creditsOf(t)) {
		if l.text != "" {
			caption = append(caption, l.text)
		}
	}
	return caption
}

// remarksOn returns a node's note, beliefs and evidence, for formats that have only a comment to hold them.
func remarksOn(n *tree.Node) (remarks []string) {
	if n.Note != "" {
		remarks = append(remarks, safe.Text(n.Note))
	}
	beliefs := []string{}
	for i, belief := range []label.Belief{n.Belief, n.Link, n.GateBelief} {
		if belief.Confidence != 0 {
			beliefs = append(beliefs, []string{"confidence ", "link ", "gate "}[i]+percent(belief))
		}
	}
	if text := list(append(beliefs, doubtNote(n))...); text != "" {
		remarks = append(remarks, text)
	}
	for _, e := range n.Evidence {
		if text := list(quote(e), creditOf(e).text); text != "" {
			remarks = append(remarks, text)
		}
	}
	return remarks
}

func quote(e tree.Evidence) string {
	if e.Sentence.Text == "" {
		return ""
	}
	return "“" + safe.Line(e.Sentence.Text) + "”"
}

// SplitQuote cuts a sentence around the words that its node came from.
func SplitQuote(e tree.Evidence) (before, span, after string) {
	text, start, end := e.Sentence.Text, e.Span.Start-e.Sentence.Start, e.Span.End-e.Sentence.Start
	if start < 0 || end < start || end > len(text) || text[start:end] != e.Span.Text {
		start, end = len(text), len(text)
	}
	clean := func(s string) string { return blanks.Replace(safe.Text(s)) }
	return clean(text[:start]), clean(text[start:end]), clean(text[end:])
}

var blanks = strings.NewReplacer("\n", " ", "\t", " ")

// maxLabel is the most characters of a label or caption line that a diagram shows.
const maxLabel = 500

func clip(text string) string {
	if runes := []rune(text); len(runes) > maxLabel {
		return string(runes[:maxLabel-1]) + "…"
	}
	return text
}

// wrap breaks text into lines no wider than the limit, inside a word only if
// that is wider still.
func wrap(text string, limit float64, width func(string) float64) []string {
	lines := []string{""}
	for word := range strings.FieldsSeq(text) {
		last := &lines[len(lines)-1]
		if joined := strings.TrimPrefix(*last+" "+word, " "); width(joined) <= limit {
			*last = joined
			continue
		}
		if *last != "" {
			lines = append(lines, "")
		}
		for rest, state := word, -1; rest != ""; {
			var character string
			character, rest, _, state = uniseg.FirstGraphemeClusterInString(rest, state)
			if last = &lines[len(lines)-1]; *last != "" && width(*last+character) > limit {
				// Code and addresses read best when broken after punctuation.
				cut := strings.LastIndexAny(*last, "/._-?&=:") + 1
				if cut <= len(*last)/2 {
					cut = len(*last)
				}
				lines = append(lines[:len(lines)-1], (*last)[:cut], (*last)[cut:])
			}
			lines[len(lines)-1] += character
		}
	}
	return lines
}

func columns(text string) float64 { return float64(uniseg.StringWidth(text)) }

// A paint is the fill, outline and text colour of one role in a diagram.
type paint struct{ fill, stroke, text string }

const (
	inkColour   = "#1f2933"
	mutedColour = "#5f6b7a"
	edgeColour  = "#7b8794"
	doubtColour = "#b45309"
)

func paintOf(r role) paint {
	switch r {
	case goal:
		return paint{"#9b1c2e", "#9b1c2e", "#ffffff"}
	case mitigation:
		return paint{"#e9f7ef", "#2f855a", "#17452f"}
	case method, counterAttack:
	}
	return paint{"#fdf3f3", "#c9747d", inkColour}
}

// maxPaths is how many attack paths a report lists.
const maxPaths = 20

func namesOf(nodes []*tree.Node) []string {
	var names []string
	seen := map[string]bool{}
	for _, n := range nodes {
		if name := nameOf(n); !seen[name] {
			seen[name] = true
			names = append(names, name)
		}
	}
	return names
}
