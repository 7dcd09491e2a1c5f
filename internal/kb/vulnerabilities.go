package kb

import (
	"context"
	"fmt"
	"time"

	"synat/internal/vuln"
)

// FeedRevision returns a number that grows whenever vulnerabilities, evidence
// or EPSS scores change. It is 0 for a base that never had any.
func (b *Base) FeedRevision(ctx context.Context) (revision int64, err error) {
	err = b.view(ctx, func(t *txn) error {
		_, err := t.get("SELECT revision FROM feed_state", into{&revision})
		return err
	})
	return revision, err
}

// wholeVulnerability returns the record with exactly this id, references and all.
func wholeVulnerability(t *txn, id string) (v vuln.Vulnerability, found bool, err error) {
	var row vulnerabilityRow
	var urls string
	found, err = t.get("SELECT "+vulnerabilityColumns+", urls FROM vulnerabilities JOIN vulnerability_references USING (n) WHERE id = ?",
		append(row.columns(), &urls), id)
	v = row.record()
	v.References = splitList(urls, "\n")
	return v, found, err
}

// Vulnerability returns the record that has an id or alias, however it is typed.
func (b *Base) Vulnerability(ctx context.Context, id string) (v vuln.Vulnerability, err error) {
	id = vuln.NormalizeID(id)
	err = b.view(ctx, func(t *txn) error {
		owners, err := column[string](t, "SELECT id FROM vulnerability_aliases WHERE alias = ?", id)
		if err != nil {
			return err
		}
		for _, owner := range append([]string{id}, owners...) {
			var found bool
			if v, found, err = wholeVulnerability(t, owner); found || err != nil {
				return err
			}
		}
		return fmt.Errorf("%s: %w", id, ErrNotFound)
	})
	return v, err
}

// LookupVulnerabilities returns the records of normalized ids, without their
// references. An id that is another record's alias gives that record, unless it
// is a CVE id. One that is unknown is absent.
func (b *Base) LookupVulnerabilities(ctx context.Context, ids []string) (map[string]*vuln.Vulnerability, error) {
	records := make(map[string]*vuln.Vulnerability, len(ids))
	err := b.view(ctx, func(t *txn) error {
		var asked string
		var row vulnerabilityRow
		return t.each(`SELECT asked, `+vulnerabilityColumns+` FROM (
				SELECT value AS asked, value AS id FROM json_each(?1)
				UNION ALL
				SELECT alias, a.id FROM json_each(?1) CROSS JOIN vulnerability_aliases a ON alias = value WHERE value NOT GLOB 'CVE-*'
			) CROSS JOIN vulnerabilities USING (id)`, append(into{&asked}, row.columns()...), func() error {
			if records[asked] == nil || asked == row.id {
				records[asked] = new(row.record())
			}
			return nil
		}, encode(ids))
	})
	return records, err
}

func eachEvidence(t *txn, f func(vuln.Evidence), where string, args ...any) error {
	var e vuln.Evidence
	var kind string
	var date, due int64
	return t.each("SELECT * FROM vulnerability_evidence "+where+" ORDER BY id, kind, ref",
		into{&e.ID, &kind, &e.Ref, &date, &e.Undated, &due, &e.Ransomware}, func() error {
			e.Kind, e.Date, e.Due = vuln.Kind(kind), fromUnix(date), fromUnix(due)
			f(e)
			return nil
		}, args...)
}

// EvidenceOf returns the evidence of one normalized id.
func (b *Base) EvidenceOf(ctx context.Context, id string) (found []vuln.Evidence, err error) {
	err = b.view(ctx, func(t *txn) error {
		return eachEvidence(t, func(e vuln.Evidence) { found = append(found, e) }, "WHERE id = ?", id)
	})
	return found, err
}

// LookupSignals returns the evidence and the latest EPSS scores of normalized ids.
func (b *Base) LookupSignals(ctx context.Context, ids []string) (evidence map[string][]vuln.Evidence, epss vuln.EPSS, err error) {
	evidence = map[string][]vuln.Evidence{}
	if len(ids) == 0 {
		return evidence, epss, nil
	}
	err = b.view(ctx, func(t *txn) error {
		if epss, err = latestEPSS(t, time.Time{}, ids...); err != nil {
			return err
		}
		return eachEvidence(t, func(e vuln.Evidence) { evidence[e.ID] = append(evidence[e.ID], e) },
			"WHERE id IN (SELECT value FROM json_each(?))", encode(ids))
	})
	return evidence, epss, err
}

// FeedStats says what a base holds of the feeds, and how fresh that is.
type FeedStats struct {
	Vulnerabilities int               `json:"vulnerabilities"`
	Rejected        int               `json:"rejected"`
	Evidence        map[vuln.Kind]int `json:"evidence"`
	EPSSDays        int               `json:"epss_days"`
	KEVReleased     time.Time         `json:"kev_released,omitzero"`
	LatestEPSS      time.Time         `json:"latest_epss,omitzero"`
}

// KEVReleased returns the day of the stored KEV catalogue, or zero if there is none.
func (b *Base) KEVReleased(ctx context.Context) (time.Time, error) {
	var released int64
	err := b.view(ctx, func(t *txn) error {
		_, err := t.get("SELECT kev_released FROM feed_state", into{&released})
		return err
	})
	return fromUnix(released), err
}

// FeedStats counts the vulnerabilities, the evidence and the days of EPSS.
func (b *Base) FeedStats(ctx context.Context) (FeedStats, error) {
	s := FeedStats{Evidence: map[vuln.Kind]int{}}
	err := b.view(ctx, func(t *txn) error {
		var released, latest int64
		if _, err := t.get(`SELECT * FROM (SELECT count(*) FROM vulnerabilities), (SELECT count(*) FROM vulnerabilities WHERE rejected),
			(SELECT count(*), ifnull(max(day), 0) FROM epss_days), (SELECT kev_released FROM feed_state)`,
			into{&s.Vulnerabilities, &s.Rejected, &s.EPSSDays, &latest, &released}); err != nil {
			return err
		}
		s.KEVReleased, s.LatestEPSS = fromUnix(released), fromUnix(latest)
		var kind string
		var n int
		return t.each("SELECT kind, count(*) FROM vulnerability_evidence GROUP BY kind", into{&kind, &n}, func() error {
			s.Evidence[vuln.Kind(kind)] = n
			return nil
		})
	})
	return s, err
}
