package triage

import (
	"cmp"
	"slices"
	"strings"

	"synat/internal/triage/scan"
	"synat/internal/version"
	"synat/internal/vuln"
)

// advisoryIDs returns the ids of the entries that name no CVE.
func advisoryIDs(reports []*scan.Report) (ids []string) {
	for _, r := range reports {
		for i := range r.Entries {
			if cves, others := split(&r.Entries[i].Vulnerability); len(cves) == 0 {
				ids = append(ids, others...)
			}
		}
	}
	return vuln.Distinct(ids)
}

// split returns the CVEs that a record stands for, and its other ids.
func split(v *vuln.Vulnerability) (cves, others []string) {
	for _, id := range append([]string{v.ID}, v.Aliases...) {
		if vuln.IsCVE(id) {
			cves = append(cves, id)
		} else {
			others = append(others, id)
		}
	}
	if len(cves) == 0 {
		cves = slices.DeleteFunc(slices.Clone(v.Upstream), func(id string) bool { return !vuln.IsCVE(id) })
	}
	return cves, others
}

// aliases joins the ids of one advisory, which are aliases of each other in any
// number of steps. Two CVEs are never joined: an advisory may cover many.
type aliases struct {
	parent map[string]string
	cves   map[string][]string // by root
}

func (a *aliases) root(id string) string {
	parent, ok := a.parent[id]
	if !ok {
		return id
	}
	a.parent[id] = a.root(parent)
	return a.parent[id]
}

func (a *aliases) learn(v *vuln.Vulnerability) {
	cves, others := split(v)
	if len(others) == 0 {
		return
	}
	root := a.root(others[0])
	for _, id := range others[1:] {
		if other := a.root(id); other != root {
			if preferID(other, root) < 0 {
				root, other = other, root
			}
			a.parent[other], cves = root, append(cves, a.cves[other]...)
		}
	}
	for _, cve := range cves {
		if !slices.Contains(a.cves[root], cve) {
			a.cves[root] = append(a.cves[root], cve)
		}
	}
}

// preferID puts first the id that more tools know. That of a malicious package
// says more still.
func preferID(a, b string) int {
	standing := func(id string) int {
		prefix, _, _ := strings.Cut(id, "-")
		return slices.Index([]string{"GHSA", "MAL"}, prefix)
	}
	return cmp.Or(standing(b)-standing(a), strings.Compare(a, b))
}

// flaws returns the ids of the findings that an entry makes, and their aliases.
func (a *aliases) flaws(e *scan.Entry) (ids, others []string) {
	if ids, others = split(&e.Vulnerability); len(ids) == 0 {
		root := a.root(e.ID)
		if ids = a.cves[root]; len(ids) == 0 {
			ids = []string{root}
		}
	}
	return ids, others
}

// packages gives a package one name, though some reports leave out its
// ecosystem or its Maven group, or write its name or version another way.
type packages struct {
	exact map[scan.Package]scan.Package
	loose map[scan.Package][]scan.Package
}

func exactKey(p scan.Package) scan.Package {
	if p.Name, p.Version = strings.ToLower(p.Name), version.Trim(p.Version); p.Ecosystem == "pypi" {
		p.Name = strings.NewReplacer("_", "-", ".", "-").Replace(p.Name)
	}
	return p
}

func looseKey(p scan.Package) scan.Package {
	return scan.Package{Name: strings.ToLower(p.Name[strings.LastIndexByte(p.Name, ':')+1:]), Version: version.Trim(p.Version)}
}

func vague(p scan.Package) bool {
	return p.Ecosystem == "" || p.Ecosystem == "maven" && !strings.Contains(p.Name, ":")
}

func (ps *packages) learn(p scan.Package) {
	key := exactKey(p)
	first, known := ps.exact[key]
	if !known && !vague(p) {
		ps.loose[looseKey(p)] = append(ps.loose[looseKey(p)], key)
	}
	if !known || p.Name+p.Version < first.Name+first.Version {
		ps.exact[key] = p
	}
}

func (ps *packages) name(p scan.Package) scan.Package {
	if vague(p) {
		if only := ps.loose[looseKey(p)]; len(only) == 1 && (p.Ecosystem == "" || p.Ecosystem == only[0].Ecosystem) {
			return ps.exact[only[0]]
		}
	}
	return ps.exact[exactKey(p)]
}

// merge returns one finding for each flaw in each package. records are those of
// the knowledge base, which know more aliases than a report may.
func merge(reports []*scan.Report, records map[string]*vuln.Vulnerability) (findings []*Finding) {
	ids := aliases{map[string]string{}, map[string][]string{}}
	names := packages{map[scan.Package]scan.Package{}, map[scan.Package][]scan.Package{}}
	for asked, record := range records {
		// A withdrawn advisory says nothing of the CVE that it names.
		if !record.Rejected || record.ID != asked {
			ids.learn(record)
		}
	}
	for _, r := range reports {
		for i := range r.Entries {
			ids.learn(&r.Entries[i].Vulnerability)
			names.learn(r.Entries[i].Package)
		}
	}
	type key struct {
		id, check string
		pkg       scan.Package
		setAside  bool
	}
	index := map[key]*Finding{}
	for _, r := range reports {
		for i := range r.Entries {
			e := &r.Entries[i]
			flaws, others := ids.flaws(e)
			k := key{pkg: names.name(e.Package), setAside: e.SetAside != ""}
			if k.pkg.Name == "" && e.Advice != "" {
				k.check = e.Title // with no package, the check stands for what is to be fixed
			}
			for _, k.id = range flaws {
				f := index[k]
				if f == nil {
					f = &Finding{ID: k.id, stated: stated{Package: k.pkg}, setAside: e.SetAside}
					index[k], findings = f, append(findings, f)
				}
				f.absorb(e, others, r.Name)
			}
		}
	}
	for _, f := range findings {
		f.Aliases = slices.DeleteFunc(sortedSet(f.Aliases), func(id string) bool { return id == f.ID })
		f.Fixed, f.Places, f.Reports = sortedSet(f.Fixed), sortedSet(f.Places), sortedSet(f.Reports)
	}
	return findings
}

func sortedSet(items []string) []string {
	slices.Sort(items)
	return slices.Compact(items)
}

// maxFacts bounds a finding's scores, of which the most trusted stay, and its
// weaknesses, since each entry is compared with all of them.
const maxFacts = 50

// absorb adds an entry's facts. Where reports disagree, the worse one stands,
// but a distribution's rating of its own package comes before any other.
func (f *Finding) absorb(e *scan.Entry, others []string, report string) {
	f.Aliases = append(append(f.Aliases, others...), e.Advisories...)
	f.Fixed, f.Reports = append(f.Fixed, e.Fixed...), append(f.Reports, report)
	if len(e.Fixed) > 0 && (len(f.fixes) == 0 || !slices.Equal(f.fixes[len(f.fixes)-1], e.Fixed)) {
		f.fixes = append(f.fixes, e.Fixed)
	}
	if e.Place != "" {
		f.Places = append(f.Places, e.Place)
	}
	told := f.account()
	told.Absorb(&vuln.Vulnerability{Description: e.Description, Scores: e.Scores, CWEs: e.CWEs})
	f.description, f.Scores, f.CWEs = told.Description, told.Scores[:min(len(told.Scores), maxFacts)], told.CWEs[:min(len(told.CWEs), maxFacts)]
	s := &f.stated
	s.Title, s.Advice = cmp.Or(s.Title, e.Title), cmp.Or(s.Advice, e.Advice)
	s.KEV, s.Ransomware, s.Exploit = s.KEV || e.KEV, s.Ransomware || e.Ransomware, s.Exploit || e.Exploit
	if f.Reach != scan.Called {
		f.Reach = cmp.Or(e.Reach, f.Reach)
	}
	if e.EPSS != nil && (f.EPSS == nil || *e.EPSS > *f.EPSS) {
		f.EPSS = e.EPSS
	}
	standing := func(r scan.Rating) int {
		if r.Distribution && r.Severity != vuln.Unrated {
			return int(r.Severity + vuln.Critical)
		}
		return int(r.Severity)
	}
	if standing(e.Rating) > standing(s.Rating) {
		s.Rating = e.Rating
	}
}

// account returns what is known of the flaw so far.
func (f *Finding) account() *vuln.Vulnerability {
	return &vuln.Vulnerability{Description: f.description, Scores: f.Scores, CWEs: f.CWEs}
}
