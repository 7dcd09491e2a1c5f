// Package feed reads vulnerabilities, evidence and EPSS scores in their
// publishers' formats. Fields that it doesn't know never fail a file.
package feed

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"time"

	"synat/internal/input"
	"synat/internal/jsonscan"
	"synat/internal/vuln"
)

// ErrUnknown is the error for a file that is no feed. Such a file is left unread.
var ErrUnknown = errors.New("not a feed that synat knows")

// A Result is the content of one file.
type Result struct {
	vuln.Batch
	// Format names the feed, for people.
	Format string
	// Whole is set if the file is a publisher's whole list, which should not shrink.
	Whole bool
	// Missing counts the entries that the file announces and doesn't hold.
	Missing int
	// Errors are for entries that were left out, and Warnings for parts of
	// entries that were repaired or left out.
	Errors, Warnings []error
}

// Options say what a file cannot say itself.
type Options struct {
	// Today dates the evidence of feeds that have no dates.
	Today time.Time
	// Kind, if set, is the kind of the evidence in a plain list of ids and dates.
	Kind vuln.Kind
}

type reader struct {
	Result
	Options
	file *input.File
}

// maxFile is several times the largest feed, a year of NVD.
const maxFile = 2 << 30

// Read reads a whole file, which it knows by its content. A file that is cut
// off or broken gives an error and nothing else.
func Read(f *input.File, o Options) (*Result, error) {
	r := &reader{Options: o, file: f}
	format, read := r.recognize()
	if read == nil {
		return nil, ErrUnknown
	}
	r.Format = format
	f.Limit(maxFile)
	if err := read(); err != nil {
		return nil, err
	}
	return new(r.Result), nil // a copy, which lets go of the file's buffer
}

func (r *reader) recognize() (format string, read func() error) {
	head := r.file.Head()
	keys := jsonscan.Keys(head)
	holds := func(text string) bool { return bytes.Contains(head, []byte(text)) }
	switch {
	case keys["CVE_Items"], keys["CVE_data_type"]:
		return "", func() error { return errors.New("NVD has withdrawn its 1.1 feeds: import the 2.0 feeds instead") }
	case keys["catalogVersion"], keys["vulnerabilities"] && holds(`"cveID"`):
		return "CISA KEV", r.kev
	case keys["resultsPerPage"], keys["vulnerabilities"] && holds(`"cve"`) && !keys["bomFormat"]:
		return "NVD", r.nvd
	case keys["cveMetadata"], keys["containers"] && holds(`"providerMetadata"`), keys["dataType"] && holds("CVE_RECORD"):
		return "CVE records", func() error { return records(r, r.cve) }
	case keys["id"] && (keys["modified"] || keys["schema_version"] || keys["aliases"]), keys["affected"]:
		return "OSV", func() error { return records(r, r.osv) }
	case keys["ID"] && keys["Info"]:
		return "nuclei", r.nuclei
	case keys["html_url"] && keys["full_name"]:
		return "PoC-in-GitHub", r.poc
	case len(keys) > 0 && holds(`"fullname"`) && holds(`"references"`):
		return "Metasploit", r.metasploit
	case len(keys) > 0:
		return "", nil
	case isOSVYAML(head):
		return "OSV", r.osvYAML
	}
	return r.recognizeTable()
}

// records reads a file that is a JSON record, or a stream or array of them.
func records[T any](r *reader, add func(*T) error) error {
	s := jsonscan.New(r.file)
	return s.Values(each(r, s, add))
}

// each returns a function that reads one entry. An entry that is sound JSON but
// makes no sense is reported, and the rest still follow.
func each[T any](r *reader, s jsonscan.Scanner, add func(*T) error) func() error {
	n := 0
	return func() error {
		raw, err := s.Raw()
		if err != nil {
			return err
		}
		n++
		var entry T
		if err = jsonscan.Unmarshal(raw, &entry); err == nil {
			err = add(&entry)
		}
		if err != nil {
			r.Errors = append(r.Errors, fmt.Errorf("entry %d: %w", n, err))
		}
		return nil
	}
}

func cveID(text string) (string, error) {
	id := vuln.NormalizeID(text)
	if !vuln.IsCVE(id) {
		return "", fmt.Errorf("%.40q is not a CVE id", text)
	}
	return id, nil
}

// A draft is a record under construction.
type draft struct {
	vuln.Vulnerability
	warnings []error
}

func (d *draft) warn(err error) {
	if err != nil {
		d.warnings = append(d.warnings, fmt.Errorf("%.40s: %w", d.ID, err))
	}
}

func (d *draft) date(text string) time.Time {
	if text == "" {
		return time.Time{}
	}
	t, err := vuln.ParseTime(text)
	d.warn(err)
	return t
}

// weakness skips the likes of NVD-CWE-noinfo, which name no CWE.
func (d *draft) weakness(id string) {
	if number, ok := strings.CutPrefix(id, "CWE-"); ok && number != "" && strings.Trim(number, "0123456789") == "" {
		d.CWEs = append(d.CWEs, id)
	}
}

func (d *draft) product(vendor, name string) {
	spell := func(text string) string {
		if text = strings.ToLower(strings.Join(strings.Fields(text), "_")); text == "n/a" || text == "unknown" {
			return ""
		}
		return text
	}
	if p := (vuln.Product{Vendor: spell(vendor), Name: spell(name)}); p.Name != "" {
		d.Products = append(d.Products, p)
	}
}

func (d *draft) finish() vuln.Vulnerability {
	d.Description = strings.TrimSpace(d.Description)
	d.CWEs, d.Products, d.References = vuln.Distinct(d.CWEs), vuln.Distinct(d.Products), vuln.Distinct(d.References)
	vuln.SortScores(d.Scores)
	return d.Vulnerability
}

func (r *reader) keep(d *draft) {
	r.Vulnerabilities = append(r.Vulnerabilities, d.finish())
	r.Warnings = append(r.Warnings, d.warnings...)
}

// Parts that several formats share.
type (
	text struct {
		Lang  string `json:"lang"`
		Value string `json:"value"`
	}
	reference struct {
		URL string `json:"url"`
	}
	affected struct {
		Vendor  string `json:"vendor"`
		Product string `json:"product"`
	}
	cvssData struct {
		Vector string  `json:"vectorString"`
		Score  float64 `json:"baseScore"`
	}
	ssvcData struct {
		Options []map[string]any `json:"options"`
	}
)

func (d *draft) describe(texts []text) {
	for _, t := range texts {
		if strings.HasPrefix(t.Lang, "en") {
			d.Description = t.Value
			return
		}
	}
	if len(texts) > 0 {
		d.Description = texts[0].Value
	}
}

func (d *draft) refer(references []reference) {
	for _, ref := range references {
		if ref.URL != "" {
			d.References = append(d.References, ref.URL)
		}
	}
}

func (d *draft) score(data cvssData, version, source string) {
	d.warn(d.AddScore(vuln.CVSS{Version: version, Vector: data.Vector, Score: data.Score, Source: source}))
}

// decide reads SSVC's options, which NVD and CVE records spell differently.
func (d *draft) decide(data ssvcData) {
	for _, option := range data.Options {
		for name, value := range option {
			word, _ := value.(string)
			switch word = strings.ToLower(word); strings.ToLower(strings.ReplaceAll(name, " ", "")) {
			case "exploitation":
				d.SSVC.Exploitation = word
			case "automatable":
				d.SSVC.Automatable = word
			case "technicalimpact":
				d.SSVC.TechnicalImpact = word
			}
		}
	}
}
