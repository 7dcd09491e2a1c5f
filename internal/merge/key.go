// Package merge finds trees with the same goal, and joins them into one.
package merge

import (
	"slices"
	"strings"
	"sync"

	"synat/internal/tree"
	"synat/internal/words"
)

type vocabulary struct {
	synonyms *words.Thesaurus
	// fillers never tell two actions apart, and vague words do so too seldom
	// to be trusted alone.
	fillers, vague map[string]bool
	// prizes are what attackers want of any system, by any means.
	prizes map[string]bool
}

var lexicon = sync.OnceValue(func() vocabulary {
	prizes := words.Set("cookie credentials password account javascript command database malware pii")
	prizes["_hijacking"], prizes["_takeover"] = true, true
	return vocabulary{
		prizes: prizes,
		synonyms: words.NewThesaurus(map[string]string{
			"get": "steal, stole, stolen, theft, obtain, get, got, gain, acquire, grab, capture, retrieve, extract, exfiltrate, harvest, " +
				"fetch, dump, leak, leakage, disclose, disclosure, reveal, expose, exposure, read, view, see, learn, know, find, find out, " +
				"figure out, discover, determine, recover, recovery, access",
			"chang":      "change, modify, modification, alter, edit, tamper, manipulate, update",
			"delet":      "delete, remove, erase, wipe, destroy",
			"execut":     "execute, run, ran",
			"takeov":     "take over, took over, taken over, takeover, hijack, compromise, take control, gain control",
			"bypass":     "bypass, circumvent, evade, get around",
			"imperson":   "impersonate, pose, masquerade, pretend",
			"forg":       "forge, forgery, fake, spoof",
			"escal":      "escalate, elevate",
			"crash":      "crash, segfault, segmentation fault",
			"cooki":      "cookie, session cookie, authentication cookie, auth cookie",
			"credenti":   "credentials, login credentials, creds, login details, username and password",
			"data":       "data, information, info, details",
			"javascript": "javascript, js, javascript code, js code, script, script code",
			"command":    "command, os command, shell command, system command",
			"databas":    "database, db",
			"admin":      "admin, administrator",
			"fund":       "funds, money",
			"app":        "app, application",
			"site":       "site, website, web site",
			"file":       "file, local file",
		}),
		fillers: words.Set(`arbitrary user victim another sensitive confidential full fully complete entire whole potential possible
			malicious attack attacker remote certain specific various target one someone people unauthorized cause perform
			achieve lead conduct launch vulnerability issue content`),
		vague: words.Set(`get change delete execute takeover bypass forge exploit use make create send add set break guess try inject
			decrypt encrypt crack compute calculate derive generate control abuse trigger call gain take put write upload
			data key secret private public message plaintext ciphertext text value number action thing something anything everything
			system server service app site page request response security protection check restriction limit code original
			new valid many multiple collision hash bit input output function process program resource result way
			algorithm gather decode submit valuable`),
	}
})

// Action returns a label without the instrument that ends it.
func Action(label string) string {
	for _, word := range []string{" using ", " via "} {
		if i := strings.Index(label, word); i > 0 {
			label = label[:i]
		}
	}
	return label
}

// Meaning returns the sorted terms of a label that set it apart from others.
// "Steal the user's session cookies" and "cookie theft" have the same.
func Meaning(label string) []string {
	v := lexicon()
	isFiller := func(term string) bool { return v.fillers[term] }
	terms := words.Techniques().Fold(words.Stems(label))
	// Without its fillers, "take over any user's account" is a technique too.
	terms = words.Techniques().Fold(slices.DeleteFunc(terms, isFiller))
	terms = v.synonyms.Fold(terms)
	slices.Sort(terms)
	return slices.Compact(terms)
}

// Vague reports whether a term of a Meaning would fit almost any attack.
func Vague(term string) bool { return len(term) == 1 || lexicon().vague[term] }

// labelKey is the same for two labels that say the same.
func labelKey(label string) string {
	if meaning := Meaning(label); len(meaning) > 0 {
		return strings.Join(meaning, " ")
	}
	return strings.ToLower(label)
}

// Keys are the same for trees that are safe to merge unasked. They depend on
// the tree alone, so what merges doesn't depend on the order of arrival, and no
// chain of near matches can drift from one goal to another.
//
// The less a goal says, the more else must agree for the strict key. "Steal
// session cookie" is enough. "Code execution" needs the same weakness, and
// "recover key" the same methods. The loose key asks for no weakness: it is for
// a tree that a person drew, whose goal is meant to cover them all.
func Keys(t *tree.Tree) (strict, loose string) {
	action := Action(t.Goal.Label)
	goal, key := Meaning(action), labelKey(action)
	if t.Defence {
		key = "defence: " + key
	}
	var concrete, techniques int
	for _, term := range goal {
		switch {
		case lexicon().prizes[term] && (len(goal) > 1 || words.IsTechnique(term)):
			return key, key
		case words.IsTechnique(term):
			techniques++
		case !Vague(term):
			concrete++
		}
	}
	means := key + " < " + childKeys(t.Goal)
	if t.Lone() {
		means += t.Title
	}
	switch {
	case concrete > 1:
		return key, key
	case concrete+techniques == 0:
		return means, means
	case t.CWE == "":
		strict = means
	default:
		strict = key + " | " + t.CWE
	}
	// One plain word, such as "root", may only be a placeholder.
	if len(goal) == 1 && techniques == 0 {
		return strict, strict
	}
	return strict, key
}

func nodeKey(n *tree.Node) string {
	if n.IsGroup() {
		return string(n.Gate) + "(" + childKeys(n) + ")"
	}
	return labelKey(n.Label)
}

func childKeys(n *tree.Node) string {
	keys := make([]string, len(n.Children))
	for i, child := range n.Children {
		keys[i] = nodeKey(child)
	}
	if !n.Ordered {
		slices.Sort(keys)
	}
	return strings.Join(keys, ", ")
}

// Likely is the similarity from which a tree is worth offering as a duplicate.
const Likely = 0.5

// Similarity says how alike two trees are, from 0 to 1. Goals count most.
func Similarity(a, b *tree.Tree) float64 {
	if a.Defence != b.Defence {
		return 0
	}
	score := 0.6*overlap(Meaning(Action(a.Goal.Label)), Meaning(Action(b.Goal.Label))) + 0.25*overlap(methods(a), methods(b))
	switch {
	case a.CWE == "" || b.CWE == "":
		score += 0.1
	case a.CWE == b.CWE:
		score += 0.15
	}
	return score
}

func methods(t *tree.Tree) (terms []string) {
	for n, at := range t.Walk() {
		if at.Depth > 0 && at.Defence == t.Defence {
			terms = append(terms, Meaning(n.Label)...)
		}
	}
	slices.Sort(terms)
	return slices.Compact(terms)
}

// overlap is Dice's coefficient of two sorted sets, with vague words at a discount.
func overlap(a, b []string) float64 {
	var shared, all float64
	for _, pair := range [][2][]string{{a, b}, {b, a}} {
		for _, term := range pair[0] {
			weight := 1.0
			if Vague(term) {
				weight = 0.5
			}
			all += weight
			if _, ok := slices.BinarySearch(pair[1], term); ok {
				shared += weight
			}
		}
	}
	return shared / max(all, 2)
}
