package forecast

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

const (
	maxReasons = 4
	// notable is the least change in the log of the odds that is worth a reason.
	notable = 0.25
)

// Reasons says what moved flaw i's chance the most, and by what factor against
// the odds of an average flaw.
func (m *Model) Reasons(i int) []string {
	s := m.today
	if s.listed(i) {
		return []string{"known exploited, in CISA's KEV since " + s.traits[i].listed.String()}
	}
	f := s.facts(i, Horizon)
	var effects [topics]float64
	for k, value := range s.values(f) {
		effects[s.features[k].topic] += m.weights[k] * (value - m.typical[k])
	}
	var order []topic
	for t := baseline + 1; t < topics; t++ {
		if math.Abs(effects[t]) >= notable {
			order = append(order, t)
		}
	}
	slices.SortStableFunc(order, func(a, b topic) int { return cmp.Compare(math.Abs(effects[b]), math.Abs(effects[a])) })
	var reasons []string
	for _, t := range order[:min(len(order), maxReasons)] {
		reasons = append(reasons, s.describe(t, i, f, effects[t] > 0)+" (odds ×"+twoDigits(math.Exp(effects[t]))+")")
	}
	if len(reasons) == 0 {
		return []string{"nothing sets it apart from an average vulnerability"}
	}
	return reasons
}

func (s *snapshot) describe(t topic, i int, f *facts, raises bool) string {
	flaw := &s.Flaws[i]
	either := func(up, down string) string {
		if raises {
			return up
		}
		return down
	}
	switch t {
	case aboutExploits:
		return f.exploits.describe()
	case aboutAge:
		return either("newer", "older") + " than most, published " + flaw.Published.String()
	case aboutText:
		if words := s.text.strongest(i, 3); raises && len(words) > 0 {
			return `described like flaws in KEV: "` + strings.Join(words, `", "`) + `"`
		}
		return either("described at length", "described unlike flaws in KEV")
	case aboutSeverity:
		return f.severity.describe(len(flaw.Scores) > 0, raises)
	case aboutProduct:
		return f.describeProduct(flaw.Vendor, flaw.Product, raises)
	case aboutWeakness:
		if flaw.CWE == "" {
			return "no known weakness"
		}
		return flaw.CWE + " is exploited " + either("more", "less") + " often than most weaknesses"
	}
	if f.epss == 0 {
		return "no EPSS score"
	}
	return "EPSS is " + either("high", "low") + " at " + Percent(f.epss)
}

func (x exploits) describe() string {
	var known []string
	for _, sign := range []struct {
		present bool
		name    string
	}{
		{x.reported, "reported as exploited"}, {x.metasploit, "a Metasploit module"}, {x.exploitDB, "an Exploit-DB entry"},
		{x.nuclei, "a nuclei template"}, {x.pocs == 1, "a proof of concept on GitHub"},
		{x.pocs > 1, strconv.Itoa(x.pocs) + " proofs of concept on GitHub"},
	} {
		if sign.present {
			known = append(known, sign.name)
		}
	}
	return cmp.Or(strings.Join(known, ", "), "no known public exploit")
}

func (v *severity) describe(scored, raises bool) string {
	if !scored {
		return "no CVSS score"
	}
	text := "CVSS " + strconv.FormatFloat(v.score, 'f', 1, 64)
	switch {
	case raises && v.unaided == 1 && v.total == 1:
		return text + ", full control with no help from a user"
	case raises && v.total == 1:
		return text + ", full control"
	case raises && v.unaided == 1:
		return text + ", needs no help from a user"
	case !raises && v.reads == 0:
		return text + ", exposes little or no data"
	}
	return text
}

func (f *facts) describeProduct(vendor, product string, raises bool) string {
	maker, own, batch := f.groups[byVendor], f.groups[byProduct], f.groups[byBatch]
	if vendor, product = family(vendor), family(product); !strings.HasPrefix(vendor, product) {
		product = strings.TrimSpace(vendor + " " + product)
	}
	switch {
	case own.members == 0:
		return "no known product"
	case !raises && batch.members >= 10:
		return fmt.Sprintf("one of %d flaws published for %s in one week", batch.members, product)
	case raises && own.armedLift > notable && own.armedLift >= maker.listedLift:
		return "flaws in " + product + " often get exploits"
	case raises && maker.listings > 0:
		return fmt.Sprintf("KEV lists %d of the %d flaws of %s", maker.listings, maker.members, vendor)
	case raises:
		return fmt.Sprintf("%s has many flaws, and this one came with few others", product)
	}
	return fmt.Sprintf("KEV lists %d of the %d flaws of %s", own.listings, own.members, product)
}

// Percent spells a chance with two significant digits, such as "0.031%", and
// never rounds it up to certainty.
func Percent(chance float64) string {
	if chance >= 0.995 && chance < 1 {
		return ">99%"
	}
	return twoDigits(100*chance) + "%"
}

func twoDigits(x float64) string { return strconv.FormatFloat(significant(x, 2), 'f', -1, 64) }

// significant rounds a number that is not negative to some significant digits.
func significant(x float64, digits int) float64 {
	if x == 0 {
		return 0
	}
	places := digits - 1 - int(math.Floor(math.Log10(x)))
	if places < 0 {
		return math.Round(x/math.Pow10(-places)) * math.Pow10(-places)
	}
	return math.Round(x*math.Pow10(places)) / math.Pow10(places)
}
