package scan

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"synat/internal/sheet"
	"synat/internal/vuln"
)

// advisoryID matches the ids of the public databases other than CVE.
const advisoryID = `GHSA(?:-[0-9a-z]{4}){3}|(?:GO|PYSEC|RUSTSEC|MAL|OSV|GSD|HSEC|PSF|ELSA|ALAS\d*)-\d{4}-\d+|` +
	`(?:RH|AL|RL)SA-\d{4}:\d+|(?:DSA|DLA|USN)-\d+(?:-\d+)?|SNYK(?:-\w+)+-\d+`

var (
	anyAdvisory = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)\b(?:` + advisoryID + `)\b`) })
	startingID  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)^(?:CVE-\d{4}-\d{4,9}|` + advisoryID + `)\b`) })
)

// leadingID returns the id that a text starts with, or "".
func leadingID(text string) string { return startingID().FindString(text) }

// findIDs returns the ids in a text, the CVE ids first.
func findIDs(text string) []string {
	if vuln.IsCVE(text) {
		return []string{text}
	}
	return append(vuln.FindCVEs(text), anyAdvisory().FindAllString(text, -1)...)
}

// isList reports whether at least half of the lines start with an id. A text
// that only mentions some is no list: what else it says would be lost.
func isList(head string) bool {
	lines, ids := 0, 0
	for line := range strings.Lines(head) {
		if line = uncommented(line); line == "" {
			continue
		}
		lines++
		start := strings.TrimLeft(line, "-*•\"'0123456789.) \t")
		if first, _, _ := strings.Cut(start, " "); len(findIDs(first)) > 0 {
			ids++
		}
	}
	return ids > 0 && 2*ids >= lines
}

func uncommented(line string) string {
	line, _, _ = strings.Cut(" "+line, " #")
	if sheet.Key(line) == "" {
		return ""
	}
	return strings.TrimSpace(line)
}

const maxLine = 64 << 20

func (r *reader) list() error {
	for line, err := range r.file.Lines(maxLine) {
		if err != nil {
			return fmt.Errorf("line %d: %w", line.Number, errors.Unwrap(err)) // The caller names the file.
		}
		text := uncommented(string(line.Text))
		ids := findIDs(text)
		for _, id := range ids {
			r.add(Entry{Vulnerability: vuln.Vulnerability{ID: id}})
		}
		err = vuln.CheckCVEs(text)
		if heading := len(r.Entries) == 0; err == nil && text != "" && len(ids) == 0 && !heading {
			err = fmt.Errorf("%.60q is not a vulnerability's id", text)
		}
		if err != nil {
			r.Errors = append(r.Errors, fmt.Errorf("line %d: %w", line.Number, err))
		}
	}
	return nil
}
