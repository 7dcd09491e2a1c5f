package ingest

import (
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/klauspost/compress/gzip"

	"synat/internal/vuln"
)

const (
	// firstNVDYear's feed also holds the years before.
	firstNVDYear = 2002
	// modifiedReach is safely within the eight days that the modified feed covers.
	modifiedReach = 6 * 24 * time.Hour
)

// An nvdMeta is what NVD says of a feed beside it.
type nvdMeta struct {
	modified time.Time
	sha256   string // of the unpacked feed
}

// nvd takes only the modified feed if that reaches back to the last sync, and
// otherwise first each year whose hash has changed.
func (s syncer) nvd(folder *url.URL) error {
	recent, err := s.nvdMeta(folder, "modified")
	if err != nil && !errors.Is(err, errNotFound) { // a mirror may hold only the years
		return err
	}
	hasRecent, complete := err == nil, ""
	if hasRecent {
		complete = recent.modified.Format(time.RFC3339)
	}
	return s.attempt("nvd", complete, func() error {
		if !hasRecent || recent.modified.Sub(s.since("nvd")) > modifiedReach {
			if err := s.nvdYears(folder); err != nil || !hasRecent {
				return err
			}
		}
		return s.nvdFeed(folder, "modified", recent)
	})
}

func (s syncer) nvdYears(folder *url.URL) error {
	var absent []string
	for year := firstNVDYear; year <= s.now.Year() && !s.stopped(); year++ {
		name := strconv.Itoa(year)
		meta, err := s.nvdMeta(folder, name)
		switch {
		case errors.Is(err, errNotFound):
			// A new year's feed takes some days to appear.
			if year < s.now.Year() {
				absent = append(absent, name)
			}
		case err != nil:
			return err // the other years would fail alike, and slowly
		default:
			if err := s.nvdFeed(folder, name, meta); err != nil {
				s.fail(fmt.Errorf("nvd: %w", err))
			}
		}
	}
	if len(absent) > 0 {
		s.fail(fmt.Errorf("nvd: %s has no feed for %s", shown(folder), strings.Join(absent, ", ")))
	}
	return nil
}

func (s syncer) nvdMeta(folder *url.URL, name string) (meta nvdMeta, err error) {
	address := folder.JoinPath("nvdcve-2.0-" + name + ".meta")
	text, err := s.small(address)
	if err != nil {
		return meta, err
	}
	for line := range strings.Lines(string(text)) {
		switch key, value, _ := strings.Cut(strings.TrimSpace(line), ":"); key {
		case "lastModifiedDate":
			meta.modified, err = vuln.ParseTime(value)
		case "sha256":
			meta.sha256 = strings.ToLower(value)
		}
	}
	if err != nil || meta.modified.IsZero() || meta.sha256 == "" {
		return meta, fmt.Errorf("%s: not an NVD meta file with a date and a hash", shown(address))
	}
	return meta, nil
}

func (s syncer) nvdFeed(folder *url.URL, name string, meta nvdMeta) error {
	if s.mark("nvd-hash:"+name).Version == meta.sha256 {
		s.Unchanged++
		return nil
	}
	address := folder.JoinPath("nvdcve-2.0-" + name + ".json.gz")
	verified := false
	verify := func(file *os.File) error {
		unpacked, err := gzip.NewReader(io.NewSectionReader(file, 0, maxDownload))
		sum := ""
		if err == nil {
			sum, err = digest(unpacked)
		}
		if verified = err == nil && sum == meta.sha256; !verified {
			return fmt.Errorf("%s: the download doesn't have its published hash, so the old data stays", shown(address))
		}
		return nil
	}
	return s.attempt("nvd-hash:"+name, meta.sha256, func() error {
		err := s.fetch("nvd:"+name, address, verify)
		if err == nil && !verified {
			return fmt.Errorf("%s: the feed is older than its published hash; try again later", shown(address))
		}
		return err
	})
}
