// Package version orders the versions of packages, and picks an upgrade. One
// set of rules serves all ecosystems: it agrees with each on the versions that
// advisories name, though not on every string that each allows.
package version

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
)

// An Order compares the versions of one ecosystem, named by its package URL type.
type Order string

// Distribution reports whether the packages are an operating system's.
func (o Order) Distribution() bool { return o == "deb" || o == "rpm" || o == "apk" }

// Compare returns -1, 0 or 1 as a is older than b, the same, or newer.
func (o Order) Compare(a, b string) int {
	var x, y [16]token // room for most versions, off the heap
	return slices.CompareFunc(o.parse(x[:0], a), o.parse(y[:0], b), compareTokens)
}

// Trim removes the prefix of the likes of "v1.2" and "go1.22".
func Trim(v string) string {
	if rest := strings.TrimPrefix(strings.TrimPrefix(v, "go"), "v"); rest != "" && unicode.IsDigit(rune(rest[0])) {
		return rest
	}
	return v
}

// The ranks of tokens. The end of a version comes after its pre-releases, and
// before anything else that is added to it.
const (
	preRelease = iota
	end
	word
	number
)

type token struct {
	rank int
	text string
}

func compareTokens(a, b token) int {
	if a.rank == number && b.rank == number && len(a.text) != len(b.text) {
		return cmp.Compare(len(a.text), len(b.text))
	}
	return cmp.Or(cmp.Compare(a.rank, b.rank), strings.Compare(a.text, b.text))
}

func (o Order) parse(into []token, v string) []token {
	v = strings.ToLower(Trim(v))
	epoch, revision := "0", ""
	if i := strings.IndexAny(v, ":!"); i >= 0 {
		epoch, v = v[:i], v[i+1:]
	}
	switch o {
	case "deb", "rpm", "apk":
		if i := strings.LastIndexByte(v, '-'); i >= 0 {
			v, revision = v[:i], v[i+1:]
		}
	case "golang", "npm", "cargo", "nuget":
		v, _, _ = strings.Cut(v, "+")
		v = strings.Replace(v, "-", "~", 1)
	}
	return o.appendTokens(o.appendTokens(o.appendTokens(into, epoch), v), revision)
}

func (o Order) add(tokens []token, t token) []token {
	// 1.2.0 is 1.2, and 1.2.0rc1 is 1.2rc1.
	for t.rank != number && !o.Distribution() && len(tokens) > 0 && tokens[len(tokens)-1] == (token{rank: number}) {
		tokens = tokens[:len(tokens)-1]
	}
	return append(tokens, t)
}

func (o Order) appendTokens(tokens []token, v string) []token {
	for v != "" {
		digits := len(v) - len(strings.TrimLeft(v, "0123456789"))
		letters := len(v) - len(strings.TrimLeftFunc(v, unicode.IsLetter))
		text := v[:max(1, digits, letters)]
		switch v = v[len(text):]; {
		case digits > 0:
			tokens = o.add(tokens, token{number, strings.TrimLeft(text, "0")})
		case text == "~", text == "dev" && o != "deb":
			tokens = o.add(tokens, token{rank: preRelease})
		case letters == 0, text == "final", text == "release", text == "ga":
		case o.isPreRelease(text, v):
			tokens = o.add(tokens, token{preRelease, text})
		default:
			tokens = o.add(tokens, token{word, text})
		}
	}
	return o.add(tokens, token{rank: end})
}

func (o Order) isPreRelease(text, rest string) bool {
	switch text {
	case "alpha", "beta", "milestone", "pre", "preview", "rc", "cr", "snapshot":
		return o != "deb" && o != "rpm" // these have the tilde
	case "a", "b", "m": // but OpenSSL 1.1.1b follows 1.1.1
		return !o.Distribution() && rest != "" && unicode.IsDigit(rune(rest[0]))
	}
	return false
}

// Upgrade returns the lowest version that closes every flaw. Each flaw is given
// by the versions that fix it, one for each maintained branch, and has at least one.
func (o Order) Upgrade(installed string, flaws [][]string) string {
	target := ""
	branches := make([][]string, len(flaws))
	for i, fixed := range flaws {
		fixed = slices.SortedFunc(slices.Values(fixed), o.Compare)
		for len(fixed) > 1 && installed != "" && o.Compare(fixed[0], installed) <= 0 {
			fixed = fixed[1:]
		}
		if branches[i] = fixed; target == "" || o.Compare(fixed[0], target) > 0 {
			target = fixed[0]
		}
	}
	// One flaw can push the target onto a branch where another is fixed later.
	for moved := true; moved; {
		moved = false
		for _, fixed := range branches {
			i, exact := slices.BinarySearchFunc(fixed, target, o.Compare)
			if !exact && 0 < i && i < len(fixed) && o.shared(target, fixed[i]) >= o.shared(target, fixed[i-1]) {
				target, moved = fixed[i], true
			}
		}
	}
	return target
}

// shared counts the leading numbers that two versions have in common.
func (Order) shared(a, b string) (n int) {
	x, y := strings.Split(Trim(a), "."), strings.Split(Trim(b), ".")
	for n < min(len(x), len(y)) && x[n] == y[n] {
		n++
	}
	return n
}
