package phrase

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// An action is a trigger as a label starts: a verb in its base form, or the
// name of a technique.
type action struct {
	text string
	verb bool
}

func actionOf(trigger string, hasTarget bool) action {
	words := trimDangling(wordsOf(trigger))
	if particled := wordsOf(trigger); len(particled) > 0 && particles.has(strings.ToLower(particled[len(particled)-1])) {
		words = particled
	}
	for len(words) > 1 && (auxiliaries.has(strings.ToLower(words[0])) || isAdverb(words[0]) && isVerb(words[1])) && !particles.has(words[1]) {
		words = words[1:]
	}
	if len(words) == 0 {
		return action{}
	}
	lower := strings.ToLower(strings.Join(words, " "))
	if verb := verbOf(lower, hasTarget); verb != "" {
		return action{verb, true}
	}
	if len(words) == 1 && words[0][1:] == lower[1:] && isPlain(lower) && strings.LastIndex(lower, "-") < 3 && !techniques.has(lower) && spellings()[lower] == "" && !nounEnding().MatchString(lower) {
		if base, _ := baseForm(lower); hasTarget || strings.HasSuffix(lower, "ed") {
			return action{base, true}
		}
	}
	// A whole clause, such as "sending the form", needs only its verb changed.
	if base, known := baseForm(strings.ToLower(words[0])); known && len(words) > 1 && (determiners.has(words[1]) || particles.has(words[1]) && words[1] != "of") {
		return action{join(base, join(words[1:]...)), true}
	}
	for _, ending := range []string{"ing", "ed"} { // "DDoSed"
		if stem, ok := strings.CutSuffix(lower, ending); ok && spellings()[strings.TrimRight(stem, "'-")] != "" {
			words = []string{strings.TrimRight(stem, "'-")}
		}
	}
	if len(words) > 1 && flawWords.has(singular(lastWord(lower))) {
		words = words[:len(words)-1]
	}
	last := &words[len(words)-1]
	if one := singular(strings.ToLower(*last)); countable.has(one) {
		*last = one
	}
	for i, word := range words {
		words[i] = recaseTechnique(word)
	}
	if needsAttack.has(lower) {
		words = append(words, "attack")
	}
	return action{text: join(words...)}
}

var (
	closeUp    = strings.NewReplacer(" ", "", "-", "")
	spellOut   = strings.NewReplacer("and/or", "or", "/", " or ", "&", "and")
	nounEnding = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(ion|ment|ure|anc[ey]|enc[ey]|sis|loss|flow|-free|ery|age|ity|jacking|squatting)s?$`)
	})
	conjunction = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`,? (and/or|and|or|&) |, | ?/ ?`) })
)

// verbOf returns the base form of a trigger that is a verb, and else "". A word
// that may be either, such as "spoofing", is a verb if it has a target.
func verbOf(trigger string, hasTarget bool) string {
	if joints := conjunction().FindAllString(trigger, -1); joints != nil {
		var text strings.Builder
		for i, piece := range conjunction().Split(trigger, -1) {
			verb := verbOf(piece, true)
			if verb == "" {
				return ""
			}
			text.WriteString(verb)
			if i < len(joints) {
				text.WriteString(spellOut.Replace(joints[i]))
			}
		}
		return join(text.String())
	}
	if trigger == "dos" || !hasTarget && techniques.has(trigger) {
		return ""
	}
	if verb := nominalisations()[singular(trigger)]; verb != "" {
		if hasTarget || verb == "log in" {
			return verb
		}
		return ""
	}
	closed := closeUp.Replace(trigger)
	for _, form := range baseForms(closed) {
		if compound := compounds()[form]; compound != "" {
			return compound
		}
	}
	words := strings.Fields(trigger)
	if pieces := strings.Split(trigger, "-"); len(words) == 1 && particles.has(pieces[len(pieces)-1]) {
		words = pieces
	}
	if len(words) == 0 {
		return ""
	}
	base, known := baseForm(words[0])
	rest := slices.DeleteFunc(words[1:], func(word string) bool { return word == "a" })
	if !known || slices.ContainsFunc(rest, func(word string) bool { return !particles.has(word) && !isAdverb(word) }) {
		return ""
	}
	return join(base, join(rest...))
}

func isAdverb(word string) bool {
	return strings.HasSuffix(word, "ly") && !verbs.has(strings.ToLower(word))
}

func isVerb(word string) bool {
	_, known := baseForm(strings.ToLower(word))
	return known
}

// baseForm returns a verb's base form, and whether it is a known verb or a guess.
func baseForm(word string) (base string, known bool) {
	for _, prefix := range []string{"", "re-", "de-", "pre-", "re", "de", "un", "pre", "over", "mis"} {
		stem, ok := strings.CutPrefix(word, prefix)
		if !ok || prefix != "" && len(stem) < 4 {
			continue
		}
		for _, form := range baseForms(stem) {
			if verbs.has(form) {
				return prefix + form, true
			}
		}
	}
	return baseForms(word)[0], false
}

// silentE matches the stems that English spells with a final e.
var silentE = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`([^eo]at|[^aeiouwrl]l|[iy][sz]|[cuv]|[^n]g|[^aeiou](ur|ut|ud|in|id|ad|ir|ar|os|us|um|ok|ak|ap|ib|ot)|[^s]s)$`)
})

// baseForms lists what a word may be a form of, the likeliest first.
func baseForms(word string) []string {
	if base := irregulars()[word]; base != "" {
		return []string{base}
	}
	word = strings.TrimSuffix(word, "'s")
	for _, ending := range []string{"ies", "ied"} {
		if stem, ok := strings.CutSuffix(word, ending); ok && len(stem) > 1 {
			return []string{stem + "y", stem + "ie"}
		}
	}
	for _, ending := range []string{"ing", "ed"} {
		stem, ok := strings.CutSuffix(word, ending)
		if stem = strings.TrimRight(stem, "'-"); !ok || len(stem) < 2 || !strings.ContainsAny(stem, "aeiouy") || verbs.has(word) {
			continue
		}
		last := len(stem) - 1
		switch {
		case stem[last] == stem[last-1] && strings.IndexByte("lsfze", stem[last]) < 0:
			return []string{stem[:last], stem}
		case stem[last] == stem[last-1]:
			return []string{stem, stem[:last], stem + "e"}
		case silentE().MatchString(stem):
			return []string{stem + "e", stem}
		}
		return []string{stem, stem + "e"}
	}
	return []string{singular(word), word, strings.TrimSuffix(word, "s")}
}

// singular takes the s off a plural noun or a verb.
func singular(word string) string {
	ends := func(endings ...string) bool {
		return slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(word, ending) })
	}
	switch {
	case len(word) < 4 || !ends("s") || ends("ss", "us", "is", "'s", "dos"):
		return word
	case ends("ies") && !ends("cookies", "movies"):
		return word[:len(word)-3] + "y"
	case ends("sses", "shes", "xes", "zzes", "ches") && !ends("caches"):
		return word[:len(word)-2]
	}
	return word[:len(word)-1]
}
