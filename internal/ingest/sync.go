package ingest

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path"
	"strings"
	"time"

	"synat/internal/fetch"
	"synat/internal/input"
	"synat/internal/kb"
)

const (
	// maxDownload is several times the largest feed, the CVE list of 0.7 GB.
	maxDownload = 4 << 30
	// maxSmall bounds a document that describes a download.
	maxSmall = 8 << 20
	// attempts is how often a download that breaks off is started.
	attempts = 3
)

var (
	errNotFound = errors.New("404 Not Found")
	errBrokeOff = errors.New("the download broke off")
)

type syncer struct {
	*run
	client *http.Client
	now    time.Time
}

// Sync downloads and imports the feeds that have changed. Nothing of a download
// is stored before all of it has come. The error is for what ended the run; the
// summary counts the other failures.
func Sync(ctx context.Context, base *kb.Base, client *http.Client, feeds []Feed, o Options) (Summary, error) {
	s := syncer{&run{Options: o, ctx: ctx, base: base, download: true}, client, time.Now().UTC()}
	for _, f := range feeds {
		var err error
		switch f.publisher {
		case "nvd":
			err = s.nvd(f.address)
		case "cve":
			err = s.cve(f.address)
		default:
			err = s.fetch(f.name, f.address, nil)
		}
		if s.stopped() {
			break
		}
		if err != nil {
			s.fail(fmt.Errorf("%s: %w", f.name, err))
		}
	}
	return s.finish()
}

func (s syncer) mark(name string) kb.FeedMark {
	mark, err := s.base.FeedMark(s.ctx, "sync:"+name)
	if err != nil {
		s.err = err
	}
	if s.Replace {
		mark.Version = ""
	}
	return mark
}

// A version tells whether a download is the same as last time: before it starts
// if the server gives validators, and else by its digest.
type version struct{ digest, host, etag, modified string }

func (v version) String() string { return v.digest + "\n" + v.host + "\n" + v.etag + "\n" + v.modified }

func parseVersion(text string) version {
	lines := strings.Split(text+"\n\n\n", "\n")
	return version{lines[0], lines[1], lines[2], lines[3]}
}

// fetch imports one file, unless it is unchanged. verify, if set, can refuse it.
func (s syncer) fetch(name string, address *url.URL, verify func(*os.File) error) error {
	mark := s.mark(name)
	file, err := os.CreateTemp("", "synat-sync-*")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	defer file.Close()

	old := parseVersion(mark.Version)
	current, err := s.save(file, address, old)
	for attempt := 1; errors.Is(err, errBrokeOff) && attempt < attempts; attempt++ {
		current, err = s.save(file, address, old)
	}
	if err != nil {
		return err
	}
	if mark.Version = current.String(); current.digest == old.digest {
		s.Unchanged++
		s.pending.Marks = append(s.pending.Marks, mark)
		return nil
	}
	if verify != nil {
		if err := verify(file); err != nil {
			return err
		}
	}
	if _, err := file.Seek(0, io.SeekStart); err != nil {
		return err
	}
	label := path.Base(address.Path)
	s.read(source{name: label, mark: mark}, input.Read(label, file))
	return nil
}

// save downloads into a file. If the server says that nothing changed, it returns old.
func (s syncer) save(file *os.File, address *url.URL, old version) (version, error) {
	header := http.Header{}
	if old.host == address.Host && old.etag != "" {
		header.Set("If-None-Match", old.etag)
	} else if old.host == address.Host && old.modified != "" {
		header.Set("If-Modified-Since", old.modified)
	}
	resp, err := s.get(address, header)
	if err != nil {
		return old, err
	}
	defer resp.Body.Close()
	if resp.StatusCode == http.StatusNotModified {
		return old, nil
	}
	if err := file.Truncate(0); err != nil {
		return old, err
	}
	hash := sha256.New()
	size, err := io.Copy(io.MultiWriter(io.NewOffsetWriter(file, 0), hash), io.LimitReader(resp.Body, maxDownload+1))
	if _, disk := errors.AsType[*os.PathError](err); disk {
		return old, err
	} else if err != nil {
		return old, fmt.Errorf("%s: %w: %w", shown(address), errBrokeOff, err)
	} else if size > maxDownload {
		return old, fmt.Errorf("%s: larger than the limit of %d GB", shown(address), maxDownload>>30)
	}
	return version{hex.EncodeToString(hash.Sum(nil)), address.Host, resp.Header.Get("ETag"), resp.Header.Get("Last-Modified")}, nil
}

func (s syncer) get(address *url.URL, header http.Header) (*http.Response, error) {
	req, err := http.NewRequestWithContext(s.ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return nil, err
	}
	req.Header = header
	resp, err := s.client.Do(req)
	if err != nil {
		// These errors quote the address, with any secret in it.
		for cause, ok := errors.AsType[*url.Error](err); ok; cause, ok = errors.AsType[*url.Error](err) {
			err = cause.Err
		}
		return nil, fmt.Errorf("%s: %w", shown(address), err)
	}
	if resp.StatusCode == http.StatusOK || resp.StatusCode == http.StatusNotModified && len(header) > 0 {
		return resp, nil
	}
	_ = resp.Body.Close() // nothing was read
	if resp.StatusCode == http.StatusNotFound {
		return nil, fmt.Errorf("%s: %w", shown(address), errNotFound)
	}
	return nil, fmt.Errorf("%s: %s", shown(address), fetch.Status(resp))
}

// small returns a short document that describes a download.
func (s syncer) small(address *url.URL) ([]byte, error) {
	resp, err := s.get(address, http.Header{})
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	return io.ReadAll(http.MaxBytesReader(nil, resp.Body, maxSmall))
}

// shown leaves out the parts of an address that may hold a secret.
func shown(address *url.URL) string {
	return (&url.URL{Scheme: address.Scheme, Host: address.Host, Path: address.Path}).String()
}

// since returns when a feed of many files was last complete, or zero.
func (s syncer) since(name string) time.Time {
	t, _ := time.Parse(time.RFC3339, s.mark(name).Version)
	return t
}

// attempt runs the downloads of a feed of many files and, if none fails, sets
// the feed's mark.
func (s syncer) attempt(name, version string, downloads func() error) error {
	s.settle()
	failures := s.Failures
	err := downloads()
	if s.settle(); err == nil && s.Failures == failures && version != "" {
		s.pending.Marks = append(s.pending.Marks, kb.FeedMark{Source: "sync:" + name, Version: version})
	}
	return err
}
