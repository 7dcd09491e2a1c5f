package scan

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"synat/internal/input"
	"synat/internal/sheet"
	"synat/internal/vuln"
	"synat/internal/vuln/feed"
)

func idColumn(h sheet.Header) int {
	if i := feed.CVEColumn(h); i >= 0 || len(h) < 2 {
		return i
	}
	return h.Column("vulnerability", "advisory", "advisoryid")
}

func findTable(f *input.File) (*sheet.Table, bool) {
	if t, ok := sheet.Find(f, func(h sheet.Header) bool { return len(h) > 1 && idColumn(h) >= 0 }); ok {
		return t, true
	}
	// Of a table with an "ID" column, only the rows can say what the ids are.
	if len(vuln.FindCVEs(string(f.Head()))) == 0 {
		return nil, false
	}
	return sheet.Find(f, func(h sheet.Header) bool { return len(h) > 1 && h.Has("id") })
}

// columns are the places of a table's columns, under the names that Nessus,
// Tenable, OpenVAS, Qualys and people give them. An absent one is -1.
type columns struct {
	id, check, title, description, advice        int
	name, installed, fixed, product, place, port int
	severity, state, epss, kev, exploit          int
	scores, vectors                              [4]int // of the versions in tableVersions
	qualys                                       bool
}

var tableVersions = [4]string{"4.0", "3.1", "2.0", ""}

func findColumns(h sheet.Header) columns {
	c := columns{
		id:          idColumn(h),
		check:       h.Column("pluginid", "plugin", "definitionid", "nvtoid", "qid"),
		title:       h.Column("pluginname", "definitionname", "nvtname", "title", "name", "vulnerabilityname"),
		description: h.Column("description", "definitiondescription", "summary", "threat", "synopsis", "definitionsynopsis"),
		advice:      h.Column("solution", "definitionsolution", "remediation", "recommendation"),
		name:        h.Column("package", "packagename", "pkgname", "component", "componentname", "library", "product", "software"),
		installed:   h.Column("installedversion", "installed", "packageversion", "componentversion", "currentversion", "version"),
		fixed:       h.Column("fixedversion", "fixversion", "fixedin", "fixedinversion", "patchedversion"),
		product:     h.Column("productdetectionresult"),
		place:       h.Column("host", "ipaddress", "ip", "assetname", "assetdisplayipv4address", "hostname", "asset", "image", "target", "server", "location"),
		port:        h.Column("port"),
		severity:    h.Column("risk", "severity", "definitionseverity", "riskfactor"),
		state:       h.Column("vulnerabilitystate", "vulnstatus", "state"),
		epss:        h.Column("epss", "epssscore"),
		kev:         h.Column("kev", "cisakev", "knownexploited", "inkev"),
		exploit:     h.Column("exploitavailable", "exploit", "metasploit"),
		scores: [4]int{
			h.Column("cvssv40basescore", "cvssv4basescore", "cvssv4", "definitioncvss4basescore"),
			h.Column("cvssv30basescore", "cvssv3basescore", "cvss3basescore", "definitioncvss3basescore", "cvss3base", "cvss31base", "cvssv3", "cvssv3score", "cvss3"),
			h.Column("cvssv20basescore", "cvssv2basescore", "definitioncvss2basescore", "cvssv2", "cvssv2score"),
			h.Column("cvssbasescore", "cvssbase", "cvssscore", "cvss"),
		},
		vectors: [4]int{
			h.Column("cvssv4vector", "definitioncvss4basevector"),
			h.Column("cvssv3vector", "cvss3vector", "definitioncvss3basevector"),
			h.Column("cvssv2vector", "definitioncvss2basevector"),
			h.Column("cvssvector", "vector"),
		},
		qualys: h.Has("qid"),
	}
	if c.id < 0 {
		c.id = h.Column("id")
	}
	// A person's "fixed" may be a wish, so only a scanner's is believed.
	if c.check < 0 {
		c.state = -1
	}
	return c
}

func (r *reader) table(t *sheet.Table) error {
	c := findColumns(t.Header)
	for row, err := range t.Rows() {
		if err != nil {
			return err
		}
		// A row that is in doubt still counts, since a finding too many is the lesser harm.
		e, err := r.tableEntry(row, &c)
		if err == nil {
			r.add(e)
			err = cmp.Or(t.Fits(row), vuln.CheckCVEs(row.Get(c.id)))
		}
		if err != nil {
			r.Errors = append(r.Errors, fmt.Errorf("line %d: %w", row.Line, err))
		}
	}
	return nil
}

func (r *reader) tableEntry(row sheet.Row, c *columns) (Entry, error) {
	e := Entry{Title: row.Get(c.title), Place: row.Get(c.place), Fixed: versions(row.Get(c.fixed))}
	e.Description, e.Advice = row.Get(c.description), strings.Join(strings.Fields(row.Get(c.advice)), " ")
	if strings.EqualFold(e.Advice, "n/a") {
		e.Advice = ""
	}
	ids := findIDs(row.Get(c.id))
	if len(ids) == 0 {
		ids = findIDs(leadingID(row.Get(c.check)))
	}
	switch check := whole(row.Get(c.check)); {
	case len(ids) > 0:
		e.ID, e.Aliases = ids[0], ids[1:]
	case check != "":
		e.ID = "check " + check
	case e.Title != "" && !strings.Contains(strings.ToUpper(row.Get(c.id)), "CVE"):
		e.ID = e.Title
	case row.Get(c.id) == "":
		return e, errors.New("the row has no id")
	default:
		return e, fmt.Errorf("%.40q is not a vulnerability's id", row.Get(c.id))
	}
	if port := whole(row.Get(c.port)); e.Place != "" && port != "" && port != "0" {
		e.Place += ":" + port
	}
	c.locate(&e, row)
	r.tableFacts(&e, row, c)
	switch state := strings.ToLower(row.Get(c.state)); {
	case state == "fixed":
		e.SetAside = "the report says that it is fixed"
	case len(ids) == 0 && e.Rating.Severity == vuln.Negligible:
		e.SetAside = "the report gives it as information only"
	}
	return e, nil
}

// whole undoes what a spreadsheet made of a whole number.
func whole(cell string) string {
	if n, err := sheet.Whole(cell); err == nil && cell[0] != '0' {
		return strconv.FormatInt(n, 10)
	}
	return cell
}

var (
	upgradeSolution = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:Upgrade|Update) to (\D.*?) (?:version )?(\d[\w.-]*\w) or (?:later|higher|newer)\.?$`)
	})
	detectedProduct = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`cpe:/.:([^:\s]+):([^:\s]+):([^:\s]+)`) })
)

// locate finds the package, which network scanners name only in their texts.
func (c *columns) locate(e *Entry, row sheet.Row) {
	if name := row.Get(c.name); name != "" {
		e.Package = newPackage("", name, row.Get(c.installed), name)
		if e.Package.Ecosystem != "" { // the name is a package URL
			e.Package = newPackage("", "", row.Get(c.installed), name)
		}
	} else if m := upgradeSolution().FindStringSubmatch(e.Advice); m != nil {
		e.Package, e.Fixed = Package{Name: m[1]}, []string{m[2]}
	} else if m := detectedProduct().FindStringSubmatch(row.Get(c.product)); m != nil && e.Advice == "" {
		e.Package = Package{Name: m[1] + " " + m[2], Version: m[3]}
	}
}

func (r *reader) tableFacts(e *Entry, row sheet.Row, c *columns) {
	// leftOut warns, once for each wording, of a cell that says something.
	leftOut := func(what string, column int) {
		if cell := row.Get(column); !r.unread[what+cell] && !slices.Contains(blanks, sheet.Key(cell)) {
			r.unread[what+cell] = true
			r.Warnings = append(r.Warnings, fmt.Errorf("line %d: left out %.40q, which is not %s", row.Line, cell, what))
		}
	}
	if e.Rating = (Rating{Severity: c.rating(row), Source: "the report"}); e.Rating.Severity == vuln.Unrated {
		leftOut("a severity", c.severity)
	}
	for i, version := range tableVersions {
		// Qualys writes "9.9 (AV:N/...)", and some sheets only the vector.
		number, vector, _ := strings.Cut(row.Get(c.scores[i]), "(")
		score, err := sheet.Number(number)
		if strings.Contains(number, "AV:") {
			vector = number
		} else if err != nil && !strings.Contains(vector, "AV:") {
			leftOut("a CVSS score", c.scores[i])
		}
		if !strings.Contains(vector, "AV:") {
			vector = row.Get(c.vectors[i])
		}
		if !strings.Contains(vector, "AV:") {
			vector = ""
		}
		r.score(e, vuln.CVSS{Version: version, Vector: vector, Score: score, Source: "the report"})
	}
	if epss, err := sheet.Number(row.Get(c.epss)); err == nil {
		e.EPSS = chance(epss)
	}
	if e.EPSS == nil {
		leftOut("an EPSS score from 0 to 1, or with %", c.epss)
	}
	var known bool
	if e.KEV, known = yes(row.Get(c.kev)); !known {
		leftOut("yes, no or the day of a listing in KEV", c.kev)
	}
	e.Exploit, _ = yes(row.Get(c.exploit))
}

// blanks are the keys of cells that say nothing.
var blanks = []string{"", "na", "nan", "none", "null", "unknown", "unassigned", "unrated", "tbd"}

// rating takes a severity with any number beside it, as in "4 - High".
func (c *columns) rating(row sheet.Row) vuln.Severity {
	cell := row.Get(c.severity)
	if level, err := sheet.Whole(cell); c.qualys && err == nil && 1 <= level && level <= 5 {
		return vuln.Severity(level)
	}
	words := strings.FieldsFunc(cell, func(r rune) bool { return !unicode.IsLetter(r) })
	if len(words) != 1 {
		return vuln.Unrated
	}
	return vuln.ParseSeverity(words[0])
}

// yes reads a tick, which may also be the day on which it was earned.
func yes(cell string) (yes, known bool) {
	switch strings.ToLower(strings.TrimSuffix(cell, ".0")) {
	case "yes", "y", "true", "1", "x", "✓", "✔", "✅", "known", "kev":
		return true, true
	case "no", "n", "false", "0", "":
		return false, true
	}
	return sheet.IsDate(cell), sheet.IsDate(cell)
}
