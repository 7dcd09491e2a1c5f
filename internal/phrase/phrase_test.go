package phrase_test

import (
	"strings"
	"testing"
	"unicode/utf8"

	"synat/internal/label"
	"synat/internal/phrase"
	"synat/internal/thread"
)

// parse reads a sentence whose trigger is marked {so}, its target <so> and its instrument «so».
func parse(marked string) (*thread.Thread, label.Event) {
	var t thread.Thread
	spans, start := map[rune]*thread.Span{}, 0
	for _, r := range marked {
		switch r {
		case '{', '<', '«':
			start = len(t.Question)
		case '}', '>', '»':
			spans[r] = new(t.Span(thread.Question, start, len(t.Question)))
		default:
			t.Question += string(r)
		}
	}
	event := label.Event{Target: spans['>'], Instrument: spans['»']}
	if trigger := spans['}']; trigger != nil {
		event.Trigger = *trigger
	}
	return &t, event
}

func TestEventsReadAsAPersonWouldWriteThem(t *testing.T) {
	for marked, want := range map[string]string{
		"a «crafted url» lets them start {stealing} the <session cookie>": "Steal session cookie using crafted URL",
		"the <key> was {stolen}":                                  "Steal key",
		"THEY CAN {CUT} THE <POWER CABLE> WITH A «USB DEVICE»":    "Cut power cable with USB device",
		"he {took over} <my account>":                             "Take over account",
		"{Running} <Arbitrary Code>":                              "Run arbitrary code",
		"she {modifies} <it>":                                     "Modify",
		"{copied/deleted} <files>":                                "Copy or delete files",
		"{re-registering} the <domain>":                           "Re-register domain",
		"{brute forcing} the <pin code>":                          "Brute-force PIN code",
		"{triangulating} the <phone>":                             "Triangulate phone",
		"{Modification} of the <jwt>":                             "Modify JWT",
		"{theft} of <api keys>":                                   "Steal API keys",
		"{access} to the <database>":                              "Access database",
		"{logged in} as <admin>":                                  "Log in as admin",
		"{login} into the <router>":                               "Log in to router",
		"<prices> can be {tampered} with":                         "Tamper with prices",
		"{writes} directly into the <heap>":                       "Write into heap",
		"{changes} the <role> to «admin»":                         "Change role to admin",
		"{sending} «scripts» to a <user>":                         "Send scripts to user",
		"{tricks} the <user> into opening the file, and waits":    "Trick user into opening file",
		"{guess} the reset code in a day":                         "Guess reset code",
		"{run} the [CODE] there":                                  "Run",
		"the <login form> allows {sql injection}":                 "SQL injection in login form",
		"{Stored Xss Vulnerability} on the <blog> by «svg files»": "Stored XSS on blog via SVG files",
		"{dos} takes the <server> down":                           "DoS against server",
		"{Timing Attacks} reveal the <hmac>":                      "Timing attack on HMAC",
		"a {man-in-the-middle}":                                   "Man-in-the-middle attack",
		"{DDoSed} our <site>":                                     "DDoS against site",
		"the <link> was {man-in-the-middle}d":                     "Man-in-the-middle attack on link",
		"{sending the form} twice":                                "Send the form",
		"{spoof} the <From address>":                              "Spoof From address",
		"take the <pitch> and {stuff} it into the «name field»":   "Stuff pitch into name field",
		"{trick} a <victim> into logging in with it":              "Trick victim into logging in",
		"{phishing}":                                  "Phishing",
		"{spoofing} the <sender>":                     "Spoof sender",
		"{gains} <access to your servers>":            "Gain access to servers",
		"{visit} a <site you control>":                "Visit site",
		"{send} <text of their choosing>":             "Send text of attacker's choosing",
		"{inject} <payload in [CODE]> from «[LINK]»":  "Inject payload",
		"{open} <Azure Key Vault> from «node-import»": "Open Azure Key Vault from node-import",
		`{click} <"Forgot your password" link>`:       `Click "Forgot your password" link`,
		"{[CODE]}":                                    "Unnamed action",
	} {
		if got := phrase.Event(parse(marked)); got != want {
			t.Errorf("%s: got %q, want %q", marked, got, want)
		}
	}
}

func TestAdviceReadsAsAnInstruction(t *testing.T) {
	for text, want := range map[string]string{
		"you should use https":            "Use HTTPS",
		"escaping your output":            "Escape the output",
		"salting and hashing passwords":   "Salt and hash passwords",
		"hashes it with bcrypt":           "Hash with bcrypt",
		"hashing algorithms with a salt":  "Hashing algorithms with a salt",
		"should never be logged":          "Should never be logged",
		"properly validating the input.":  "Properly validate the input",
		"the HttpOnly flag, as in [CODE]": "HttpOnly flag",
		"htmlspecialchars()":              "htmlspecialchars()",
		"[LINK]":                          "Unnamed mitigation",
	} {
		th, event := parse("{" + text + "}")
		if got := phrase.Advice(th, event.Trigger); got != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

func TestKeysMatchOnlyTheSameAction(t *testing.T) {
	for _, c := range []struct {
		a, b string
		same bool
	}{
		{"{stole} the <victim's cookies>", "{theft} of a <cookie>", true},
		{"{XSS}", "{cross site scripting attacks}", true},
		{"{RCE}", "{run} <arbitrary code>", true},
		{"{bruteforce} <passwords>", "{brute-forcing} the <password>", true},
		{"{steal} <cookie>", "{steal} <password>", false},
		{"{stored XSS}", "{reflected XSS}", false},
		{"{local file inclusion}", "{remote file inclusion}", false},
		{"{read} <key 1>", "{read} <key 2>", false},
	} {
		if a, b := phrase.KeyOf(parse(c.a)), phrase.KeyOf(parse(c.b)); (a == b) != c.same {
			t.Errorf("%s has the key %q, and %s has %q", c.a, a, c.b, b)
		}
	}
}

func FuzzEveryEventGetsALabel(f *testing.F) {
	for _, seed := range []string{"{é} <(> «\"»", "{/} < >", "{ed}<'s>", "{tricks} <a> to [CODE] x", "{-}", "{,}", "{ing up}"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, marked string) {
		th, event := parse(marked)
		phrase.KeyOf(th, event).Vaguer()
		for _, got := range []string{phrase.Event(th, event), phrase.Advice(th, event.Trigger)} {
			if got == "" || !utf8.ValidString(got) || strings.Contains(got, "\n") {
				t.Errorf("label %q", got)
			}
		}
	})
}
