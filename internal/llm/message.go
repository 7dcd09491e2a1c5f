package llm

import (
	"encoding/json"
	"regexp"
	"sync"
)

// A Message is one turn of a conversation.
type Message struct {
	Role    string `json:"role"`
	Content string `json:"content"`
}

// System returns the instructions. They must hold no mined text.
func System(instructions string) Message { return Message{"system", instructions} }

// User returns a turn that may quote anything. Servers read the markers of a
// chat template even inside a message, so a space is put into each.
func User(text string) Message {
	return Message{"user", templateMarkers().ReplaceAllStringFunc(text, func(marker string) string { return marker[:1] + " " + marker[1:] })}
}

// Assistant returns a reply as a model should give it.
func Assistant(reply any) Message { return Message{"assistant", JSON(reply)} }

// JSON encodes a value made of strings, numbers, lists and structs.
func JSON(value any) string {
	data, _ := json.Marshal(value) //nolint:errchkjson // Such values always encode.
	return string(data)
}

var templateMarkers = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`<[|｜][^\s<>]{1,40}[|｜]>|<(start|end)_of_turn>|</s>|<</?SYS>>|\[/?(INST|SYSTEM_PROMPT)\]`)
})
