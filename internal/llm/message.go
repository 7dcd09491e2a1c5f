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

// User returns a turn that may quote anything.
func User(text string) Message { return Message{"user", defuse(text)} }

// Assistant returns a reply as a model should give it.
func Assistant(reply any) Message { return Message{"assistant", defuse(JSON(reply))} }

// JSON encodes a value made of strings, numbers, lists and structs.
func JSON(value any) string {
	data, _ := json.Marshal(value) //nolint:errchkjson // Such values always encode.
	return string(data)
}

// defuse puts a space into each marker of a chat template, since servers read
// them even inside a message.
func defuse(text string) string {
	return templateMarkers().ReplaceAllStringFunc(text, func(marker string) string { return marker[:1] + " " + marker[1:] })
}

var templateMarkers = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`<[|｜][^\s<>]{1,40}>|<\w{1,40}\|>|</?(s|bos|eos|think|tool_call|tool_response|(start|end)_of_turn)>|<</?SYS>>|` +
		`\[/?(INST|SYSTEM_PROMPT|THINK|AVAILABLE_TOOLS|TOOL_CALLS|TOOL_RESULTS|gMASK)\]`)
})
