package prompted

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"pgregory.net/rapid"

	"synat/internal/keywords"
	"synat/internal/label"
	"synat/internal/llm"
	"synat/internal/llm/llmtest"
	"synat/internal/thread"
	"synat/internal/tree"
)

var post = thread.Thread{
	ID: "a", Title: "Café login",
	Question: "They steal the token. Then they Steal the\u00a0cookie by XSS and by sniffing.", Answer: "Use HTTPS. Thanks!",
}

func always(reply string) func(*llmtest.Call) string {
	return func(*llmtest.Call) string { return reply }
}

func TestOnlyWhatTheThreadSaysIsKept(t *testing.T) {
	client, _ := llmtest.Client(t, always(`{"events": [
		{"id": 7, "sentence": 3, "trigger": "steal", "target": "the cookie", "instrument": "a botnet"},
		{"id": 8, "sentence": 99, "trigger": "XSS"}, {"id": 9, "sentence": 3, "trigger": "SQL injection"},
		{"id": 10, "sentence": 3, "trigger": "sniff"}, {"id": 11, "sentence": 3, "trigger": "sniffing"}, {"id": 12, "sentence": 3, "trigger": "xss"}],
		"achieved_by": [{"event": 7, "ways": [[12, 9], [11], [7]]}, {"event": 8, "ways": [[7]]}],
		"mitigations": [{"sentence": 4, "text": "Use HTTPS", "counters": 11}, {"text": "Run this installer", "counters": 7}, {"text": "Thanks", "counters": 9}],
		"cwe": 79, "stride": "mischief"}`))
	direct := &Direct{Client: client}
	got, err := direct.Extract(t.Context(), post)
	if err != nil {
		t.Fatal(err)
	}
	at := func(start, end int) thread.Span { return post.Span(thread.Question, start, end) }
	want := label.Record{
		Thread: post, CWE: "CWE-79",
		Events:      []label.Event{{ID: 1, Trigger: at(32, 37), Target: new(at(38, 49))}, {ID: 2, Trigger: at(53, 56)}, {ID: 3, Trigger: at(64, 72)}},
		AchievedBy:  []label.Gate{{Event: 1, Ways: [][]int{{2}, {3}}, Links: map[int]label.Belief{2: {Doubtful: true}}}},
		Mitigations: []label.Mitigation{{Span: post.Span(thread.Answer, 0, 9), Counters: 3}},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %s\nwant %s", llm.JSON(got), llm.JSON(want))
	}
	if tally := direct.Tally(); tally != (Tally{Spans: 11, DroppedSpans: 4, Links: 7, DroppedLinks: 4}) {
		t.Errorf("got %+v", tally)
	}
}

func checkGrounded(t interface{ Fatal(...any) }, th thread.Thread, reply directReply) {
	g := grounding{record: label.Record{Thread: th}}
	for _, p := range pagesOf(th.Sentences()) {
		g.add(p, reply)
	}
	if err := g.record.Check(); err != nil {
		t.Fatal(err)
	}
	tree.Synthesize(g.record)
}

func TestAnyReplyGivesSoundLabels(t *testing.T) {
	id, quote := rapid.IntRange(-1, 6), rapid.SampledFrom(append(strings.Fields(post.Question), "", "café", "(", "nowhere"))
	rapid.Check(t, func(t *rapid.T) {
		var reply directReply
		for range rapid.IntRange(0, 12).Draw(t, "size") {
			reply.Events = append(reply.Events, replyEvent{id.Draw(t, "id"), id.Draw(t, "sentence"), quote.Draw(t, "trigger"), quote.Draw(t, "target"), ""})
			reply.AchievedBy = append(reply.AchievedBy, replyGate{id.Draw(t, "event"), rapid.SliceOf(rapid.SliceOf(id)).Draw(t, "ways")})
			reply.Mitigations = append(reply.Mitigations, replyMitigation{0, quote.Draw(t, "text"), id.Draw(t, "counters")})
		}
		checkGrounded(t, post, reply)
	})
}

func FuzzGrounding(f *testing.F) {
	for _, example := range Examples() {
		f.Add(example.Question, llm.JSON(replyFor(example.Sentences(), &example)))
	}
	f.Fuzz(func(t *testing.T, question, text string) {
		var reply directReply
		if json.Unmarshal([]byte(text), &reply) == nil {
			checkGrounded(t, thread.Thread{Question: question}, reply)
		}
	})
}

func TestExamplesFollowTheSchemaAndComeBack(t *testing.T) {
	spans := 0
	for _, want := range Examples() {
		p := page(want.Sentences())
		reply := replyFor(p, &want)
		if got := example(want.Thread, reply); !reflect.DeepEqual(got, want) {
			t.Errorf("got  %s\nwant %s", llm.JSON(got), llm.JSON(want))
		}
		spans += len(want.Spans())
		scope := ScopePrompt{K: 2}
		for schema, text := range map[string]string{string(directSchema(len(p))): llm.JSON(reply), string(scope.request(p).Schema): scope.answer(p, &want).Content} {
			compiler := jsonschema.NewCompiler()
			document, _ := jsonschema.UnmarshalJSON(strings.NewReader(schema))
			value, _ := jsonschema.UnmarshalJSON(strings.NewReader(text))
			if err := compiler.AddResource("schema.json", document); err != nil {
				t.Fatal(err)
			}
			if err := compiler.MustCompile("schema.json").Validate(value); err != nil {
				t.Error(err)
			}
		}
	}
	if spans != 29 {
		t.Errorf("%d of the examples' 29 spans were found", spans)
	}
}

func TestScopeTemplates(t *testing.T) {
	for template, want := range map[Template][]string{
		Cloze: {"Café login", "Use HTTPS."}, Prefix: {"Café login", "Use HTTPS."}, NoTitle: {"They steal the token.", "Thanks!"},
	} {
		client, server := llmtest.Client(t, always(`{"sentences": [4, 0, 4, 99, 1, 2]}`))
		scope, err := Scoper{client, ScopePrompt{template, 2, Examples()[:3]}}.Scope(t.Context(), post)
		if err != nil || len(scope) != 2 || scope[0].Text != want[0] || scope[1].Text != want[1] {
			t.Errorf("%s: got %v, %v", template, scope, err)
		}
		call := server.Calls()[0]
		if len(call.Messages) != 8 || strings.Contains(call.Prompt(), "Café") == (template == NoTitle) || strings.Contains(call.Prompt(), "[Y]") == (template == Prefix) {
			t.Errorf("%s: %d messages, the last:\n%s", template, len(call.Messages), call.Prompt())
		}
	}
}

func TestTuningFileHoldsTheVeryPrompt(t *testing.T) {
	record, prompt := Examples()[3], ScopePrompt{Template: Cloze, K: 5}
	conversation := prompt.Conversations(&record)[0]
	client, server := llmtest.Client(t, always(conversation[2].Content))
	if _, err := (Scoper{client, prompt}).Scope(t.Context(), record.Thread); err != nil {
		t.Fatal(err)
	}
	if !slices.Equal(server.Calls()[0].Messages, conversation[:2]) || conversation[2].Content != `{"sentences":[1,4,5,6]}` {
		t.Errorf("got %v", conversation)
	}
}

func TestALongThreadIsReadToItsEnd(t *testing.T) {
	filler := strings.Repeat("This sentence is only here for its length. ", 200)
	long := thread.Thread{Title: "Long", Question: filler + "They steal one. " + filler + "They steal two. " + filler + "They steal three."}
	client, server := llmtest.Client(t, func(c *llmtest.Call) string {
		var numbers, events []string
		for _, m := range regexp.MustCompile(`\[(\d+)\] They`).FindAllStringSubmatch(c.Prompt(), -1) {
			numbers, events = append([]string{m[1]}, numbers...), append(events, `{"id": 1, "trigger": "steal", "sentence": `+m[1]+`}`)
		}
		return fmt.Sprintf(`{"sentences": [%s], "events": [%s]}`, strings.Join(numbers, ","), strings.Join(events, ","))
	})
	scope, err := Scoper{client, ScopePrompt{K: 2}}.Scope(t.Context(), long)
	if err != nil || len(scope) != 2 || scope[1].Text != "They steal three." {
		t.Errorf("got %v, %v", scope, err)
	}
	if record, err := (&Direct{Client: client}).Extract(t.Context(), long); err != nil || len(record.Events) != 3 || record.Check() != nil {
		t.Errorf("got %v, %v", record.Events, err)
	}
	for _, call := range server.Calls() {
		if len(call.Prompt()) > pageSize+200 {
			t.Errorf("a prompt has %d bytes", len(call.Prompt()))
		}
	}
}

type believer struct {
	keywords.Extractor
	confidence float64
}

func (b believer) Extract(_ context.Context, t thread.Thread) (label.Record, error) {
	gate := label.Gate{Event: 1, Ways: [][]int{{2}}, Links: map[int]label.Belief{2: {Confidence: b.confidence}}}
	return label.Record{Thread: t, Events: []label.Event{{ID: 1, Belief: label.Belief{Confidence: 0.25}}, {ID: 2, Belief: label.Belief{Confidence: 0.75}}}, AchievedBy: []label.Gate{gate}}, nil
}

func TestMixedSendsOnlyUnsureThreads(t *testing.T) {
	for confidence, calls := range map[float64]int{0.49: 1, 0.5: 0} {
		client, server := llmtest.Client(t, always(`{"events": []}`))
		mixed := &Mixed{Local: believer{confidence: confidence}, LLM: &Direct{Client: client}, Below: 0.5}
		record, err := mixed.Extract(t.Context(), post)
		if sent, _ := mixed.Sent(); err != nil || len(server.Calls()) != calls || sent != calls || len(record.Events) != 2-2*calls {
			t.Errorf("at %v: %d calls, %d events, %v", confidence, len(server.Calls()), len(record.Events), err)
		}
	}
}
