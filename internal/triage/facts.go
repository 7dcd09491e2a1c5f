package triage

import (
	"context"
	"fmt"
	"maps"
	"time"

	"synat/internal/rank"
	"synat/internal/vuln"
)

// facts are what the knowledge base holds on the findings' flaws.
type facts struct {
	Options
	records     map[string]*vuln.Vulnerability
	evidence    map[string][]vuln.Evidence
	epss        vuln.EPSS
	forecasts   map[string]rank.Entry
	kevReleased time.Time
}

func (k *facts) loadRecords(ctx context.Context, ids []string) error {
	if k.Knowledge == nil {
		return nil
	}
	records, err := k.Knowledge.LookupVulnerabilities(ctx, ids)
	if err != nil {
		return err
	}
	maps.Copy(records, k.records)
	k.records = records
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
	if err := k.loadRecords(ctx, ids); err != nil {
		return err
	}
	if k.evidence, k.epss, err = k.Knowledge.LookupSignals(ctx, ids); err != nil {
		return err
	}
	if k.kevReleased, err = k.Knowledge.KEVReleased(ctx); err != nil {
		return err
	}
	if err := k.Knowledge.RefreshForecast(ctx); err != nil {
		return err
	}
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
	case len(k.records)+len(k.evidence)+len(k.epss.Scores) == 0 && k.kevReleased.IsZero():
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
