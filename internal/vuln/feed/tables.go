package feed

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"synat/internal/input"
	"synat/internal/sheet"
	"synat/internal/vuln"
)

// CVEColumn returns the column of a table that holds CVE ids, or -1.
func CVEColumn(h sheet.Header) int {
	return h.Column("cve", "cveid", "cves", "cveids", "definitioncve", "cvenumber", "cvename", "cvereferences",
		"vulnerabilitycveids", "vulnerabilityid", "vulnid")
}

func dateColumn(h sheet.Header) int {
	if i := h.Column("date", "dateadded", "firstseen", "seen", "observed", "day", "timestamp"); i >= 0 {
		return i
	}
	dated := func(name string) bool { return strings.Contains(name, "date") && !strings.Contains(name, "update") }
	// Beside a date of publication, it is the date of the sighting that is meant.
	for _, word := range []string{"exploit", "seen", "observ", "detect", ""} {
		if i := slices.IndexFunc(h, func(name string) bool { return dated(name) && strings.Contains(name, word) }); i >= 0 {
			return i
		}
	}
	return -1
}

func (r *reader) recognizeTable() (format string, read func() error) {
	exploitDB := func(h sheet.Header) bool { return h.Has("codes") && h.Has("datepublished") }
	t, ok := sheet.Find(r.file, func(h sheet.Header) bool {
		return exploitDB(h) || CVEColumn(h) >= 0 && (h.Has("epss") || dateColumn(h) >= 0)
	})
	if !ok {
		t, ok = findHeadless(r.file)
	}
	switch {
	case !ok || r.file.Ext() == ".md":
		return "", nil
	case t.Has("pluginid", "plugin", "qid", "nvtoid", "definitionid", "severity") && !t.Has("date"):
		return "", nil // a scanner's findings, with dates of their own, are no sign of exploitation
	case exploitDB(t.Header):
		return "Exploit-DB", func() error { return r.exploitDB(t) }
	case t.Has("epss"):
		return "EPSS", func() error { return r.epss(t) }
	case t.Has("dateadded") && t.Has("vendorproject"):
		return "CISA KEV", func() error { return r.kevTable(t) }
	}
	return "dated list", func() error { return r.datedList(t) }
}

// findHeadless finds a list that starts right away, with an id and a date.
func findHeadless(f *input.File) (*sheet.Table, bool) {
	isRow := func(h sheet.Header) bool {
		number, ok := strings.CutPrefix(h[0], "cve")
		return ok && number != "" && unicode.IsDigit(rune(number[0]))
	}
	isSound := func(h sheet.Header) bool {
		return isRow(h) && len(h[0]) >= len("cve20000000") && len(h) > 1 && len(h[1]) >= 4 && unicode.IsDigit(rune(h[1][0]))
	}
	t, ok := sheet.Find(f, isSound)
	if ok {
		t.Headless(sheet.Header{"cve", "date"}, isRow)
	}
	return t, ok
}

// A datedRow is evidence whose ids and dates are still to be read.
type datedRow struct {
	vuln.Evidence
	line           int
	ids, date, due string
}

// datedRows reads all rows before any date, as they tell how dates are written.
func (r *reader) datedRows(t *sheet.Table, convert func(sheet.Row) (datedRow, bool)) error {
	var rows []datedRow
	var values []string
	for row, err := range t.Rows() {
		if err != nil {
			return err
		}
		if d, ok := convert(row); ok {
			d.line = row.Line
			rows, values = append(rows, d), append(values, d.date, d.due)
		}
	}
	dates := sheet.NewDates(values)
	for _, row := range rows {
		ids := vuln.FindCVEs(row.ids)
		day, err := dates.Parse(row.date)
		if len(ids) == 0 {
			_, err = cveID(row.ids)
		} else if !slices.Contains(vuln.Kinds(), row.Kind) {
			err = fmt.Errorf("the kind %.40q is not one of %v", row.Kind, vuln.Kinds())
		}
		if err != nil {
			r.Errors = append(r.Errors, fmt.Errorf("line %d: %w", row.line, err))
			continue
		}
		if err := vuln.CheckCVEs(row.ids); err != nil && row.Kind != vuln.ExploitDB { // whose slips no user can mend
			r.Errors = append(r.Errors, fmt.Errorf("line %d: %w", row.line, err))
		}
		if row.Date = day; row.due != "" {
			if row.Due, err = dates.Parse(row.due); err != nil {
				r.Warnings = append(r.Warnings, fmt.Errorf("line %d: left out the deadline: %w", row.line, err))
			}
		}
		for _, row.ID = range ids {
			r.Evidence = append(r.Evidence, row.Evidence)
		}
	}
	return nil
}

func (r *reader) exploitDB(t *sheet.Table) error {
	r.Whole = true
	id, codes, published, added := t.Column("id"), t.Column("codes"), t.Column("datepublished"), t.Column("dateadded")
	return r.datedRows(t, func(row sheet.Row) (datedRow, bool) {
		d := datedRow{ids: row.Get(codes), date: cmp.Or(row.Get(published), row.Get(added))}
		d.Kind, d.Ref = vuln.ExploitDB, row.Get(id)
		return d, len(vuln.FindCVEs(d.ids)) > 0 // many exploits have no CVE
	})
}

func (r *reader) kevTable(t *sheet.Table) error {
	id, added, due, ransomware := CVEColumn(t.Header), t.Column("dateadded"), t.Column("duedate"), t.Column("knownransomwarecampaignuse")
	err := r.datedRows(t, func(row sheet.Row) (datedRow, bool) {
		d := datedRow{ids: row.Get(id), date: row.Get(added), due: row.Get(due)}
		d.Kind, d.Ransomware = vuln.KEV, strings.EqualFold(row.Get(ransomware), "Known")
		return d, true
	})
	r.closeCatalog(time.Time{})
	return err
}

// datedList reads ids and dates. They are of exploitation, unless a column or
// the options say otherwise.
func (r *reader) datedList(t *sheet.Table) error {
	kind, ref := vuln.Exploited, t.Column("ref", "reference", "source", "url")
	for _, known := range []struct {
		column string
		kind   vuln.Kind
	}{{"module", vuln.Metasploit}, {"template", vuln.Nuclei}, {"githubrepoid", vuln.PoC}} {
		if t.Has(known.column) {
			kind, ref = known.kind, t.Column(known.column)
		}
	}
	id, date, stated := CVEColumn(t.Header), dateColumn(t.Header), t.Column("kind")
	return r.datedRows(t, func(row sheet.Row) (datedRow, bool) {
		d := datedRow{ids: row.Get(id), date: row.Get(date)}
		d.Kind, d.Ref = cmp.Or(r.Kind, vuln.Kind(sheet.Key(row.Get(stated))), kind), strings.TrimPrefix(row.Get(ref), "/")
		return d, !strings.HasPrefix(row.Get(0), "#")
	})
}
