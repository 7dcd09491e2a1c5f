package scan

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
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
		if e, err := r.tableEntry(row, &c); err != nil {
			r.Errors = append(r.Errors, fmt.Errorf("line %d: %w", row.Line, err))
		} else {
			r.add(e)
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
	switch check := row.Get(c.check); {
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
	if port := row.Get(c.port); e.Place != "" && port != "" && port != "0" {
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
	e.Rating = Rating{Severity: vuln.ParseSeverity(row.Get(c.severity)), Source: "the report"}
	if level, err := strconv.Atoi(row.Get(c.severity)); c.qualys && err == nil && 1 <= level && level <= 5 {
		e.Rating.Severity = vuln.Severity(level)
	}
	for i, version := range tableVersions {
		// Qualys writes "9.9 (AV:N/...)".
		number, vector, _ := strings.Cut(row.Get(c.scores[i]), "(")
		score, err := sheet.Number(number)
		if err != nil && strings.ContainsFunc(number, unicode.IsDigit) { // unlike "N/A", it may have been a score
			r.Warnings = append(r.Warnings, fmt.Errorf("line %d: left out the CVSS score: %w", row.Line, err))
		}
		if vector = cmp.Or(vector, row.Get(c.vectors[i])); !strings.Contains(vector, "AV:") {
			vector = ""
		}
		r.score(e, vuln.CVSS{Version: version, Vector: vector, Score: score, Source: "the report"})
	}
	if epss, err := sheet.Number(row.Get(c.epss)); err == nil {
		e.EPSS = chance(epss)
	}
	yes := func(column int) bool {
		word := strings.ToLower(row.Get(column))
		return word == "yes" || word == "true" || word == "y" || word == "1"
	}
	e.KEV, e.Exploit = yes(c.kev), yes(c.exploit)
}
