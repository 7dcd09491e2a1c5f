package triage

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"synat/internal/vuln"
)

// Exposure says whether the scanned assets can be reached from the internet.
// Empty is unknown.
type Exposure string

// The exposures.
const (
	Public   Exposure = "public"
	Internal Exposure = "internal"
)

// A Deadline is the time that CISA's directive BOD 26-04 allows for a fix.
type Deadline struct {
	// Text is such as "14 days", "next upgrade" or "3 to 14 days".
	Text string `json:"text"`
	// Days is set if the inputs settle on one number.
	Days int `json:"days,omitempty"`
	// Forensics is set if the asset must also be checked for compromise.
	Forensics bool `json:"forensics,omitempty"`
	// Unknown names the missing inputs, where they leave a range.
	Unknown []string `json:"unknown,omitempty"`

	soonest, latest term
}

// A term is a number of days, but for these two.
type term int

const (
	threeWithForensics term = 0
	nextUpgrade        term = math.MaxInt32
)

// terms holds the directive's table. The bits of an index say, from the highest:
// in KEV, exposed publicly, automatable, total impact.
var terms = [16]term{
	nextUpgrade, nextUpgrade, 60, 60,
	60, 14, 14, 3,
	14, 14, 14, threeWithForensics,
	14, threeWithForensics, 3, threeWithForensics,
}

// deadline tries each value of the unknown inputs. It returns nil if they
// leave open whether there is a date at all.
func deadline(kev bool, exposure Exposure, ssvc vuln.SSVC) *Deadline {
	cases := []int{0}
	if kev {
		cases[0] = 8
	}
	var unknown []string
	for _, in := range []struct {
		bit                  int
		name, value, no, yes string
	}{
		{4, "exposure", string(exposure), string(Internal), string(Public)},
		{2, "automatable", ssvc.Automatable, "no", "yes"},
		{1, "technical impact", ssvc.TechnicalImpact, "partial", "total"},
	} {
		for i, c := range cases {
			switch in.value {
			case in.no:
			case in.yes:
				cases[i] = c | in.bit
			default:
				cases, unknown = append(cases, c|in.bit), append(unknown, in.name)
			}
		}
	}
	soonest, latest := nextUpgrade, threeWithForensics
	for _, c := range cases {
		soonest, latest = min(soonest, terms[c]), max(latest, terms[c])
	}
	if latest == nextUpgrade && soonest != latest {
		return nil
	}
	return newDeadline(soonest, latest, slices.Compact(unknown))
}

func newDeadline(soonest, latest term, unknown []string) *Deadline {
	d := &Deadline{soonest: soonest, latest: latest}
	switch first, last := max(3, soonest), max(3, latest); {
	case soonest == nextUpgrade:
		d.Text = "next upgrade"
	case latest == threeWithForensics:
		d.Text, d.Days, d.Forensics = "3 days, with forensics", 3, true
	case soonest == threeWithForensics && last == 3:
		d.Text, d.Days, d.Unknown = "3 days, perhaps with forensics", 3, unknown
	case first == last:
		d.Text, d.Days = fmt.Sprintf("%d days", last), int(last)
	default:
		d.Text, d.Unknown = fmt.Sprintf("%d to %d days", first, last), unknown
	}
	return d
}

func (d *Deadline) String() string {
	if len(d.Unknown) > 0 {
		return d.Text + " (unknown: " + strings.Join(d.Unknown, ", ") + ")"
	}
	return d.Text
}

// tightest returns the deadline of a fix. It can wait for the next upgrade only
// if every finding is known to.
func tightest(findings []*Finding) *Deadline {
	soonest, latest, all := nextUpgrade, nextUpgrade, true
	var unknown []string
	for _, f := range findings {
		if all = all && f.Deadline != nil; f.Deadline != nil {
			soonest, latest = min(soonest, f.Deadline.soonest), min(latest, f.Deadline.latest)
			unknown = append(unknown, f.Deadline.Unknown...)
		}
	}
	if latest == nextUpgrade && !all {
		return nil
	}
	return newDeadline(soonest, latest, vuln.Distinct(unknown))
}
