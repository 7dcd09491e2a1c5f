package ingest_test

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"synat/internal/ingest"
	"synat/internal/kb"
	"synat/internal/vuln"
)

// A mirror serves files on loopback to a base of its own.
type mirror struct {
	t    *testing.T
	base *kb.Base
	url  string

	mu     sync.Mutex
	files  map[string]string
	breaks int      // how many replies are still to break off
	sent   []string // the files that were sent, less those that only describe others
}

func newMirror(t *testing.T) *mirror {
	t.Helper()
	base, err := kb.Open(t.Context(), filepath.Join(t.TempDir(), "synat.db"))
	if err != nil {
		t.Fatal(err)
	}
	m := &mirror{t: t, base: base, files: map[string]string{}}
	server := httptest.NewServer(m)
	t.Cleanup(func() { server.Close(); _ = base.Close() })
	m.url = server.URL
	return m
}

func (m *mirror) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	m.mu.Lock()
	defer m.mu.Unlock()
	name := r.URL.Path[1:]
	content, ok := m.files[name]
	etag := fmt.Sprintf(`"%x"`, sha256.Sum256([]byte(content)))
	switch {
	case !ok:
		http.NotFound(w, r)
		return
	case r.Header.Get("If-None-Match") == etag:
		w.WriteHeader(http.StatusNotModified)
		return
	}
	w.Header().Set("ETag", etag)
	w.Header().Set("Content-Length", strconv.Itoa(len(content)))
	if m.breaks > 0 {
		m.breaks, content = m.breaks-1, content[:len(content)/2]
	} else if !strings.HasSuffix(name, ".meta") && name != "latest" {
		m.sent = append(m.sent, name)
	}
	fmt.Fprint(w, content)
}

func (m *mirror) put(name, content string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.files[name] = content
}

// sync returns the files that were sent, and the failures.
func (m *mirror) sync(names ...string) (sent []string, failures string) {
	m.t.Helper()
	feeds, err := ingest.Feeds(names, m.url, nil)
	if err != nil {
		m.t.Fatal(err)
	}
	_, err = ingest.Sync(m.t.Context(), m.base, &http.Client{}, feeds, ingest.Options{
		Read: func(string, string) {}, Warn: func(err error) { m.t.Error(err) },
		Fail: func(err error) { failures += err.Error() + "\n" },
	})
	if err != nil {
		m.t.Fatal(err)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	sent, m.sent = m.sent, nil
	return sent, failures
}

func (m *mirror) expect(feed string, files ...string) {
	m.t.Helper()
	if sent, failures := m.sync(feed); !slices.Equal(sent, files) || failures != "" {
		m.t.Fatalf("downloaded %v, want %v\n%s", sent, files, failures)
	}
}

func (m *mirror) expectRefusal(feed, cause string) {
	m.t.Helper()
	before, _ := m.base.FeedRevision(m.t.Context())
	_, failures := m.sync(feed)
	if after, _ := m.base.FeedRevision(m.t.Context()); !strings.Contains(failures, cause) || after != before {
		m.t.Fatalf("the revision went from %d to %d, and the failures lack %q:\n%s", before, after, cause, failures)
	}
}

func (m *mirror) stats() kb.FeedStats {
	m.t.Helper()
	stats, err := m.base.FeedStats(m.t.Context())
	if err != nil {
		m.t.Fatal(err)
	}
	return stats
}

func repeated(n int, format string) string {
	items := make([]string, n)
	for i := range items {
		items[i] = fmt.Sprintf(format, i+1)
	}
	return strings.Join(items, ",")
}

func kev(announced, n int) string {
	return fmt.Sprintf(`{"catalogVersion":"1","count":%d,"vulnerabilities":[%s]}`, announced, repeated(n, `{"cveID":"CVE-2024-%04d","dateAdded":"2024-03-01"}`))
}

func zipped(name, content string) string {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	w, _ := archive.Create(name)
	fmt.Fprint(w, content)
	_ = archive.Close()
	return out.String()
}

func (m *mirror) putNVD(name string, year, n int, day string) {
	text := fmt.Sprintf(`{"resultsPerPage":%d,"vulnerabilities":[%s]}`, n, repeated(n, `{"cve":{"id":"CVE-`+strconv.Itoa(year)+`-%04d"}}`))
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	fmt.Fprint(w, text)
	_ = w.Close()
	m.put("nvdcve-2.0-"+name+".json.gz", packed.String())
	m.put("nvdcve-2.0-"+name+".meta", fmt.Sprintf("lastModifiedDate:%sT03:00:01-04:00\r\nsha256:%X\r\n", day, sha256.Sum256([]byte(text))))
}

const kevFile = "known_exploited_vulnerabilities.json"

func TestABadDownloadLeavesTheOldDataWhole(t *testing.T) {
	m := newMirror(t)
	m.expectRefusal("kev", "404 Not Found")
	m.put(kevFile, kev(50, 50))
	m.breaks = 2
	m.expect("kev", kevFile)
	m.expect("kev")
	for cause, content := range map[string]string{
		"34 entries where there were 50": kev(34, 34),
		"1 fewer entries":                kev(52, 51),
		"cut off":                        kev(60, 60)[:900],
		"not a feed":                     "<html>Please sign in</html>",
		"no entries":                     kev(0, 0),
	} {
		m.put(kevFile, content)
		m.expectRefusal("kev", cause)
		m.expectRefusal("kev", cause) // a refusal is not remembered as a success
	}
	m.put(kevFile, kev(60, 60))
	m.breaks = 3
	m.expectRefusal("kev", "broke off")
	if m.expect("kev", kevFile); m.stats().Evidence[vuln.KEV] != 60 {
		t.Errorf("got %+v", m.stats())
	}
}

func TestNVDIsFetchedOnlyWhereItChanged(t *testing.T) {
	m := newMirror(t)
	years := 0
	for year := 2002; year < time.Now().UTC().Year(); year++ {
		m.putNVD(strconv.Itoa(year), year, 30, "2025-01-01")
		years++
	}
	m.putNVD("modified", 2010, 31, "2025-01-01")
	if sent, failures := m.sync("nvd"); len(sent) != years+1 || failures != "" || m.stats().Vulnerabilities != 30*years+1 {
		t.Fatalf("downloaded %v and stored %+v\n%s", sent, m.stats(), failures)
	}
	m.expect("nvd")

	// Within days the modified feed covers all, and it may shrink.
	m.putNVD("2011", 2011, 31, "2025-01-03")
	m.putNVD("modified", 2011, 2, "2025-01-03")
	m.expect("nvd", "nvdcve-2.0-modified.json.gz")
	m.putNVD("modified", 2011, 1, "2025-02-01")
	m.expect("nvd", "nvdcve-2.0-2011.json.gz", "nvdcve-2.0-modified.json.gz")

	// https://github.com/ossf/cve-bin-tool/issues/5121
	m.putNVD("modified", 2011, 1, "2025-03-01")
	m.putNVD("2012", 2012, 20, "2025-03-01")
	m.expectRefusal("nvd", "20 entries where there were 30")
	m.putNVD("2012", 2012, 40, "2025-03-01")
	m.put("nvdcve-2.0-2012.json.gz", m.files["nvdcve-2.0-2013.json.gz"])
	m.expectRefusal("nvd", "published hash")
	m.putNVD("2012", 2012, 40, "2025-03-01")
	m.expect("nvd", "nvdcve-2.0-2012.json.gz")
}

func TestTheCVEListComesWholeOnceAndThenByDay(t *testing.T) {
	m := newMirror(t)
	record := func(n int) string {
		return zipped("cves/record.json", fmt.Sprintf(`{"cveMetadata":{"cveId":"CVE-2025-%04d"}}`, n))
	}
	release := func(day string, n int) (whole, delta string) {
		folder := "download/cve_" + day + "_0100Z/"
		whole, delta = day+"_all_CVEs_at_midnight.zip.zip", day+"_delta_CVEs_at_0100Z.zip"
		m.put("latest", fmt.Sprintf(`{"assets":[{"name":%q,"browser_download_url":%q},{"name":%q,"browser_download_url":%q}]}`,
			whole, m.url+"/"+folder+whole, delta, m.url+"/"+folder+delta))
		m.put(folder+whole, zipped("cves.zip", record(n)))
		m.put(folder+delta, record(n+1))
		return folder + whole, folder + delta
	}
	whole, delta := release("2025-01-01", 10)
	m.expect("cve", whole, delta)
	m.expect("cve")
	const endOfDay = "download/cve_2025-01-01_at_end_of_day/2025-01-01_delta_CVEs_at_end_of_day.zip"
	m.put(endOfDay, record(12))
	_, delta = release("2025-01-02", 20)
	m.expect("cve", endOfDay, delta)
	whole, delta = release("2025-01-03", 30) // the day between has no release
	if m.expect("cve", whole, delta); m.stats().Vulnerabilities != 6 {
		t.Errorf("got %+v", m.stats())
	}
}

func TestOneFailedFeedDoesNotStopTheRest(t *testing.T) {
	m := newMirror(t)
	m.put("epss_scores-2024-06-30.csv.gz", "#model_version:v1,score_date:2024-06-30T00:00:00+0000\ncve,epss,percentile\nCVE-2024-0001,0.5,0.9\n")
	m.put("Go/all.zip", zipped("GO-2024-1.json", `{"id":"GO-2024-1","modified":"2024-01-01T00:00:00Z"}`))
	m.put("master.tar.gz", zipped("2024/CVE-2024-0001.json", `[{"id":1,"full_name":"a/b","html_url":"x","created_at":"2024-03-01T00:00:00Z"}]`))
	m.put("cwec_latest.xml.zip", zipped("cwec.xml", `<Weakness_Catalog Name="CWE" Version="1" Date="2024-01-01"><Weaknesses>
		<Weakness ID="79" Name="Script injection"><Description>Text runs.</Description></Weakness></Weaknesses></Weakness_Catalog>`))
	_, failures := m.sync("kev", "epss:2024-06-30", "osv:Go", "poc", "cwe")
	entries, _ := m.base.CatalogEntries(t.Context(), "CWE-79")
	if s := m.stats(); strings.Count(failures, "\n") != 1 || s.EPSSDays != 1 || s.Vulnerabilities != 1 || s.Evidence[vuln.PoC] != 1 || len(entries) != 1 {
		t.Errorf("got %+v and %v\n%s", s, entries, failures)
	}
	m.expect("cwe")
}

func TestAMirrorsPasswordIsNeverShown(t *testing.T) {
	m := newMirror(t)
	m.url = strings.Replace(m.url, "//", "//user:sesame@", 1)
	if _, failures := m.sync("kev", "nvd", "cve"); failures == "" || strings.Contains(failures, "sesame") {
		t.Errorf("got %q", failures)
	}
}

func BenchmarkImport(b *testing.B) {
	root := os.Getenv("SYNAT_TESTDATA")
	if root == "" {
		b.Skip("SYNAT_TESTDATA is not set")
	}
	for b.Loop() {
		base, err := kb.Open(b.Context(), filepath.Join(b.TempDir(), "synat.db"))
		if err != nil {
			b.Fatal(err)
		}
		_, err = ingest.Import(b.Context(), base, []string{filepath.Join(root, "data/vuln")}, nil, ingest.Options{
			Read: func(string, string) {}, Warn: func(error) {}, Fail: func(err error) { b.Error(err) },
		})
		if err = errors.Join(err, base.Close()); err != nil {
			b.Fatal(err)
		}
	}
}

func TestAMistypedFeedOrMirrorIsRefusedBeforeAnyRequest(t *testing.T) {
	for _, c := range [][3]string{{"kev", "http://", "and a host"}, {"kev", "feeds", "must start with"}, {"epss:yesterday", "", "names no day"}} {
		if _, err := ingest.Feeds(c[:1], c[1], nil); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%q gave %v", c, err)
		}
	}
}
