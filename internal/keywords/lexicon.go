package keywords

import (
	"strings"
	"sync"

	"synat/internal/label"
)

// A kind says how far a keyword can be trusted to name an attack.
type kind int

const (
	// A plain verb, such as "read", is an attack only where an attacker does it.
	plain kind = iota + 1
	hostile
	technique
)

type keyword struct {
	kind   kind
	cwe    string
	stride label.Stride
}

const (
	plainVerbs = `execute send access change get create add read gain obtain modify decrypt redirect upload break delete
		view control crash insert retrieve guess recover replace determine overwrite extract download disclose leak
		reveal discover predict run alter edit`
	hostileVerbs = `steal stolen bypass inject intercept crack compromise trick manipulate capture forge impersonate craft
		hijack spoof enumerate sniff eavesdrop exfiltrate tamper escalate poison phish take_over`
	// Each line gives a CWE, a STRIDE letter and the names of one technique.
	techniques = `79 T xss stored_xss reflected_xss dom_xss cross_site_scripting html_injection
		89 T sql_injection sqli
		352 T csrf xsrf cross_site_request_forgery
		918 I ssrf server_side_request_forgery
		400 D dos ddos denial_of_service redos
		94 E rce remote_code_execution arbitrary_code_execution code_injection
		78 E command_injection
		307 S brute_force bruteforce dictionary_attack credential_stuffing
		300 I mitm man_in_the_middle
		1321 T prototype_pollution
		601 S open_redirect phishing
		1021 T clickjacking
		639 I idor insecure_direct_object_reference
		672 S subdomain_takeover
		287 S account_takeover authentication_bypass
		384 S session_fixation session_hijacking
		22 I path_traversal directory_traversal lfi
		611 I xxe
		120 E buffer_overflow memory_corruption use_after_free
		269 E privilege_escalation
		200 I information_disclosure
		208 I timing_attack side_channel_attack
		294 S replay_attack
		327 I known_plaintext_attack chosen_plaintext_attack padding_oracle length_extension birthday_attack`
)

// maxKeyword is the most words in a keyword.
const maxKeyword = 4

// lexicon holds the keywords by their words' stems.
var lexicon = sync.OnceValue(func() map[string]keyword {
	all := map[string]keyword{}
	add := func(names string, k keyword) {
		for name := range strings.FieldsSeq(names) {
			all[stem(strings.ReplaceAll(name, "_", " "))] = k
		}
	}
	add(plainVerbs, keyword{kind: plain})
	add(hostileVerbs, keyword{kind: hostile})
	for line := range strings.Lines(techniques) {
		fields := strings.SplitN(strings.TrimSpace(line), " ", 3)
		add(fields[2], keyword{technique, "CWE-" + fields[0], label.Strides[strings.Index("STRIDE", fields[1])]})
	}
	return all
})

// stem strips the ending of a phrase's last word, if that is not too short.
func stem(phrase string) string {
	for _, ending := range []string{"ing", "ed", "es", "e", "s"} {
		if rest, ok := strings.CutSuffix(phrase, ending); ok && len(rest) > 2 && !strings.HasSuffix(phrase, "ss") {
			return rest
		}
	}
	return phrase
}

// A list is words with a space on each side of each.
type list string

func (l list) has(word string) bool { return strings.Contains(string(l), " "+word+" ") }

const (
	attackers list = " attacker attackers adversary hacker hackers malicious eve mallory someone anyone allows allow allowing exploit "
	articles  list = " a an the his her their your my our its any some this that these those all "
	// boundaries end a noun phrase.
	boundaries list = " and or but by via through using with from to in into on at for as if when which that who because so then " +
		"is are was were can could will would may without it them attack attacks vulnerability "
	// After means comes how a thing is done, and after ends what it leads to.
	means     list = " by via through using with due because if when after "
	ends      list = " to allows allow allowing leads lead leading causes cause causing resulting so then thus and "
	tools     list = " via using through with "
	defences  list = " use add remove implement check restrict ensure upgrade encrypt disable sanitize validate avoid require escape verify limit "
	adviceCue list = " should must recommend always please "
)
