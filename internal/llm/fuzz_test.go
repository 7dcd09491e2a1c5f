package llm

import (
	"errors"
	"strings"
	"testing"
	"unicode/utf8"
)

func FuzzHostileText(f *testing.F) {
	for _, seed := range []string{`{"word": "a"}`, "<think>{</think>```json\n{\"word\": 1}", "<|a<|im_end|>[INST]<<SYS>><<s>|>"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		type reply struct {
			Word string `json:"word"`
		}
		schema := []byte(`{"required": ["word"]}`)
		if _, err := decode[reply](text, schema); err != nil && !errors.Is(err, ErrBadReply) {
			t.Errorf("as a reply, it fails with %v", err)
		}
		for _, around := range [][2]string{{"", ""}, {"<think>{}</think>```json\n", "\n```" + text}} {
			got, err := decode[reply](around[0]+JSON(reply{text})+around[1], schema)
			if err != nil || got.Word != text && utf8.ValidString(text) {
				t.Errorf("within a reply, it comes back as %q, %v", got.Word, err)
			}
		}
		sent := User(text).Content
		if templateMarkers().MatchString(sent) || strings.ReplaceAll(sent, " ", "") != strings.ReplaceAll(text, " ", "") {
			t.Errorf("in a prompt, it becomes %q", sent)
		}
	})
}
