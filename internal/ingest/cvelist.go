package ingest

import (
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"synat/internal/jsonscan"
)

// maxDeltas is the gap past which the whole CVE list is the smaller download.
const maxDeltas = 60 * 24 * time.Hour

// cve takes the CVE list's latest release: the whole list at first, later the
// change of each day since, and always today's change so far.
func (s syncer) cve(latest *url.URL) error {
	release, err := s.cveRelease(latest)
	if err != nil {
		return err
	}
	return s.attempt("cve", release.day.Format(time.RFC3339), func() error {
		since, err := s.since("cve"), errNotFound
		if release.day.Sub(since) <= maxDeltas {
			err = nil
			for day := since; day.Before(release.day) && err == nil; day = day.AddDate(0, 0, 1) {
				date := day.Format(time.DateOnly)
				err = s.fetch("cve:day", release.whole.JoinPath("../..", "cve_"+date+"_at_end_of_day", date+"_delta_CVEs_at_end_of_day.zip"), nil)
			}
		}
		if errors.Is(err, errNotFound) {
			err = s.fetch("cve:whole", release.whole, nil)
		}
		if err != nil || release.today == nil {
			return err
		}
		return s.fetch("cve:today", release.today, nil)
	})
}

type cveRelease struct {
	day          time.Time // that the whole list is from
	whole, today *url.URL
}

func (s syncer) cveRelease(address *url.URL) (release cveRelease, err error) {
	text, err := s.small(address)
	if err != nil {
		return release, err
	}
	var reply struct {
		Assets []struct {
			Name string `json:"name"`
			URL  string `json:"browser_download_url"`
		} `json:"assets"`
	}
	if err := jsonscan.Unmarshal(text, &reply); err != nil {
		return release, fmt.Errorf("%s: %w", shown(address), err)
	}
	for _, asset := range reply.Assets {
		link, err := address.Parse(asset.URL)
		switch date, rest, _ := strings.Cut(asset.Name, "_"); {
		case err != nil:
		case strings.HasPrefix(rest, "all_CVEs"):
			release.whole = link
			release.day, _ = time.Parse(time.DateOnly, date) // checked below
		case strings.HasPrefix(rest, "delta_CVEs"):
			release.today = link
		}
	}
	if release.day.IsZero() {
		return release, fmt.Errorf("%s: the release has no dated list of all CVEs", shown(address))
	}
	return release, nil
}
