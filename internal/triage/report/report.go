// Package report writes a triage's plan for people and for programs. Whatever
// a scanner's report held stays text in every format.
package report

import (
	"bufio"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"synat/internal/safe"
	"synat/internal/triage"
)

// A Format is one way to write a plan.
type Format struct {
	Name       string
	Extensions []string
	MediaType  string
	// RowsOnly is set if the format has no place for the summary and the notes.
	RowsOnly bool
	write    func(*bufio.Writer, view) error
}

// Formats lists every format.
func Formats() []Format {
	return []Format{
		{"text", []string{".txt"}, "text/plain; charset=utf-8", false, writeText},
		{"json", []string{".jsonl", ".json"}, "application/jsonl", true, writeJSON},
		{"csv", []string{".csv"}, "text/csv; charset=utf-8", true, writeCSV},
		{"markdown", []string{".md"}, "text/markdown; charset=utf-8", false, writeMarkdown},
		{"html", []string{".html"}, "text/html; charset=utf-8", false, writeHTML},
	}
}

// A view is the part of a plan that is written.
type view struct {
	*triage.Plan
	Shown []*triage.Fix
}

// Write writes a plan's first top fixes, or all if top is 0, and what is set aside.
func (f Format) Write(w io.Writer, plan *triage.Plan, top int) error {
	v := view{plan, plan.Fixes}
	if top > 0 {
		v.Shown = plan.Fixes[:min(top, len(plan.Fixes))]
	}
	out := bufio.NewWriterSize(w, 64<<10) // it keeps its first error for Flush
	if err := f.write(out, v); err != nil {
		return err
	}
	return out.Flush()
}

// Summary words a plan's totals, which match its rows.
func Summary(p *triage.Plan, top int) string {
	plural := func(n int, one, many string) string {
		if n == 1 {
			return "1 " + one
		}
		return strconv.Itoa(n) + " " + many
	}
	text := fmt.Sprintf("%s for %s", plural(len(p.Fixes), "fix", "fixes"), plural(triage.Count(p.Fixes), "finding", "findings"))
	if len(p.Fixes) == 0 && len(p.Unread) == 0 {
		text = "No findings to fix"
	}
	if urgent := len(slices.DeleteFunc(slices.Clone(p.Fixes), func(f *triage.Fix) bool { return !f.KnownExploited })); urgent > 0 {
		text += "; " + plural(urgent, "fix is", "fixes are") + " for known exploited flaws"
	}
	if len(p.SetAside) > 0 {
		text += "; " + plural(triage.Count(p.SetAside), "finding", "findings") + " set aside"
	}
	if text += ". The reports hold " + plural(p.Entries, "entry", "entries") + "."; 0 < top && top < len(p.Fixes) {
		text += " Only the top " + plural(top, "is", "are") + " shown."
	}
	if len(p.Unread) > 0 {
		text = "INCOMPLETE: " + plural(len(p.Unread), "report or entry", "reports or entries") + " could not be read. In the rest: " + text
	}
	return text
}

func (v view) Summary() string { return Summary(v.Plan, len(v.Shown)) }

func writeJSON(out *bufio.Writer, v view) error {
	for _, fix := range slices.Concat(v.Shown, v.SetAside) {
		line, err := json.Marshal(fix)
		if err != nil {
			return err
		}
		out.Write(append(safe.JSON(line), '\n'))
	}
	return nil
}

func writeCSV(out *bufio.Writer, v view) error {
	w := csv.NewWriter(out)
	rows := [][]string{{
		"rank", "action", "ecosystem", "package", "installed", "upgrade", "closes", "aliases", "known_exploited", "severity",
		"cvss", "epss", "forecast", "deadline", "why", "places", "attack", "related_trees", "mitigations", "set_aside",
	}}
	for _, fix := range slices.Concat(v.Shown, v.SetAside) {
		var aliases, related, mitigations []string
		var cvss, epss *float64
		for _, f := range fix.Findings {
			if aliases, epss = append(aliases, f.Aliases...), higher(epss, f.EPSS); len(f.Scores) > 0 {
				cvss = higher(cvss, &f.Scores[0].Score)
			}
		}
		for _, t := range fix.Related {
			related = append(related, t.ID)
		}
		for _, m := range fix.Mitigations {
			mitigations = append(mitigations, m.Text+" ("+m.Source+")")
		}
		deadline, attack := "", ""
		if fix.Deadline != nil {
			deadline = fix.Deadline.String()
		}
		if fix.Tree != nil {
			attack = outline(fix.Tree.Goal)
		}
		row := []string{
			strconv.Itoa(fix.Rank), fix.Action, fix.Ecosystem, fix.Name, fix.Version, fix.Upgrade, strings.Join(fix.Closes, " "),
			strings.Join(aliases, " "), strconv.FormatBool(fix.KnownExploited), fix.Severity.String(), number(cvss), number(epss),
			number(fix.Forecast), deadline, why(fix.Why), strings.Join(fix.Places, " | "), attack, strings.Join(related, " "),
			strings.Join(mitigations, " | "), fix.SetAside,
		}
		for i := range row {
			row[i] = safe.Cell(row[i])
		}
		rows = append(rows, row)
	}
	return w.WriteAll(rows)
}

func higher(a, b *float64) *float64 {
	if a == nil || b != nil && *b > *a {
		return b
	}
	return a
}

func number(n *float64) string {
	if n == nil {
		return ""
	}
	return strconv.FormatFloat(*n, 'f', -1, 32)
}
