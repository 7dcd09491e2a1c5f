package words_test

import (
	"strings"
	"testing"

	"synat/internal/words"
)

func TestTerms(t *testing.T) {
	for text, want := range map[string]string{
		"The user's cookies were STOLEN": "user cooki stolen",
		"Cross-Site Scripting (XSS)":     "cross site script xss _xss _xss",
		"sniff sniffing add added":       "snif snif ad ad _sniffing _sniffing",
		"DoS over DNS":                   "dos over dns _dos",
		"take over a sub-domain":         "take over sub domain",
		"index.php?id=1 café 密码":         "index php id 1 café 密 码",
		strings.Repeat("A", 100) + " ok": "ok",
	} {
		if got := strings.Join(words.Terms(text), " "); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestFoldTakesTheLongestPhrase(t *testing.T) {
	got := words.Techniques().Fold(words.Stems("regular expression denial of service in parser"))
	if strings.Join(got, " ") != "_redos parser" {
		t.Errorf("got %q", got)
	}
}

func TestCompounds(t *testing.T) {
	if got := strings.Join(words.Compounds("In Node-Fetch 2.6.1, get_url() fails. -- Yes."), " "); got != "node-fetch 2.6.1 get_url" {
		t.Errorf("got %q", got)
	}
}

// Searches quote terms, so a term must never hold a quote or a space.
func FuzzTerms(f *testing.F) {
	f.Add(`a"b' c\x00 ǅ İ ́ XSS`)
	f.Fuzz(func(t *testing.T, text string) {
		for _, term := range words.Terms(text) {
			if term == "" || strings.ContainsAny(term, "\" \x00") {
				t.Errorf("bad term %q", term)
			}
		}
	})
}
