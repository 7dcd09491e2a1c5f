package report

import (
	"fmt"
	"strings"

	"synat/internal/tree"
	"synat/internal/triage"
)

func why(reasons []string) string { return strings.Join(reasons, "; ") }

// closes names each finding with its aliases.
func closes(fix *triage.Fix) string {
	names := make([]string, len(fix.Findings))
	for i, f := range fix.Findings {
		if names[i] = f.ID; len(f.Aliases) > 0 {
			names[i] += " (" + strings.Join(f.Aliases, ", ") + ")"
		}
	}
	return strings.Join(names, ", ")
}

// places names the first few. JSON and CSV have them all.
func places(fix *triage.Fix) string {
	const most = 4
	if more := len(fix.Places) - most; more > 1 {
		return fmt.Sprintf("%s and %d more", strings.Join(fix.Places[:most], ", "), more)
	}
	return strings.Join(fix.Places, ", ")
}

// outline words a tree in one line: "goal ← (step AND step) OR method".
func outline(n *tree.Node) string {
	steps := make([]string, len(n.Children))
	for i, child := range n.Children {
		if steps[i] = outline(child); len(child.Children) > 0 && len(steps) > 1 {
			steps[i] = "(" + steps[i] + ")"
		}
	}
	ways := strings.Join(steps, " "+strings.ToUpper(string(n.Gate))+" ")
	if n.Label == "" || ways == "" {
		return n.Label + ways
	}
	return n.Label + " ← " + ways
}

// A field is one labelled line about a fix.
type field struct{ Name, Text string }

// fields returns what the formats for people say of a fix, but for its tree.
func fields(fix *triage.Fix) []field {
	list := []field{{"closes", closes(fix)}}
	add := func(name, text string) {
		if text != "" {
			list = append(list, field{name, text})
		}
	}
	if title := fix.Findings[0].Title; !strings.Contains(fix.Action, title) {
		add("flaw", title)
	}
	add("why", why(fix.Why))
	if fix.Deadline != nil {
		add("deadline", "BOD 26-04: "+fix.Deadline.String())
	}
	add("where", places(fix))
	for _, t := range fix.Related {
		add("see", t.Goal+" (synat show "+t.ID+")")
	}
	for _, m := range fix.Mitigations {
		add("mitigate", m.Text+" ("+m.Source+")")
	}
	return list
}

// aside words findings that are set aside.
func aside(fix *triage.Fix) string {
	text := closes(fix)
	if fix.Name != "" {
		text += strings.TrimRight(" in "+fix.Name+" "+fix.Version, " ")
	}
	return text + ": " + fix.SetAside
}

// tag words how urgent a fix is.
func tag(fix *triage.Fix) string {
	if fix.KnownExploited {
		return "known exploited"
	}
	return fix.Severity.String()
}
