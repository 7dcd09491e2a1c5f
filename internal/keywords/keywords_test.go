package keywords_test

import (
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"synat/internal/keywords"
	"synat/internal/thread"
)

func TestConnectivesGiveTheGates(t *testing.T) {
	for text, want := range map[string][][]int{
		"They steal the cookie by sniffing traffic or injecting a script.":  {{2}, {3}},
		"They forge a token by capturing a request and cracking the key.":   {{2, 3}},
		"I read the manual and changed the port, but it still won't start.": nil,
	} {
		record, _ := keywords.Extractor{}.Extract(t.Context(), thread.Thread{Question: text})
		var got [][]int
		for _, gate := range record.AchievedBy {
			if gate.Event == 1 {
				got = gate.Ways
			}
		}
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %v, want %v", text, got, want)
		}
	}
}

func TestArgumentsAdviceAndClass(t *testing.T) {
	r, _ := keywords.Extractor{}.Extract(t.Context(), thread.Thread{
		Question: "Cross-site scripting lets them steal the admin's cookie using a crafted URL.",
		Answer:   "You should escape all output, always.",
	})
	steal := r.Events[1]
	got := []string{r.Events[0].Trigger.Text, steal.Trigger.Text, steal.Target.Text, steal.Instrument.Text, r.Mitigations[0].Span.Text, r.CWE}
	if want := []string{"Cross-site scripting", "steal", "admin's cookie", "crafted URL", "escape all output", "CWE-79"}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestLabelsAreAlwaysSound(t *testing.T) {
	words := rapid.SampledFrom(strings.Fields("steal XSS forge read CSRF attacker by or and to using the key İ é . , Use should"))
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(words, 0, 60).Draw(t, "words"), " ")
		record, _ := keywords.Extractor{}.Extract(t.Context(), thread.Thread{Answer: text})
		if err := record.Check(); err != nil {
			t.Fatal(err)
		}
	})
}
