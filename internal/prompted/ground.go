package prompted

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"synat/internal/label"
	"synat/internal/phrase"
	"synat/internal/thread"
)

// maxCWE is somewhat above the highest number that CWE has given out.
const maxCWE = 1999

// A Tally counts what an LLM's replies claimed, and what of it was dropped.
type Tally struct {
	Spans int `json:"spans"`
	// DroppedSpans were not in the thread, or were too long or too many.
	DroppedSpans int `json:"dropped_spans"`
	// Links tie a step or a mitigation to an event.
	Links int `json:"links"`
	// DroppedLinks lacked an end, or would have closed a cycle.
	DroppedLinks int `json:"dropped_links"`
}

func (t *Tally) add(other Tally) {
	t.Spans += other.Spans
	t.DroppedSpans += other.DroppedSpans
	t.Links += other.Links
	t.DroppedLinks += other.DroppedLinks
}

// A grounding builds a record from those parts of replies that the thread bears out.
type grounding struct {
	record label.Record
	tally  Tally
	// most is the count of events on the page that gave the classes.
	most int
}

func (g *grounding) add(p page, reply directReply) {
	before := len(g.record.Events)
	ids := g.addEvents(p, reply.Events)
	g.addGates(reply.AchievedBy, ids)
	g.addMitigations(p, reply.Mitigations, ids)
	if found := len(g.record.Events) - before; found > g.most {
		g.most, g.record.CWE, g.record.Stride = found, "", ""
		if reply.CWE > 0 && reply.CWE <= maxCWE {
			g.record.CWE = "CWE-" + strconv.Itoa(reply.CWE)
		}
		if slices.Contains(label.Strides, reply.Stride) {
			g.record.Stride = reply.Stride
		}
	}
}

// addEvents returns the record's id for each of the reply's that was kept.
func (g *grounding) addEvents(p page, events []replyEvent) map[int]int {
	ids, first := map[int]int{}, len(g.record.Events)
	for i, e := range events {
		trigger := g.find(p, e.Trigger, e.Sentence, 0, i < maxEvents)
		if trigger == nil {
			continue
		}
		sentence := p.number(*trigger)
		event := label.Event{
			ID: len(g.record.Events) + 1, Trigger: *trigger,
			Target: g.find(p, e.Target, sentence, trigger.End, true), Instrument: g.find(p, e.Instrument, sentence, trigger.End, true),
		}
		repeats := func(other label.Event) bool {
			return other.Trigger == event.Trigger && (event.Target == nil || other.Target != nil && *other.Target == *event.Target)
		}
		if at := slices.IndexFunc(g.record.Events[first:], repeats); at >= 0 {
			event.ID = g.record.Events[first+at].ID
		} else {
			g.record.Events = append(g.record.Events, event)
		}
		ids[e.ID] = cmp.Or(ids[e.ID], event.ID)
	}
	return ids
}

func (g *grounding) addGates(gates []replyGate, ids map[int]int) {
	steps, first := map[int][]int{}, len(g.record.AchievedBy)
	var reaches func(from, to int) bool
	reaches = func(from, to int) bool {
		return from == to || slices.ContainsFunc(steps[from], func(step int) bool { return reaches(step, to) })
	}
	for _, gate := range gates {
		event := ids[gate.Event]
		for _, way := range gate.Ways {
			var kept []int
			whole := true
			for _, step := range way {
				g.tally.Links++
				if step = ids[step]; event == 0 || step == 0 || reaches(step, event) {
					g.tally.DroppedLinks++
					whole = false
				} else if !slices.Contains(kept, step) {
					kept = append(kept, step)
				}
			}
			for _, step := range kept {
				if !slices.Contains(steps[event], step) {
					steps[event] = append(steps[event], step)
				}
			}
			if len(kept) > 0 {
				g.addWay(first, event, kept, whole)
			}
		}
	}
}

// addWay adds to an event's gate, which is not before the first of this page.
// The rest of a way that lost a step would seem to be enough, so it is in doubt.
func (g *grounding) addWay(first, event int, way []int, whole bool) {
	at := slices.IndexFunc(g.record.AchievedBy[first:], func(gate label.Gate) bool { return gate.Event == event })
	if at < 0 {
		at = len(g.record.AchievedBy) - first
		g.record.AchievedBy = append(g.record.AchievedBy, label.Gate{Event: event, Links: map[int]label.Belief{}})
	}
	gate := &g.record.AchievedBy[first+at]
	if len(gate.Ways) == maxEvents || slices.ContainsFunc(gate.Ways, func(other []int) bool { return slices.Equal(other, way) }) {
		return
	}
	gate.Ways = append(gate.Ways, way)
	for _, step := range way {
		if !whole {
			gate.Links[step] = label.Belief{Doubtful: true}
		}
	}
}

func (g *grounding) addMitigations(p page, mitigations []replyMitigation, ids map[int]int) {
	first := len(g.record.Mitigations)
	for i, m := range mitigations {
		span := g.find(p, m.Text, m.Sentence, 0, i < maxMitigations)
		if span == nil {
			continue
		}
		g.tally.Links++
		if found := (label.Mitigation{Span: *span, Counters: ids[m.Counters]}); found.Counters == 0 {
			g.tally.DroppedLinks++
		} else if !slices.Contains(g.record.Mitigations[first:], found) {
			g.record.Mitigations = append(g.record.Mitigations, found)
		}
	}
}

// find counts a quote and, if there is room for it, returns its place.
func (g *grounding) find(p page, quote string, sentence, near int, room bool) (span *thread.Span) {
	if strings.TrimSpace(quote) == "" {
		return nil
	}
	if g.tally.Spans++; room {
		span = p.locate(quote, sentence, near)
	}
	if span == nil {
		g.tally.DroppedSpans++
	}
	return span
}

// locate finds a quote. Of several places it takes the nearest to a sentence,
// and within that sentence the nearest to an offset.
func (p page) locate(quote string, sentence, near int) (best *thread.Span) {
	wordy := func(r rune) bool { return unicode.In(r, unicode.Letter, unicode.Digit) }
	if utf8.RuneCountInString(quote) > maxSpan || !strings.ContainsFunc(quote, wordy) {
		return nil
	}
	var least []int
	sentence = min(max(sentence, 1), len(p))
	for i, s := range p {
		for span := range phrase.Places(quote, s) {
			if distance := []int{gap(i+1, sentence), gap(span.Start, near)}; best == nil || slices.Compare(distance, least) < 0 {
				best, least = &span, distance
			}
		}
	}
	return best
}

func gap(a, b int) int { return max(a-b, b-a) }
