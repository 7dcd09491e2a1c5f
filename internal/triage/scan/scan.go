// Package scan reads the reports of vulnerability scanners. A report that is
// cut off, or of no known format, is an error and never an empty report.
package scan

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"
	"unicode"

	"synat/internal/input"
	"synat/internal/jsonscan"
	"synat/internal/vuln"
)

// ErrUnknown is the error for a file that is no report.
var ErrUnknown = errors.New("not a report that synat knows: it reads Trivy, Grype, osv-scanner and govulncheck JSON, " +
	"SARIF, CycloneDX, CSV with a CVE column, and lists of ids")

// A Report is the content of one file.
type Report struct {
	Name    string
	Entries []Entry
	// KnowsKEV is set if the scanner marks every entry that is in KEV.
	KnowsKEV bool
	// Errors are for entries that could not be read, and Warnings for parts of
	// entries that were repaired or left out.
	Errors, Warnings []error
}

// An Entry is one result as its scanner states it. It may name several CVEs.
type Entry struct {
	// Vulnerability is what the report says of the flaw. The ID may be that of
	// one of the scanner's own checks.
	vuln.Vulnerability
	Title string
	// Advisories cover this flaw and perhaps others, so they are no aliases.
	Advisories []string

	Package Package
	Place   string   // the image, file or host
	Fixed   []string // versions, one for each branch
	Advice  string   // the scanner's words on what to do

	Rating Rating
	EPSS   *float64
	// KEV, Ransomware and Exploit are set if the scanner says so.
	KEV, Ransomware, Exploit bool
	Reach                    Reach
	// SetAside is the report's own reason why the entry needs no action.
	SetAside string
}

// A Rating is one party's word for a flaw's severity.
type Rating struct {
	Severity vuln.Severity
	Source   string
	// Distribution is set if the party built the package.
	Distribution bool
}

// Reach says whether the scanned program calls the flawed code. It may be empty.
type Reach string

// What call analysis can find.
const (
	Called    Reach = "called"
	NotCalled Reach = "not called"
)

type reader struct {
	Report
	file   *input.File
	stream govulncheckStream
	// unread holds the cells that were warned of.
	unread map[string]bool
}

// maxReport is some 800,000 findings, as Trivy writes them.
const maxReport = 1 << 30

// Read reads a whole report, which it knows by its content.
func Read(f *input.File) (*Report, error) {
	f.Limit(maxReport)
	r := &reader{Report: Report{Name: f.Name}, file: f, unread: map[string]bool{}}
	if err := r.read(); err != nil {
		return nil, err
	}
	return new(r.Report), nil // a copy, which lets go of the file's buffer
}

func (r *reader) read() error {
	head := bytes.TrimSpace(r.file.Head())
	switch format := r.jsonFormat(head); {
	case slices.Contains([]string{"", "null", "[]", "{}"}, string(head)):
		return errors.New("the report is empty, as a scan that failed would leave it")
	case format != nil:
		return r.documents(format)
	case head[0] == '<' && bytes.Contains(head, []byte("cyclonedx.org/schema/bom")):
		return r.cycloneDXML()
	case head[0] == '<', head[0] == '{', len(jsonscan.Keys(head)) > 0:
	default:
		if table, ok := findTable(r.file); ok {
			return r.table(table)
		}
		if isList(string(head)) {
			return r.list()
		}
	}
	if _, err := r.file.Discard(input.HeadSize); err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	return ErrUnknown
}

// A format reads one JSON document.
type format func(jsonscan.Scanner) error

// jsonFormat knows a document by its start. It is nil for any other text.
func (r *reader) jsonFormat(head []byte) format {
	keys := jsonscan.Keys(head)
	holds := func(text string) bool { return bytes.Contains(head, []byte(text)) }
	switch {
	case keys["matches"], keys["ignoredMatches"], keys["descriptor"] && holds(`"grype"`):
		return decoded(r.grype)
	case keys["ArtifactName"], keys["ClusterName"], keys["SchemaVersion"] && (keys["Metadata"] || keys["Results"]),
		keys["Target"] && keys["Vulnerabilities"], (keys["Results"] || keys["Resources"] || keys["Target"]) && holds(`"VulnerabilityID"`):
		return decoded(r.trivy)
	case keys["runs"]:
		return decoded(r.sarif)
	case keys["bomFormat"], keys["specVersion"], keys["$schema"] && holds("cyclonedx"), keys["components"] && holds(`"bom-ref"`):
		return decoded(r.cycloneDX)
	case keys["config"] && holds(`"protocol_version"`), keys["Vulns"], keys["Calls"]:
		return decoded(r.govulncheck)
	case keys["results"] && (keys["experimental_config"] || holds(`"packages"`) || len(keys) == 1 && len(head) < 40):
		return decoded(r.osvScanner)
	}
	return nil
}

func decoded[T any](add func(*T) error) format {
	return func(s jsonscan.Scanner) error {
		var document T
		if err := s.Decode(&document); err != nil {
			return err
		}
		return add(&document)
	}
}

// glance is how much of each further document is looked at.
const glance = 8 << 10

// documents reads a JSON document, or a stream or array of them, as cat or jq
// makes of several scanners' reports. One that doesn't show its format has that
// of the one before.
func (r *reader) documents(read format) error {
	s := jsonscan.New(r.file)
	err := s.Values(func() error {
		if other := r.jsonFormat(s.Ahead(r.file.Head(), glance)); other != nil {
			read = other
		}
		return read(s)
	})
	return cmp.Or(err, r.finishGovulncheck())
}

// sound yields the entries of a list that could be decoded, and reports the others.
func sound[T any](r *reader, list []jsonscan.Entry[T]) iter.Seq[*T] {
	return func(yield func(*T) bool) {
		r.Entries = slices.Grow(r.Entries, len(list))
		for i := range list {
			if list[i].Err != nil {
				r.reject(list[i].Err)
			} else if !yield(&list[i].Value) {
				return
			}
		}
	}
}

func (r *reader) reject(err error) {
	r.Errors = append(r.Errors, fmt.Errorf("entry %d: %w", len(r.Entries)+len(r.Errors)+1, err))
}

// maxAliases bounds the ids that each of an entry's CVEs takes along.
const maxAliases = 200

func (r *reader) add(e Entry) {
	if e.ID = normalize(e.ID); e.ID == "" {
		r.reject(errors.New("it has no id"))
		return
	}
	aliases := make([]string, len(e.Aliases))
	for i, id := range e.Aliases {
		aliases[i] = normalize(id)
	}
	e.Aliases = slices.DeleteFunc(vuln.Distinct(aliases), func(id string) bool { return id == "" || id == e.ID })
	others := 0
	for _, id := range e.Aliases {
		if !vuln.IsCVE(id) {
			others++
		}
	}
	if others > maxAliases {
		r.reject(fmt.Errorf("%.40s has more than the limit of %d ids that are no CVE's", e.ID, maxAliases))
		return
	}
	vuln.SortScores(e.Scores)
	r.Entries = append(r.Entries, e)
}

// normalize leaves the names of a scanner's own checks as they are.
func normalize(id string) string {
	if id = strings.TrimSpace(id); vuln.IsCVE(id) || leadingID(id) == id {
		return vuln.NormalizeID(id)
	}
	return id
}

func (r *reader) score(e *Entry, stated vuln.CVSS) {
	if err := e.AddScore(stated); err != nil {
		r.Warnings = append(r.Warnings, fmt.Errorf("%.60s: %w", e.ID, err))
	}
}

// chance returns an EPSS score, or nil for a number that can't be one.
func chance(n float64) *float64 {
	if n >= 0 && n <= 1 {
		return &n
	}
	return nil
}

// versions splits a list such as "2.6.7.5, 2.8.11.1". What has no digit, such as
// "N/A" or "or later", is no version.
func versions(list string) []string {
	words := strings.FieldsFunc(list, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`,;|<>=()[]"'`, r) })
	return slices.DeleteFunc(words, func(word string) bool { return !strings.ContainsFunc(word, unicode.IsDigit) })
}

// at joins the parts of a place that are not empty.
func at(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ": ")
}
