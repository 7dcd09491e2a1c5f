// Package stackexchange reads threads from Stack Overflow and its sister sites:
// from data dumps, Data Explorer results, saved API replies and the live API.
// A thread is a question with its accepted answer, or else its best-voted one.
package stackexchange

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"synat/internal/forum"
)

// A site is a host name, such as "security.stackexchange.com", or "" if unknown.
type site string

var sitePattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`([a-z0-9]+\.)*((stackexchange|stackoverflow|superuser|serverfault|askubuntu|stackapps)\.com|mathoverflow\.net)`)
})

// siteIn finds the last site that a path names.
func siteIn(path string) site {
	found := sitePattern().FindAllString(strings.ToLower(path), -1)
	if len(found) == 0 {
		return ""
	}
	return site(strings.TrimPrefix(found[len(found)-1], "www."))
}

// siteLinked finds the first, since a user may be named after another site.
func siteLinked(address string) site { return siteIn(sitePattern().FindString(address)) }

// siteNamed takes a site as people name it: "security", "superuser" or an address.
func siteNamed(name string) site {
	name = strings.ToLower(strings.TrimSpace(name))
	for _, suffix := range []string{"", ".com", ".net"} {
		if found := siteLinked(name + suffix); found != "" {
			return found
		}
	}
	if whole := name + ".stackexchange.com"; siteIn(whole) == site(whole) {
		return site(whole)
	}
	return ""
}

// CheckSite refuses a name that can be no site's.
func CheckSite(name string) error {
	if siteNamed(name) == "" {
		return fmt.Errorf("%q is not a Stack Exchange site, such as stackoverflow or security.stackexchange.com", name)
	}
	return nil
}

// source is the site as a thread names it.
func (s site) source() string {
	if s == "" {
		return "stackexchange"
	}
	return strings.TrimSuffix(string(s), ".com")
}

// short is the site as the API names it.
func (s site) short() string { return strings.TrimSuffix(s.source(), ".stackexchange") }

// link returns the address of a question, answer or user.
func (s site) link(kind string, id int64) string {
	if s == "" || id <= 0 {
		return ""
	}
	return fmt.Sprintf("https://%s/%s/%d", s, kind, id)
}

// filter fills in the paper's rules for reading a whole site: a security
// tag, no negative score and an accepted answer. They pick security out of
// other talk, so a site that has no other talk goes without.
func (s site) filter(run *forum.Run) forum.Filter {
	f := run.Filter
	if f.All || slices.Contains([]string{"security", "crypto", "reverseengineering", "tor"}, s.short()) {
		return f
	}
	run.Defaulted.Store(true)
	if len(f.Tags) == 0 {
		f.Tags = securityTags
	}
	if f.MinScore == nil {
		f.MinScore = new(0)
	}
	if f.Accepted == nil {
		f.Accepted = new(true)
	}
	return f
}

// securityTags each cost a live run one request, of 300 a day without a key.
var securityTags = []string{
	"security", "websecurity", "network-security", "android-security", "firebase-security", "spring-security",
	"exploit", "malware", "penetration-testing", "owasp", "secure-coding", "shellcode", "buffer-overflow",
	"xss", "csrf", "sql-injection", "code-injection", "javascript-injection", "xxe", "ssrf", "clickjacking",
	"directory-traversal", "content-security-policy", "session-hijacking", "session-fixation",
	"man-in-the-middle", "spoofing", "phishing", "brute-force", "ddos", "denial-of-service",
	"cryptography", "encryption", "passwords", "password-protection", "jwt",
}
