package prompted

import (
	"context"
	"fmt"
	"slices"

	"synat/internal/label"
	"synat/internal/llm"
	"synat/internal/thread"
)

// A Template is a wording of the scope prompt.
type Template string

// The paper's templates.
const (
	Cloze   Template = "cloze"
	Prefix  Template = "prefix"
	NoTitle Template = "no-title"
)

// Templates lists the templates, the paper's best first.
var Templates = []Template{Cloze, Prefix, NoTitle}

// A ScopePrompt asks for the sentences that hold the attack.
type ScopePrompt struct {
	Template Template
	// K is the most sentences to pick.
	K int
	// Examples are shown, with their right replies, before the thread.
	Examples []label.Record
}

const scopeInstructions = `You find the sentences of a security post that tell an attack: what the attacker wants, ` +
	`how it is done, and what stops it. Reply with only their numbers, the most telling first, as JSON: {"sentences":[3,1]}. ` +
	`If the post tells of no attack, the list is empty. ` + materialOnly

type scopeReply struct {
	Sentences []int `json:"sentences"`
}

// sentences returns those that the template shows.
func (s ScopePrompt) sentences(t *thread.Thread) []thread.Span {
	return slices.DeleteFunc(t.Sentences(), func(span thread.Span) bool { return s.Template == NoTitle && span.Part == thread.Title })
}

func (s ScopePrompt) question(p page) llm.Message {
	switch s.Template {
	case Prefix:
		return llm.User(fmt.Sprintf("Q: Which sentences of this post, at most %d, tell the attack?\nTitle:\n%s\n%s\nA:", s.K, p.part(thread.Title), p.body()))
	case NoTitle:
		return llm.User(fmt.Sprintf("%s\nIn this post the attack is told by the sentences [Y], at most %d. Fill in [Y].", p.body(), s.K))
	default:
		return llm.User(fmt.Sprintf("%s\nIn this post, titled\n%s\nthe attack is told by the sentences [Y], at most %d. Fill in [Y].", p.body(), p.part(thread.Title), s.K))
	}
}

// answer picks the sentences with a trigger, then those with any other label.
func (s ScopePrompt) answer(p page, r *label.Record) llm.Message {
	var spans []thread.Span
	for _, event := range r.Events {
		spans = append(spans, event.Trigger)
	}
	var numbers []int
	for _, span := range append(spans, r.Spans()...) {
		numbers = append(numbers, p.number(span))
	}
	return llm.Assistant(scopeReply{s.best(p, numbers)})
}

// best returns the first K distinct numbers that are on the page.
func (s ScopePrompt) best(p page, numbers []int) []int {
	kept := []int{}
	for _, n := range numbers {
		if n >= 1 && n <= len(p) && len(kept) < s.K && !slices.Contains(kept, n) {
			kept = append(kept, n)
		}
	}
	return kept
}

func (s ScopePrompt) request(p page) llm.Request {
	messages := []llm.Message{llm.System(scopeInstructions)}
	for _, example := range s.Examples {
		if pages := pagesOf(s.sentences(&example.Thread)); len(pages) > 0 {
			messages = append(messages, s.question(pages[0]), s.answer(pages[0], &example))
		}
	}
	return llm.Request{Messages: append(messages, s.question(p)), Schema: fmt.Appendf(nil, `{"type": "object", "properties": {
		"sentences": {"type": "array", "maxItems": %d, "items": {"type": "integer", "minimum": 1, "maximum": %d}}},
		"required": ["sentences"], "additionalProperties": false}`, s.K, len(p))}
}

// Conversations returns what a model is fine-tuned on to pick a labelled
// thread's scope: for each page, the very prompt that a [Scoper] without
// examples sends, and the right reply.
func (s ScopePrompt) Conversations(r *label.Record) (conversations [][]llm.Message) {
	for _, p := range pagesOf(s.sentences(&r.Thread)) {
		conversations = append(conversations, []llm.Message{llm.System(scopeInstructions), s.question(p), s.answer(p, r)})
	}
	return conversations
}

// A Scoper has an LLM pick the scope.
type Scoper struct {
	Client *llm.Client
	ScopePrompt
}

// Scope returns at most K sentences, in reading order. The picks from a long
// thread's pages meet again until K are left, or no fewer than before.
func (s Scoper) Scope(ctx context.Context, t thread.Thread) ([]thread.Span, error) {
	for sentences := s.sentences(&t); ; {
		var picked []thread.Span
		for _, p := range pagesOf(sentences) {
			reply, err := llm.Ask[scopeReply](ctx, s.Client, s.request(p))
			if err != nil {
				return nil, err
			}
			for _, n := range s.best(p, reply.Sentences) {
				picked = append(picked, p[n-1])
			}
		}
		chosen := map[thread.Span]bool{}
		for _, sentence := range picked {
			chosen[sentence] = true
		}
		before := len(sentences)
		sentences = slices.DeleteFunc(sentences, func(sentence thread.Span) bool { return !chosen[sentence] })
		if len(sentences) <= s.K || len(sentences) == before {
			return sentences[:min(len(sentences), s.K)], nil
		}
	}
}

// Version changes with the model and the prompt.
func (s Scoper) Version() string { return version("scope", s.Client, s.request(nil)) }

// Jobs returns how many threads can be scoped at once.
func (s Scoper) Jobs() int { return s.Client.Jobs() }
