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

// ReadRules reads one rule a line, as in
//
//	CVE-2021-44228 package:log4j-core until:2027-03-31 # JNDI is disabled
//
// An id with spaces goes in double quotes. "exp:" is "until:", as Trivy spells it.
func ReadRules(f *input.File) (rules []Rule, err error) {
	for line, err := range f.Lines(64 << 10) {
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
	line, rule.Reason, _ = strings.Cut(strings.ReplaceAll(line, "\t", " "), " #")
	end := " "
	if line[0] == '"' {
		line, end = line[1:], `"`
	}
	rule.ID, line, _ = strings.Cut(line, end)
	if rule.Reason = strings.TrimSpace(rule.Reason); rule.ID == "" {
		return rule, errors.New("the rule has no id")
	}
	for field := range strings.FieldsSeq(line) {
		switch name, value, _ := strings.Cut(field, ":"); {
		case value == "":
			return rule, fmt.Errorf("%.40q is not package:NAME, version:VERSION or until:DATE; a reason goes after #", field)
		case strings.EqualFold(name, "package"):
			rule.Package = value
		case strings.EqualFold(name, "version"):
			rule.Version = value
		case strings.EqualFold(name, "until"), strings.EqualFold(name, "exp"):
			if rule.Until, err = (sheet.Dates{}).Parse(value); err != nil {
				return rule, err
			}
		default:
			return rule, fmt.Errorf("unknown field %.40q: use package, version or until", name)
		}
	}
	return rule, nil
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
