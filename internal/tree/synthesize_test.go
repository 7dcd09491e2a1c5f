package tree_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"synat/internal/label"
	"synat/internal/thread"
	"synat/internal/tree"
)

// record makes a sentence and an event, numbered from 1, of each "trigger|target".
func record(events []string, gates ...label.Gate) label.Record {
	r := label.Record{Thread: thread.Thread{ID: "t"}, AchievedBy: gates}
	var text strings.Builder
	add := func(words, after string) thread.Span {
		text.WriteString(words + after)
		end := text.Len() - len(after)
		return thread.Span{Part: thread.Question, Start: end - len(words), End: end, Text: words}
	}
	for i, event := range events {
		trigger, target, ok := strings.Cut(event, "|")
		e := label.Event{ID: i + 1, Trigger: add(trigger, " ")}
		if ok {
			e.Target = new(add(target, " "))
		}
		add("today.", "\n")
		r.Events = append(r.Events, e)
	}
	r.Question = text.String()
	return r
}

func gate(event int, ways ...[]int) label.Gate { return label.Gate{Event: event, Ways: ways} }

func sketch(n *tree.Node) string {
	var below []string
	for _, child := range n.Children {
		below = append(below, sketch(child))
	}
	if below == nil {
		return n.Label
	}
	return n.Label + "(" + strings.Join(below, " "+string(n.Gate)+" ") + ")"
}

func sketches(trees []tree.Tree) string {
	var all []string
	for _, t := range trees {
		all = append(all, sketch(t.Goal))
	}
	return strings.Join(all, "; ")
}

func size(trees []tree.Tree) (nodes int) {
	for _, t := range trees {
		for range t.Walk() {
			nodes++
		}
	}
	return nodes
}

func TestSynthesisFollowsTheRelations(t *testing.T) {
	four := []string{"steal|key", "read|log", "bribe|guard", "open|safe"}
	paired := record(four)
	paired.Pairs = []label.Pair{
		{Kind: label.AchievedBy, A: 1, B: 2}, {Kind: label.AchievedBy, A: 1, B: 3}, {Kind: label.AchievedBy, A: 1, B: 4}, {Kind: label.And, A: 4, B: 3},
	}
	for name, c := range map[string]struct {
		label.Record
		want string
	}{
		"mixed gates":    {record(four, gate(1, []int{2}, []int{3, 4})), "Steal key(Read log or (Bribe guard and Open safe))"},
		"pairs":          {paired, "Steal key(Read log or (Bribe guard and Open safe))"},
		"lone last":      {record(four, gate(2, []int{3, 4})), "Read log(Bribe guard and Open safe); Steal key"},
		"shared method":  {record(four, gate(1, []int{3}), gate(2, []int{3}), gate(3, []int{4})), "Steal key(Bribe guard(Open safe)); Read log(Bribe guard(Open safe))"},
		"cycle":          {record(four[:2], gate(1, []int{2}), gate(2, []int{1})), "Steal key(Read log)"},
		"unknown events": {record(four[:2], gate(1, []int{2, 9}), gate(8, []int{1})), "Steal key(Read log)"},
		"repeat joins two trees": {
			record([]string{"steal|key", "XSS", "cross-site scripting|wiki", "edit|page"}, gate(1, []int{2}), gate(3, []int{4})),
			"Steal key(Cross-site scripting in wiki(Edit page))",
		},
		"repeated way":     {record([]string{"steal|key", "read|log", "stole|keys", "reading|logs"}, gate(1, []int{2}), gate(3, []int{4})), "Steal key(Read log)"},
		"repeat as a step": {record([]string{"steal|key", "stealing|key", "read|log"}, gate(1, []int{2}), gate(2, []int{3})), "Steal key(Read log)"},
		"repeat that would make a cycle": {
			record([]string{"steal|key", "read|log", "stealing|key"}, gate(1, []int{2}), gate(2, []int{3})), "Steal key(Read log(Steal key))",
		},
		"ambiguous repeat": {record([]string{"XSS", "XSS|wiki", "XSS|chat"}), "XSS; XSS in wiki; XSS in chat"},
		"bare verb":        {record([]string{"send", "send|mail"}), "Send; Send mail"},
	} {
		if got := sketches(tree.Synthesize(c.Record)); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestNodesCarryTheirBeliefsSentencesAndAuthors(t *testing.T) {
	r := record([]string{"steal|key", "read|log", "open|safe", "stole|key"}, gate(1, []int{2}, []int{3}))
	unsure, sure := label.Belief{Confidence: 0.3, Doubtful: true}, label.Belief{Confidence: 0.9}
	r.Events[0].Belief, r.Events[3].Belief = unsure, sure
	r.AchievedBy[0].Belief, r.AchievedBy[0].Links = unsure, map[int]label.Belief{3: unsure}
	r.Credit, r.Answer = thread.Credit{Author: "asker", Licence: "CC BY-SA 3.0"}, "No idea. Just rotate keys often."
	r.Answers = []thread.Post{{Credit: thread.Credit{Author: "first"}}, {Start: 9, URL: "https://a.example/2", Credit: thread.Credit{Author: "second", Licence: "CC BY-SA 4.0"}}}
	r.Mitigations = []label.Mitigation{{Span: r.Span(thread.Answer, 14, 25), Counters: 4}}

	goal := tree.Synthesize(r)[0].Goal
	if goal.Belief != sure || goal.GateBelief != unsure || goal.Children[0].Link.Doubtful || goal.Children[1].Link != unsure {
		t.Errorf("beliefs are wrong in %+v", goal)
	}
	if e := goal.Evidence[1]; e.Sentence.Text != "stole key today." || e.Author != "asker" || r.Question[e.Span.Start:e.Span.End] != "stole" {
		t.Errorf("the repeat's evidence is %+v", e)
	}
	if e := goal.Mitigations[0].Evidence[0]; e.Sentence.Text != "Just rotate keys often." || e.Credit != r.Answers[1].Credit || e.URL != r.Answers[1].URL {
		t.Errorf("the mitigation's evidence is %+v", e)
	}
}

func TestATreeKeepsItsIDWhenItsThreadIsEdited(t *testing.T) {
	before := record([]string{"steal|key", "read|log"}, gate(1, []int{2}))
	after := record([]string{"open|safe", "stealing|keys"}, gate(2, []int{1}))
	id := tree.Synthesize(before)[0].ID
	if got := tree.Synthesize(after)[0].ID; got != id {
		t.Errorf("id %s became %s", id, got)
	}
	if after.ID = "other"; tree.Synthesize(after)[0].ID == id {
		t.Error("another thread's tree has the same id")
	}
}

// ladder returns levels of two events, each of which is achieved by either of the next two.
func ladder(levels int) label.Record {
	var events []string
	var gates []label.Gate
	for i := range 2 * levels {
		events = append(events, fmt.Sprint("read|file ", i))
		if next := i/2*2 + 3; next < 2*levels {
			gates = append(gates, gate(i+1, []int{next}, []int{next + 1}))
		}
	}
	return record(events, gates...)
}

func TestSharedMethodsCannotBlowUp(t *testing.T) {
	trees := tree.Synthesize(ladder(500))
	labels := map[string]bool{}
	for _, tr := range trees {
		if err := tr.Validate(); err != nil {
			t.Fatal(err)
		}
		for n := range tr.Walk() {
			labels[n.Label] = true
		}
	}
	if len(labels) != 1000 || size(trees) > 8000 {
		t.Errorf("%d of 1000 events are in %d nodes", len(labels), size(trees))
	}
}

func TestAnyRelationsGiveValidTreesThatLoseNoEvent(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		events := rapid.SliceOfN(rapid.SampledFrom([]string{"XSS", "XSS|wiki", "read|log", "read|key", "open|safe", "run|code", "RCE"}), 1, 9).Draw(t, "events")
		id := rapid.IntRange(1, len(events))
		r := record(events)
		for range rapid.IntRange(0, 8).Draw(t, "gates") {
			r.AchievedBy = append(r.AchievedBy, gate(id.Draw(t, "event"), rapid.SliceOfN(rapid.SliceOfN(id, 0, 3), 0, 3).Draw(t, "ways")...))
		}
		found, ids := map[thread.Span]bool{}, map[string]bool{}
		for _, tr := range tree.Synthesize(r) {
			if err := tr.Validate(); err != nil || ids[tr.ID] {
				t.Fatalf("tree %s is a repeat or invalid: %v", tr.ID, err)
			}
			ids[tr.ID] = true
			var above []thread.Span
			for n, at := range tr.Walk() {
				above = append(above[:at.Depth], thread.Span{})
				for _, e := range n.Evidence {
					if slices.Contains(above[:at.Depth], e.Span) {
						t.Fatalf("%s serves itself", n.Label)
					}
					found[e.Span], above[at.Depth] = true, e.Span
				}
			}
		}
		if len(found) != len(events) {
			t.Fatalf("%d of %d events are left", len(found), len(events))
		}
	})
}

func TestACloneSharesNoNode(t *testing.T) {
	original := tree.Synthesize(record([]string{"steal|key", "read|log"}, gate(1, []int{2})))[0]
	clone := original.Clone()
	n, at := clone.Find("n2")
	n.Label, n.Evidence[0].Thread = "Changed", "changed"
	if at.Parent != clone.Goal || sketch(original.Goal) != "Steal key(Read log)" || original.Goal.Children[0].Evidence[0].Thread != "t" {
		t.Errorf("the original is now %s", sketch(original.Goal))
	}
}

func BenchmarkSynthesize(b *testing.B) {
	var events []string
	var gates []label.Gate
	for i := range 20_000 {
		events = append(events, "steal|key", fmt.Sprint("read|file ", i))
		gates = append(gates, gate(2*i+1, []int{2*i + 2}))
	}
	for name, r := range map[string]label.Record{"6 events": ladder(3), "10000 events": ladder(5000), "20000 repeats": record(events, gates...)} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				tree.Synthesize(r)
			}
		})
	}
}
