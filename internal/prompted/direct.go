package prompted

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"sync"

	"synat/internal/label"
	"synat/internal/llm"
	"synat/internal/thread"
)

// The bounds of one page's labels, as in the data that the model learned from.
const (
	maxEvents      = 10
	maxMitigations = 4
	// maxSpan is in characters. A longer quote is no node's name.
	maxSpan = 120
)

const directInstructions = `You label the attack that a security post tells. Label what the post says, never what you know. Reply with only JSON:
- "events": each distinct action of the attacker, feared ones too, at most 10. Give an "id", the number of its "sentence", and these, copied exactly from the post: ` +
	`"trigger", the main verb alone or the name of a technique; "target", what is acted on; "instrument", the tool or flaw that is used. ` +
	`Target and instrument are short noun phrases without an article, or "".
- "achieved_by": for each "event" that is reached through others, its "ways". The ways are alternatives, and each lists the ids of steps that are all needed. There are no cycles.
- "mitigations": at most 4 defences that the post recommends, each with its "sentence", its shortest "text" copied exactly, and the id of the event that it "counters".
- "cwe": the number of the weakness that the main attack uses, or 0.
- "stride": the STRIDE class of its goal, or "none".
If the post tells of no attacker's action, the lists are empty. ` + materialOnly

type directReply struct {
	Events      []replyEvent      `json:"events"`
	AchievedBy  []replyGate       `json:"achieved_by"`
	Mitigations []replyMitigation `json:"mitigations"`
	CWE         int               `json:"cwe"`
	Stride      label.Stride      `json:"stride"`
}

type replyEvent struct {
	ID         int    `json:"id"`
	Sentence   int    `json:"sentence"`
	Trigger    string `json:"trigger"`
	Target     string `json:"target"`
	Instrument string `json:"instrument"`
}

type replyGate struct {
	Event int     `json:"event"`
	Ways  [][]int `json:"ways"`
}

type replyMitigation struct {
	Sentence int    `json:"sentence"`
	Text     string `json:"text"`
	Counters int    `json:"counters"`
}

const noStride = "none"

// directSchema bounds every list and text, or a small model would run on.
func directSchema(sentences int) []byte {
	return fmt.Appendf(nil, `{"type": "object", "properties": {
		"events": {"type": "array", "maxItems": %[1]d, "items": {"type": "object", "properties": {
			"id": %[3]s, "sentence": %[4]s, "trigger": %[5]s, "target": %[5]s, "instrument": %[5]s},
			"required": ["id", "sentence", "trigger", "target", "instrument"], "additionalProperties": false}},
		"achieved_by": {"type": "array", "maxItems": %[1]d, "items": {"type": "object", "properties": {
			"event": %[3]s, "ways": {"type": "array", "maxItems": %[1]d, "items": {"type": "array", "maxItems": %[1]d, "items": %[3]s}}},
			"required": ["event", "ways"], "additionalProperties": false}},
		"mitigations": {"type": "array", "maxItems": %[2]d, "items": {"type": "object", "properties": {
			"sentence": %[4]s, "text": %[5]s, "counters": %[3]s},
			"required": ["sentence", "text", "counters"], "additionalProperties": false}},
		"cwe": {"type": "integer", "minimum": 0, "maximum": %[6]d},
		"stride": {"type": "string", "enum": %[7]s}},
		"required": ["events", "achieved_by", "mitigations", "cwe", "stride"], "additionalProperties": false}`,
		maxEvents, maxMitigations,
		fmt.Sprintf(`{"type": "integer", "minimum": 1, "maximum": %d}`, maxEvents),
		fmt.Sprintf(`{"type": "integer", "minimum": 1, "maximum": %d}`, sentences),
		fmt.Sprintf(`{"type": "string", "maxLength": %d}`, maxSpan),
		maxCWE, llm.JSON(append([]label.Stride{noStride}, label.Strides...)))
}

// Direct has an LLM label whole threads: the paper's baseline.
type Direct struct {
	Client *llm.Client
	// Examples are shown, with their right replies, before the thread.
	Examples []label.Record

	mu    sync.Mutex
	tally Tally
}

// Extract labels a thread. What the reply can't show in the thread is dropped.
func (d *Direct) Extract(ctx context.Context, t thread.Thread) (label.Record, error) {
	g := grounding{record: label.Record{Thread: t}}
	for _, p := range pagesOf(t.Sentences()) {
		reply, err := llm.Ask[directReply](ctx, d.Client, d.request(p))
		if err != nil {
			return label.Record{}, err
		}
		g.add(p, reply)
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.tally.add(g.tally)
	return g.record, nil
}

// Tally returns the counts over all threads so far.
func (d *Direct) Tally() Tally {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.tally
}

// Version changes with the model and the prompt.
func (d *Direct) Version() string { return version("llm", d.Client, d.request(nil)) }

// Jobs returns how many threads can be labelled at once.
func (d *Direct) Jobs() int { return d.Client.Jobs() }

func (d *Direct) request(p page) llm.Request {
	question := func(p page) llm.Message { return llm.User("Title:\n" + p.part(thread.Title) + "\n" + p.body()) }
	messages := []llm.Message{llm.System(directInstructions)}
	for _, example := range d.Examples {
		if pages := pagesOf(example.Sentences()); len(pages) > 0 {
			messages = append(messages, question(pages[0]), llm.Assistant(replyFor(pages[0], &example)))
		}
	}
	return llm.Request{Messages: append(messages, question(p)), Schema: directSchema(len(p))}
}

// replyFor returns the reply that would give a record's labels on one page.
func replyFor(p page, r *label.Record) directReply {
	reply := directReply{Events: []replyEvent{}, AchievedBy: []replyGate{}, Mitigations: []replyMitigation{}, Stride: noStride}
	text := func(span *thread.Span) string {
		if span == nil || p.number(*span) == 0 {
			return ""
		}
		return span.Text
	}
	ids := map[int]int{}
	for _, e := range r.Events {
		if sentence := p.number(e.Trigger); sentence > 0 {
			ids[e.ID] = len(ids) + 1
			reply.Events = append(reply.Events, replyEvent{ids[e.ID], sentence, e.Trigger.Text, text(e.Target), text(e.Instrument)})
		}
	}
	for _, gate := range r.AchievedBy {
		if ways := renumber(gate.Ways, func(step int) int { return ids[step] }); ids[gate.Event] > 0 && len(ways) > 0 {
			reply.AchievedBy = append(reply.AchievedBy, replyGate{ids[gate.Event], ways})
		}
	}
	for _, m := range r.Mitigations {
		if sentence := p.number(m.Span); sentence > 0 && ids[m.Counters] > 0 {
			reply.Mitigations = append(reply.Mitigations, replyMitigation{sentence, m.Span.Text, ids[m.Counters]})
		}
	}
	reply.CWE, _ = strconv.Atoi(strings.TrimPrefix(r.CWE, "CWE-")) // 0 stands for none
	if r.Stride != "" {
		reply.Stride = r.Stride
	}
	return reply
}

// renumber gives each step its new id, and leaves out those that get 0.
func renumber(ways [][]int, id func(step int) int) (kept [][]int) {
	for _, way := range ways {
		var steps []int
		for _, step := range way {
			if step = id(step); step > 0 {
				steps = append(steps, step)
			}
		}
		if len(steps) > 0 {
			kept = append(kept, steps)
		}
	}
	return kept
}
