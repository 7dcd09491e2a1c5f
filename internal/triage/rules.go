package triage

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"synat/internal/input"
	"synat/internal/sheet"
	"synat/internal/version"
	"synat/internal/vuln"
)

// A Rule sets aside the findings of one flaw, under any of its ids.
type Rule struct {
	ID string
	// Package and Version narrow the rule, where they are set.
	Package, Version string
	// Until is the rule's last day, or zero if it never expires.
	Until  time.Time
	Reason string
}

const maxRule = 64 << 10

// ReadRules reads one rule a line, as in
//
//	CVE-2021-44228 package:log4j-core until:2027-03-31 # JNDI is disabled
//
// An id with spaces goes in double quotes. "exp:" is "until:", as Trivy spells it.
func ReadRules(f *input.File) (rules []Rule, err error) {
	for line, err := range f.Lines(maxRule) {
		if err != nil {
			return nil, err
		}
		if line.Text[0] == '#' {
			continue
		}
		rule, err := parseRule(string(line.Text))
		if err != nil {
			return nil, f.At(line.Number, err)
		}
		rules = append(rules, rule)
	}
	return rules, nil
}

func parseRule(line string) (rule Rule, err error) {
	line = strings.Join(strings.Fields(line), " ")
	if quoted, ok := strings.CutPrefix(line, `"`); ok {
		if rule.ID, line, ok = strings.Cut(quoted, `"`); !ok {
			return rule, errors.New("the quotation mark is never closed")
		}
	} else {
		rule.ID, line, _ = strings.Cut(line, " ")
		// Such a rule would never match, and nobody would know why.
		if id := vuln.NormalizeID(rule.ID); strings.HasPrefix(id, "CVE") && !vuln.IsCVE(id) || strings.ContainsAny(id, ",;") {
			return rule, fmt.Errorf("%.40q is not an id: write one a line, with a space before any #", rule.ID)
		}
	}
	line, rule.Reason, _ = strings.Cut(" "+line, " #")
	if rule.Reason = strings.TrimSpace(rule.Reason); rule.ID == "" {
		return rule, errors.New("the rule has no id")
	}
	until := ""
	fields := map[string]*string{"package": &rule.Package, "version": &rule.Version, "until": &until, "exp": &until}
	for field := range strings.FieldsSeq(line) {
		name, value, _ := strings.Cut(field, ":")
		switch into := fields[strings.ToLower(name)]; {
		case value == "":
			return rule, fmt.Errorf("%.40q is not package:NAME, version:VERSION or until:DATE; a reason goes after #", field)
		case into == nil:
			return rule, fmt.Errorf("unknown field %.40q: use package, version or until", name)
		case *into != "":
			return rule, fmt.Errorf("%.40q comes twice: write a rule for each", name)
		default:
			*into = value
		}
	}
	if until == "" {
		return rule, nil
	}
	if rule.Until, err = (sheet.Dates{}).Parse(until); err == nil && rule.Until.IsZero() {
		err = fmt.Errorf("%.40q is too long ago", until) // It would stand for no end.
	}
	return rule, err
}

func (r *Rule) covers(f *Finding) bool {
	p := f.stated.Package
	return (r.Package == "" || strings.EqualFold(r.Package, p.Name) || strings.EqualFold(r.Package, looseKey(p).Name)) &&
		(r.Version == "" || version.Trim(r.Version) == version.Trim(p.Version))
}

// applyRules sets findings aside, and notes the rules that need a second look.
func applyRules(findings []*Finding, rules []Rule, today time.Time) (notes []string) {
	if len(rules) == 0 {
		return nil
	}
	byID := map[string][]*Rule{}
	for i, r := range rules {
		byID[vuln.NormalizeID(r.ID)] = append(byID[vuln.NormalizeID(r.ID)], &rules[i])
	}
	for _, f := range findings {
		if f.setAside != "" {
			continue
		}
		var expired *Rule
		for _, id := range slices.Concat([]string{f.ID}, f.Aliases, f.knownAliases) {
			for _, r := range byID[vuln.NormalizeID(id)] {
				switch {
				case !r.covers(f):
				case r.Until.IsZero():
					f.setAside = strings.TrimSuffix("ignored: "+r.Reason, ": ")
				case vuln.Day(today).After(r.Until):
					expired = r
				default:
					f.setAside = strings.TrimSuffix("ignored until "+day(r.Until)+": "+r.Reason, ": ")
				}
			}
		}
		switch {
		case f.setAside != "" && f.urgency > ordinary:
			notes = append(notes, f.ID+" is ignored, though it is known exploited.")
		case f.setAside == "" && expired != nil:
			f.Why = append(f.Why, "its ignore rule expired after "+day(expired.Until))
			notes = append(notes, "The ignore rule for "+f.ID+" expired after "+day(expired.Until)+".")
		}
	}
	return vuln.Distinct(notes)
}
