package triage

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"synat/internal/rank"
	"synat/internal/triage/scan"
	"synat/internal/vuln"
)

// facts are what the knowledge base holds on some findings' flaws.
type facts struct {
	Options
	records     map[string]*vuln.Vulnerability
	evidence    map[string][]vuln.Evidence
	epss        vuln.EPSS
	forecasts   map[string]rank.Entry
	kevReleased time.Time
	// known is set once the base has had anything on a flaw.
	known bool
}

// lookupSize is how many findings' facts are held at a time.
const lookupSize = 10_000

// advisories returns the records of the entries that name no CVE.
func (k *facts) advisories(ctx context.Context, reports []*scan.Report) (map[string]*vuln.Vulnerability, error) {
	if k.Knowledge == nil {
		return nil, nil //nolint:nilnil // a nil map is an empty one
	}
	return k.Knowledge.LookupVulnerabilities(ctx, advisoryIDs(reports))
}

func (k *facts) weighAll(ctx context.Context, findings []*Finding) (err error) {
	if k.Knowledge != nil {
		if k.kevReleased, err = k.Knowledge.KEVReleased(ctx); err != nil {
			return err
		}
		if err := k.Knowledge.RefreshForecast(ctx); err != nil {
			return err
		}
	}
	// In order of id, each lookup reads one stretch of the base.
	byID := slices.SortedFunc(slices.Values(findings), func(a, b *Finding) int { return strings.Compare(a.ID, b.ID) })
	for some := range slices.Chunk(byID, lookupSize) {
		if err := k.load(ctx, some); err != nil {
			return err
		}
		for _, f := range some {
			k.weigh(f)
		}
	}
	return nil
}

func (k *facts) load(ctx context.Context, findings []*Finding) (err error) {
	if k.Knowledge == nil {
		return nil
	}
	ids := make([]string, len(findings))
	for i, f := range findings {
		ids[i] = f.ID
	}
	ids = sortedSet(ids)
	if k.records, err = k.Knowledge.LookupVulnerabilities(ctx, ids); err != nil {
		return err
	}
	if k.evidence, k.epss, err = k.Knowledge.LookupSignals(ctx, ids); err != nil {
		return err
	}
	k.known = k.known || len(k.records)+len(k.evidence)+len(k.epss.Scores) > 0
	k.forecasts, err = k.Knowledge.Forecasts(ctx, ids)
	return err
}

// staleAfter is the age from which KEV is likely to have missed a listing.
const staleAfter = 14 * 24 * time.Hour

// notes say where the order rests on less than it could.
func (k *facts) notes(findings []*Finding, knowsKEV bool) (notes []string) {
	open, unforecast := 0, 0
	for _, f := range findings {
		if f.setAside == "" {
			if open++; f.Forecast == nil && f.urgency == ordinary {
				unforecast++
			}
		}
	}
	switch {
	case open == 0:
		return nil
	case !k.known && k.kevReleased.IsZero():
		return []string{"Nothing is imported about these flaws, so they are ranked from the reports' own facts alone. " +
			"Run 'synat sync' to add known exploitation and the forecast."}
	case unforecast > 0:
		notes = append(notes, fmt.Sprintf("The knowledge base has no forecast for %d of %d findings. "+
			"Those are ranked from their severity, EPSS and known exploits.", unforecast, open))
	}
	if !knowsKEV {
		notes = append(notes, "KEV is not imported, so known exploitation may be missed. Run 'synat sync kev'.")
	} else if !k.kevReleased.IsZero() && k.Today.Sub(k.kevReleased) > staleAfter {
		notes = append(notes, fmt.Sprintf("KEV is from %s, so later listings are missed. Run 'synat sync'.", day(k.kevReleased)))
	}
	return notes
}

func day(t time.Time) string { return t.Format(time.DateOnly) }
