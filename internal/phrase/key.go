package phrase

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"synat/internal/label"
	"synat/internal/thread"
)

// A Key is the same for two mentions of one action, whatever their tense,
// number, spelling or common synonym.
type Key struct {
	Action string
	// Kind narrows a technique, as "stored" does XSS.
	Kind       string
	Target     string
	Instrument string
}

// KeyOf returns an event's key.
func KeyOf(t *thread.Thread, e label.Event) Key {
	key := Key{Target: nounKey(argument(t, targetOf(t, e))), Instrument: nounKey(argument(t, e.Instrument))}
	var name, kind []string
	for _, word := range terms(actionOf(e.Trigger.Text, true).text) {
		switch {
		case kinds.has(word) && len(name) == 0:
			kind = append(kind, cmp.Or(synonyms()[word], word))
		case len(name) == 0 && keyFiller.has(word), len(name) > 0 && word == "attack":
		default:
			name = append(name, word)
		}
	}
	if len(name) == 0 {
		name, kind = kind, nil
	}
	key.Action, key.Kind = strings.Join(name, ""), strings.Join(kind, " ")
	key.Action = cmp.Or(synonyms()[key.Action], key.Action)
	// "Execute code" is "code execution".
	if technique := synonyms()[key.Action+"+"+key.Target]; technique != "" {
		key.Action, key.Target = technique, ""
	}
	return key
}

// Vaguer lists the keys of mentions that say the same in less detail. A plain
// verb without its target is not among them, since "send" alone may be anything.
func (k Key) Vaguer() []Key {
	targets := []string{k.Target, ""}
	if verbs.has(k.Action) {
		targets = targets[:1]
	}
	var keys []Key
	for _, kind := range []string{k.Kind, ""} {
		for _, target := range targets {
			for _, instrument := range []string{k.Instrument, ""} {
				if key := (Key{k.Action, kind, target, instrument}); key != k && !slices.Contains(keys, key) {
					keys = append(keys, key)
				}
			}
		}
	}
	return keys
}

// Detail counts the parts that a key has beyond its action.
func (k Key) Detail() int {
	return min(len(k.Kind), 1) + min(len(k.Target), 1) + min(len(k.Instrument), 1)
}

func nounKey(text string) string {
	words := terms(text)
	if telling := slices.DeleteFunc(slices.Clone(words), keyFiller.has); len(telling) > 0 {
		words = telling
	}
	if len(words) == 0 {
		return text
	}
	return strings.Join(words, " ")
}

var possessive = strings.NewReplacer("'s", "", "’s", "")

func terms(text string) []string {
	text = possessive.Replace(strings.ToLower(text))
	words := strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsNumber(r) })
	for i, word := range words {
		words[i] = singular(word)
	}
	return words
}
