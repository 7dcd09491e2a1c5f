package phrase

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"synat/internal/thread"
)

const quotes = "\"'`“”‘’"

// placeholder matches what stands for a code block or an address, whole or cut by a span's edge.
var placeholder = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i:\[(code|link)\]|^(code|link)\]|\[(code|link)$)|^(CODE|LINK)$`)
})

// wordsOf splits a span into words, without placeholders or stray punctuation.
func wordsOf(text string) []string {
	text = strings.Trim(placeholder().ReplaceAllString(text, " "), " \t\r\n,;:")
	if trimmed := strings.TrimRight(text, ".?!"); len(text)-len(trimmed) == 1 {
		text = trimmed
	}
	for _, pair := range []string{"()", "[]"} {
		switch opened := strings.Count(text, pair[:1]) - strings.Count(text, pair[1:]); {
		case opened == 1 && !strings.HasSuffix(text, pair[:1]):
			text += pair[1:]
		case opened != 0:
			text = strings.Trim(text, pair)
		}
	}
	if strings.Count(text, `"`) == 1 && (text[0] == '"' || strings.HasSuffix(text, `"`) || strings.Contains(text, `" `) || strings.Contains(text, ` "`)) {
		text = strings.Replace(text, `"`, "", 1)
	}
	return slices.DeleteFunc(strings.Fields(text), func(word string) bool { return strings.Trim(word, `"'(),:;`) == "" })
}

// argument words a target or an instrument, without articles or pronouns. It
// returns "" for one that names nothing.
func argument(t *thread.Thread, span *thread.Span) string {
	if span == nil {
		return ""
	}
	var kept []string
	quoted := false
	words := wordsOf(unshouted(t, *span))
scan:
	for i, word := range words {
		lower := strings.ToLower(word)
		opens := len(kept) == 0 || prepositions.has(strings.ToLower(words[i-1]))
		quoted = quoted || strings.IndexAny(word, quotes) == 0
		switch {
		case quoted, len(word) > 1 && word == strings.ToUpper(word), word == "A" && i > 0:
			kept = append(kept, word)
			quoted = quoted && strings.TrimRight(word, quotes) == word
		case possessives.has(lower) && i+1 < len(words) && attackersOwn.has(words[i+1]):
			kept = append(kept, "attacker's")
		case possessives.has(lower), articles.has(lower) && (i+1 < len(words) || i == 0 && lower != "a"), opens && demonstratives.has(lower):
		case victimPronouns.has(lower) && opens:
			kept = append(kept, "user")
		case pronouns.has(lower) && len(kept) > 0 && word != "i":
			// The rest is a clause about someone whom a label cannot name.
			break scan
		case pronouns.has(lower) && lower != "i":
		default:
			kept = append(kept, word)
		}
	}
	return join(recase(trimDangling(kept), nearby(t, *span))...)
}

// unshouted returns a span's text, in lower case if all around it is in capitals.
func unshouted(t *thread.Thread, span thread.Span) string {
	const reach, leastWords = 40, 5
	around := excerpt(t, span.Part, span.Start-reach, span.End+reach)
	if len(strings.Fields(around)) < leastWords || strings.ContainsFunc(around, unicode.IsLower) {
		return span.Text
	}
	return strings.ToLower(span.Text)
}

// trimDangling drops the words at a phrase's end that lead nowhere.
func trimDangling(words []string) []string {
	for len(words) > 0 {
		last := words[len(words)-1]
		if !dangling.has(last) || len(words) > 1 && isPhrasal(words[len(words)-2], last) {
			break
		}
		if words = words[:len(words)-1]; len(words) > 0 {
			words[len(words)-1] = strings.TrimRight(words[len(words)-1], ",;:")
		}
	}
	return words
}

// isPhrasal reports whether two words are one verb, such as "logging in".
func isPhrasal(verb, particle string) bool {
	base, _ := baseForm(strings.ToLower(verb))
	return verbLinks()[base+" "+particle] != ""
}

// nearby returns the text around a span, which shows how its writer spells a word.
func nearby(t *thread.Thread, span thread.Span) string {
	const reach = 2000
	if span.Part == thread.Title {
		return excerpt(t, thread.Question, 0, 2*reach)
	}
	return excerpt(t, span.Part, span.Start-reach, span.End+reach)
}

// recase restores acronyms, and lowers the capitals that a phrase has only
// from a heading or from opening its sentence. Names keep theirs.
func recase(words []string, context string) []string {
	ordinary := func(word string) bool {
		lower := strings.ToLower(word)
		return spellings()[lower] == "" && (common.has(singular(strings.TrimSuffix(lower, "'s"))) || prepositions.has(lower) && word != words[0] ||
			determiners.has(lower) || strings.Contains(context, " "+lower+" "))
	}
	for start := 0; start < len(words); start++ {
		end := start
		for end < len(words) && isCapitalised(words[end]) {
			end++
		}
		// One unknown word makes the whole run a name, as in "Azure Key Vault".
		if run := words[start:end]; !slices.ContainsFunc(run, func(word string) bool { return !ordinary(word) }) {
			for i := range run {
				run[i] = strings.ToLower(run[i])
			}
		}
		start = end
	}
	for i, word := range words {
		if i+1 < len(words) && acronymPairs.has(strings.ToLower(word+"_"+singular(words[i+1]))) {
			words[i] = strings.ToUpper(word)
		} else {
			words[i] = respell(word)
		}
	}
	return words
}

// respell returns an acronym or a well-known name as it is usually written,
// and any other word as it is.
func respell(word string) string {
	core := strings.Trim(word, "(),")
	if core == "" || core != strings.ToLower(core) && !isCapitalised(core) {
		return word
	}
	pieces := strings.Split(core, "/")
	for i, piece := range pieces {
		pieces[i] = ""
		for _, ending := range []string{"", "s", "'s", "-based", "-encoded", "-encrypted", "-injection", "-attack"} {
			stem, ok := strings.CutSuffix(strings.ToLower(piece), ending)
			if usual := spellings()[stem]; ok && usual != "" && (ending != "s" || !strings.HasSuffix(stem, "s")) {
				pieces[i] = usual + ending
				break
			}
		}
		if pieces[i] == "" {
			return word
		}
	}
	return strings.Replace(word, core, strings.Join(pieces, "/"), 1)
}

// recaseTechnique lowers a word of a technique's name, unless it is an acronym or a name.
func recaseTechnique(word string) string {
	if before, after, ok := strings.Cut(word, "/"); ok {
		return recaseTechnique(before) + "/" + recaseTechnique(after)
	}
	pieces := strings.Split(word, "-")
	for i, piece := range pieces {
		lower := strings.ToLower(piece)
		shouted := isPlain(lower) && piece == strings.ToUpper(piece) && (len(piece) > 6 || common.has(lower) || verbs.has(lower) || prepositions.has(lower))
		switch {
		case spellings()[lower] != "":
			pieces[i] = spellings()[lower]
		case shouted && piece != "POST" && piece != "GET", isCapitalised(piece) && !strings.HasSuffix(piece, "'s"):
			pieces[i] = lower
		}
	}
	return strings.Join(pieces, "-")
}

// isPlain reports whether a word has only lower-case letters, hyphens and apostrophes.
func isPlain(word string) bool {
	return !strings.ContainsFunc(word, func(r rune) bool { return !unicode.IsLower(r) && !strings.ContainsRune("-'’", r) })
}

func isCapitalised(word string) bool {
	first, size := utf8.DecodeRuneInString(word)
	return unicode.IsUpper(first) && len(word) > size && isPlain(word[size:])
}

// capitalise starts a label with a capital, unless its first word is code, such as "eval()".
func capitalise(text string) string {
	word, _, _ := strings.Cut(text, " ")
	word, _, _ = strings.Cut(word, "-")
	if word == "" || !isPlain(strings.ReplaceAll(strings.TrimRight(word, ",:"), "/", "")) {
		return text
	}
	first, size := utf8.DecodeRuneInString(text)
	return string(unicode.ToUpper(first)) + text[size:]
}
