// Package phrase words events and mitigations as the labels of a tree: "Steal
// session cookie using crafted URL", "SQL injection in login form".
package phrase

import (
	"slices"
	"strings"

	"synat/internal/label"
	"synat/internal/thread"
)

// Event returns an event's label, which is never empty.
func Event(t *thread.Thread, e label.Event) string {
	e.Target = targetOf(t, e)
	target, instrument := argument(t, e.Target), argument(t, e.Instrument)
	if strings.EqualFold(target, instrument) {
		instrument = ""
	}
	act := actionOf(e.Trigger.Text, target != "")
	if strings.EqualFold(target, act.text) {
		target = ""
	}
	var parts []string
	switch {
	case act.text == "" && target+instrument == "":
		return "Unnamed action"
	case act.text == "":
		parts = techniqueParts(t, e, "attack", target, instrument)
	case act.verb:
		parts = verbParts(t, e, act.text, target, instrument)
	default:
		parts = techniqueParts(t, e, act.text, target, instrument)
	}
	return capitalise(join(parts...))
}

func verbParts(t *thread.Thread, e label.Event, verb, target, instrument string) []string {
	switch {
	case target == "" && instrument == "":
		return []string{verb}
	case target == "":
		link, adjacent := between(t, &e.Trigger, e.Instrument)
		switch {
		case link == "" && adjacent, handling.has(verb):
			link = ""
		case !places.has(link):
			link = "using"
		}
		return []string{verb, link, instrument}
	}
	if first, adjacent := between(t, &e.Trigger, e.Instrument); adjacent && first == "" && instrument != "" {
		// "Send scripts to a user", where the user is the target.
		if second, _ := between(t, e.Instrument, e.Target); second != "" {
			return []string{verb, instrument, second, target}
		}
	}
	parts := []string{verb, objectLink(t, e, verb), target}
	last := e.Target
	if deed := complement(t, *e.Target); persuading.has(verb) && deed.Text != "" {
		parts, last = append(parts, argument(t, &deed)), &deed
	}
	if instrument == "" || last.Overlaps(*e.Instrument) {
		return parts
	}
	link, adjacent := between(t, last, e.Instrument)
	if !adjacent && parts[1] == "" {
		// "Stuff it into the form", where the target stands elsewhere.
		link, _ = between(t, &e.Trigger, e.Instrument)
	}
	if !places.has(link) {
		link = "using"
	}
	return append(parts, link, instrument)
}

// objectLink returns the word, if any, that a verb needs before its target.
func objectLink(t *thread.Thread, e label.Event, verb string) string {
	link, adjacent := between(t, &e.Trigger, e.Target)
	needed := verbLinks()[verb]
	switch {
	case link == "" || link == "by" || strings.HasSuffix(verb, " "+link):
		if adjacent && link == "" && alsoTransitive.has(verb) {
			return ""
		}
		return needed
	case link == "of" && !strings.HasSuffix(verb, " out"), alsoNouns.has(verb) && link != "from":
		// The text used it as a noun: "theft of keys", "access to the server".
		return needed
	case verb == "log in" && (link == "into" || link == "in" || link == "on"):
		return "to"
	}
	return link
}

func techniqueParts(t *thread.Thread, e label.Event, name, target, instrument string) []string {
	parts := []string{name}
	if target != "" {
		parts = append(parts, techniqueLink(t, e, name, target), target)
	}
	if instrument != "" {
		parts = append(parts, "via", instrument)
	}
	return parts
}

func techniqueLink(t *thread.Thread, e label.Event, name, target string) string {
	switch link, _ := between(t, &e.Trigger, e.Target); link {
	case "in", "on", "of", "against", "into":
		return link
	}
	switch head, victim := lastWord(name), singular(lastWord(target)); {
	case takesOf.has(head):
		return "of"
	case takesOn.has(head):
		return "on"
	case takesAgainst.has(head), people.has(victim):
		return "against"
	case hosts.has(victim):
		return "on"
	}
	return "in"
}

// between reports whether one span directly follows another, but for
// determiners and one preposition, which it returns.
func between(t *thread.Thread, first, second *thread.Span) (link string, adjacent bool) {
	const longest = 40
	if first == nil || second == nil || first.Part != second.Part || second.Start < first.End || second.Start > first.End+longest {
		return "", false
	}
	for word := range strings.FieldsSeq(strings.ToLower(excerpt(t, first.Part, first.End, second.Start))) {
		switch word = strings.Trim(word, quotes); {
		case prepositions.has(word) && link == "":
			link = word
		case word != "" && !determiners.has(word) && !asides.has(word):
			return "", false
		}
	}
	return link, true
}

// complement returns what someone is made to do, if a few words after their
// name say it: "into clicking a link".
func complement(t *thread.Thread, person thread.Span) thread.Span {
	const most = 8
	rest := excerpt(t, person.Part, person.End, person.End+120)
	rest, _, _ = strings.Cut(rest, "\n")
	words := strings.Fields(rest)
	if len(words) < 2 || rest[0] != ' ' || words[0] != "to" && words[0] != "into" {
		return thread.Span{}
	}
	if first := strings.TrimRight(words[1], ".,;:?!)"); !verbs.has(first) && !strings.HasSuffix(first, "ing") {
		return thread.Span{}
	}
	end := 0
	for i, word := range words {
		bare := strings.TrimRight(word, ".,;:?!)")
		if i > 1 && (clauseOpeners.has(bare) || strings.HasPrefix(word, "(") || i > 3 && prepositions.has(bare) && bare != "of") {
			break
		}
		if i == most || placeholder().MatchString(word) || i == 2 && bare == "that" {
			return thread.Span{}
		}
		end += strings.Index(rest[end:], word) + len(bare)
		if bare != word {
			break
		}
	}
	return thread.Span{Part: person.Part, Start: person.End, End: person.End + end, Text: rest[:end]}
}

// targetOf returns an event's target. A verb with nothing to act on borrows the
// short noun phrase that follows it, since "Steal" alone says too little.
func targetOf(t *thread.Thread, e label.Event) *thread.Span {
	const most = 4
	if e.Target != nil || e.Instrument != nil || !actionOf(e.Trigger.Text, false).verb {
		return e.Target
	}
	rest, _, _ := strings.Cut(excerpt(t, e.Trigger.Part, e.Trigger.End, e.Trigger.End+120), "\n")
	words := strings.Fields(rest)
	if len(words) < 2 || rest[0] != ' ' || !articles.has(words[0]) && !possessives.has(words[0]) {
		return nil
	}
	end := 0
	for i, word := range words {
		bare := strings.TrimRight(word, ".,;:?!)")
		if prepositions.has(bare) && bare != "of" || clauseOpeners.has(bare) || auxiliaries.has(bare) || pronouns.has(bare) || bare == "that" || word[0] == '(' {
			break
		}
		if i > most || placeholder().MatchString(word) {
			return nil
		}
		if end += strings.Index(rest[end:], word) + len(bare); bare != word {
			break
		}
	}
	return &thread.Span{Part: e.Trigger.Part, Start: e.Trigger.End, End: e.Trigger.End + end, Text: rest[:end]}
}

// excerpt returns as much of a stretch as the part has.
func excerpt(t *thread.Thread, part thread.Part, start, end int) string {
	text := t.Text(part)
	end = max(0, min(end, len(text)))
	return text[max(0, min(start, end)):end]
}

// Advice returns a mitigation's label, as an instruction where its words
// allow. It is never empty.
func Advice(t *thread.Thread, span thread.Span) string {
	words := wordsOf(unshouted(t, span))
	for len(words) > 1 {
		first, second := strings.ToLower(words[0]), strings.ToLower(words[1])
		if !adviceLeads.has(first) || second == "be" || second == "never" && slices.Contains(words, "be") {
			break
		}
		words = words[1:]
	}
	verb := 0
	if len(words) > 2 && (strings.HasSuffix(words[0], "ly") || adverbs.has(strings.ToLower(words[0]))) {
		verb = 1
	}
	if len(words) > verb+1 {
		words[verb] = imperative(words[verb], strings.ToLower(words[verb+1]))
	}
	var kept []string
	for i, word := range words {
		switch lower := strings.ToLower(word); {
		case i == verb+1 && i+1 < len(words) && (lower == "it" || lower == "them") && prepositions.has(words[i+1]):
		case i == 0 && (ourPossessives.has(lower) || lower == "the" || lower == "a" || lower == "an") && len(words) > 1:
		case ourPossessives.has(lower):
			kept = append(kept, "the")
		case i > 1 && (words[i-1] == "and" || words[i-1] == "or") && strings.HasSuffix(word, "ing") && verbs.has(strings.ToLower(words[verb])) &&
			strings.Contains(strings.ToLower(strings.Fields(span.Text)[0]), "ing"):
			kept = append(kept, imperative(word, ""))
		default:
			kept = append(kept, word)
		}
	}
	if kept = trimDangling(kept); len(kept) == 0 {
		return "Unnamed mitigation"
	}
	return capitalise(join(recase(kept, nearby(t, span))...))
}

// imperative turns "escaping" or "validates" into an order, unless the next
// word shows it to be part of a noun, as in "hashing algorithm".
func imperative(word, next string) string {
	lower := strings.ToLower(word)
	base, known := baseForm(lower)
	switch {
	case !known:
	case strings.HasSuffix(lower, "ing") && next != "of" && !afterGerund.has(singular(next)),
		strings.HasSuffix(lower, "s") && (determiners.has(next) || next == "it" || next == "them"):
		return base
	}
	return word
}

func join(words ...string) string {
	return strings.Join(strings.Fields(strings.Join(words, " ")), " ")
}

func lastWord(text string) string {
	return strings.ToLower(text[strings.LastIndexAny(text, " -")+1:])
}
