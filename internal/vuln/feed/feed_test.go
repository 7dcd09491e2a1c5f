package feed_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"synat/internal/input"
	"synat/internal/vuln"
	"synat/internal/vuln/feed"
)

func read(name, text string) (*feed.Result, error) {
	for f, err := range input.Read(name, strings.NewReader(text)) {
		if err != nil {
			return nil, err
		}
		return feed.Read(f, feed.Options{Today: time.Date(2026, 5, 5, 12, 0, 0, 0, time.UTC)})
	}
	return nil, feed.ErrUnknown
}

const (
	nvdPage = `{"resultsPerPage":1,"vulnerabilities":[{"cve":{"id":"CVE-2024-0001","sourceIdentifier":"psirt@acme.test",
"published":"2024-01-02T03:04:05.678","lastModified":"2024-02-01T00:00:00.000","vulnStatus":"Deferred","cveTags":[{"tags":["disputed"]}],
"descriptions":[{"lang":"es","value":"Un fallo."},{"lang":"en","value":"A flaw."}],
"metrics":{"cvssMetricV2":[{"source":"nvd@nist.gov","cvssData":{"vectorString":"AV:N/AC:L/Au:N/C:P/I:P/A:P","baseScore":7.5}}],
"ssvcV203":[{"ssvcData":{"options":[{"exploitation":"poc"},{"automatable":"yes"},{"technicalImpact":"total"}]}}]},
"weaknesses":[{"description":[{"value":"NVD-CWE-noinfo"},{"value":"CWE-79"}]}],"references":[{"url":"https://acme.test/1"}],
"configurations":[{"nodes":[{"cpeMatch":[{"vulnerable":true,"criteria":"cpe:2.3:a:acme:web\\:mail:1:*:*:*:*:*:*:*"},
{"vulnerable":false,"criteria":"cpe:2.3:o:other:system:1:*:*:*:*:*:*:*"}]}]}]}}]}`
	cveRecord = `{"containers":{"cna":{"providerMetadata":{"shortName":"acme"},"descriptions":[{"lang":"en-US","value":"A flaw."}],"tags":["disputed"],
"affected":[{"vendor":"Acme","product":"Web:Mail"},{"vendor":"n/a","product":"n/a"}],"references":[{"url":"https://acme.test/1"}],
"metrics":[{"other":{"type":"note","content":"free text"}}]},
"adp":[{"providerMetadata":{"shortName":"CVE"}},{"providerMetadata":{"shortName":"CISA-ADP"},"problemTypes":[{"descriptions":[{"cweId":"CWE-79"}]}],
"metrics":[{"cvssV2_0":{"vectorString":"AV:N/AC:L/Au:N/C:P/I:P/A:P"}},
{"other":{"type":"ssvc","content":{"options":[{"Exploitation":"poc"},{"Automatable":"Yes"},{"Technical Impact":"total"}]}}}]}]},
"cveMetadata":{"cveId":"CVE-2024-0001","state":"PUBLISHED","assignerShortName":"acme","datePublished":"2024-01-02T03:04:05","dateUpdated":"2024-02-01T00:00:00Z"}}`
	kevList = `{"catalogVersion":"1","count":1,"vulnerabilities":[{"cveID":"CVE-2024-0001","dateAdded":"2024-03-01"}]}`
)

func TestNVDAndCVERecordsSayTheSame(t *testing.T) {
	for _, c := range []struct{ text, origin, assigner, scorer string }{
		{nvdPage, vuln.OriginNVD, "psirt@acme.test", vuln.NVD},
		{cveRecord, vuln.OriginCVE, "acme", "CISA-ADP"},
	} {
		want := []vuln.Vulnerability{{
			ID: "CVE-2024-0001", Origin: c.origin, Assigner: c.assigner, Description: "A flaw.", Disputed: true,
			Published: time.Date(2024, 1, 2, 3, 4, 5, 0, time.UTC), Modified: time.Date(2024, 2, 1, 0, 0, 0, 0, time.UTC),
			Scores: []vuln.CVSS{{Version: "2.0", Vector: "AV:N/AC:L/Au:N/C:P/I:P/A:P", Score: 7.5, Source: c.scorer}},
			CWEs:   []string{"CWE-79"}, Products: []vuln.Product{{Vendor: "acme", Name: "web:mail"}}, References: []string{"https://acme.test/1"},
			SSVC: vuln.SSVC{Exploitation: "poc", Automatable: "yes", TechnicalImpact: "total"},
		}}
		got, err := read("file", c.text)
		if err != nil || !reflect.DeepEqual(got.Vulnerabilities, want) || len(got.Warnings) > 0 {
			t.Errorf("%s: got %+v, %v", c.origin, got, err)
		}
	}
}

func TestAnAdvisoryIsFiledUnderItsOnlyCVE(t *testing.T) {
	for text, want := range map[string]string{
		`{"id":"GO-2024-1","aliases":["cve-2024-0001","ghsa-AAAA-bbbb-cccc"]}`:           "CVE-2024-0001 [GHSA-aaaa-bbbb-cccc GO-2024-1] false",
		`{"id":"GO-2024-1","aliases":["CVE-2024-0001","CVE-2024-0002"]}`:                 "GO-2024-1 [CVE-2024-0001 CVE-2024-0002] false",
		`{"id":"GO-2024-1","aliases":["CVE-2024-0001"],"withdrawn":"2024-01-01"}`:        "GO-2024-1 [CVE-2024-0001] true",
		`{"id":"USN-1-1","modified":"2024-01-01","upstream":["CVE-2024-0001"]}`:          "USN-1-1 [] false",
		"id: PYSEC-2024-1\nmodified: 2024-01-01\naffected:\naliases:\n- CVE-2024-0001\n": "CVE-2024-0001 [PYSEC-2024-1] false",
	} {
		r, err := read("file", text)
		if err != nil {
			t.Fatal(text, err)
		}
		if v := r.Vulnerabilities[0]; fmt.Sprint(v.ID, " ", v.Aliases, v.Rejected) != want {
			t.Errorf("%s: got %+v", text, v)
		}
	}
}

func TestEvidence(t *testing.T) {
	for _, c := range []struct{ text, want string }{
		{kevList, "kev  2024-03-01"},
		{"cveID,vendorProject,dateAdded,dueDate\nCVE-2024-0001,Acme,2024-03-01,2024-03-22\n", "kev  2024-03-01"},
		{"id,date_published,date_added,codes\n7,2024-03-01,2025-01-01,OSVDB-1;CVE-2024-0001\n8,2024-03-01,,\n", "exploitdb 7 2024-03-01"},
		{`{"m":{"fullname":"x","path":"/modules/x.rb","disclosure_date":"2020-01-01","mod_time":"2024-03-01 10:00:00 +0000","references":["URL-x","CVE-2024-0001"]}}`,
			"metasploit modules/x.rb 2024-03-01 or before"},
		{`{"ID":"CVE-2024-0001","Info":{},"file_path":"t.yaml"}` + "\n", "nuclei t.yaml 2026-05-05 or before"},
		{`[{"id":42,"full_name":"a/b","html_url":"x","created_at":"2024-03-01T23:00:00Z"}]`, "poc 42 2024-03-01"},
		{"cve,date,template\nCVE-2024-0001,2024-03-01,t.yaml\n", "nuclei t.yaml 2024-03-01"},
		{"cve,date,kind\nCVE-2024-0001,2024-03-01,PoC\n", "poc  2024-03-01"},
		{"cve-2024-0001,2024-03-01\n", "exploited  2024-03-01"},
		{"\ufeffSightings\r\n\r\nDate seen;CVE ID\r\n01.03.2024; cve-2024-0001\r\n;\r\n", "exploited  2024-03-01"},
		{"cve\tdate\nCVE-2024-0001\t3/1/2024\nCVE-2024-0002\t3/13/2024\n", "exploited  2024-03-01"},
		{"cve|date\nCVE-2024-0001|1/3/24\nCVE-2024-0002|13/3/24\n", "exploited  2024-03-01"},
		{"cve,date\rCVE-2024-0001,45352\r", "exploited  2024-03-01"},
		{"| CVE | Date |\n|---|---|\n| CVE-2024-0001 | 2024-03-01 |\n", "exploited  2024-03-01"},
		{"cve,published date,date exploited\nCVE-2024-0001,2024-01-01,2024-03-01\n", "exploited  2024-03-01"},
		{"CVE-2024-0001,Mar 1 2024\nCVE-2024-0002,2024-03-02\n", "exploited  2024-03-01"},
		{"cveID,vendorProject,dateAdded,dueDate\nCVE-2024-0001,Acme,3/1/2024,3/22/2024\n", "kev  2024-03-01"},
		{"cve,date\nCVE-2024-0001,\"Mar 1, 2024\"", "exploited  2024-03-01"},
	} {
		r, err := read("CVE-2024-0001.json", c.text)
		if err != nil || len(r.Errors) > 0 || len(r.Evidence) == 0 {
			t.Errorf("%s: got %+v, %v", c.text, r, err)
			continue
		}
		e := r.Evidence[0]
		got := fmt.Sprintf("%s %s %s", e.Kind, e.Ref, e.Date.Format(time.DateOnly))
		if e.Undated {
			got += " or before"
		}
		if got != c.want || e.ID != "CVE-2024-0001" {
			t.Errorf("%s: got %s of %s, want %s", c.text, got, e.ID, c.want)
		}
	}
}

func TestABadEntryIsReportedAndTheRestFollow(t *testing.T) {
	for text, want := range map[string]string{
		"cve,date\nCVE-2024-0001,01/02/2024\nCVE-2024-0002,2024-01-01\n":                           "line 2: \"01/02/2024\" could have its day or its month first",
		"cve,date\nCVE-24-1,2024-01-01\nCVE-2024-0002,2024-01-01\n":                                "line 2: \"CVE-24-1\" is not a CVE id",
		"cve,date\nCVE-2024-0001 CVE-24-2,2024-01-01\n":                                            "line 2: \"CVE-24-2\" is not a CVE id",
		"#score_date:2024-01-01\ncve,epss\nCVE-2024-0001,0,5\nCVE-2024-0002,0.5\n":                 "line 3: the row has more cells",
		"#score_date:2024-01-01\ncve,epss\nCVE-2024-0001,NaN\nCVE-2024-0002,7e-05\n":               "line 3: NaN is not from 0 to 1",
		`{"resultsPerPage":2,"vulnerabilities":[{"cve":{"id":7}},{"cve":{"id":"CVE-2024-0002"}}]}`: "entry 1: the value at \"/cve/id\"",
	} {
		r, err := read("file", text)
		if err != nil || r.Len() != 1 || len(r.Errors) != 1 || !strings.Contains(r.Errors[0].Error(), want) {
			t.Errorf("%s: got %+v, %v", text, r, err)
		}
	}
}

func TestEPSSNeedsItsDay(t *testing.T) {
	const old = "cve,epss\nCVE-2021-0001,0.5\n"
	if r, err := read("epss_scores-2021-04-14.csv", old); err != nil || r.EPSS.Date.Format(time.DateOnly) != "2021-04-14" {
		t.Errorf("got %+v, %v", r, err)
	}
	if _, err := read("scores.csv", old); err == nil || errors.Is(err, feed.ErrUnknown) {
		t.Errorf("got %v", err)
	}
}

func TestEPSSIsReadHoweverItWasSaved(t *testing.T) {
	for _, text := range []string{
		"Scores\n#model_version:v1,score_date:2024-06-30\ncve;epss;percentile\nCVE-2024-0001;0,50000;0,912\n",
		"cve,epss,percentile,date\nCVE-2024-0001,0.5,0.912,2024-06-30\n",
	} {
		r, err := read("saved-2025-01-01.csv", text)
		if err != nil || r.EPSS == nil || r.EPSS.Date.Format(time.DateOnly) != "2024-06-30" || r.EPSS.Scores["CVE-2024-0001"].Probability != 0.5 {
			t.Errorf("%q: got %+v, %v", text, r, err)
		}
	}
	if _, err := read("file", "cve,epss,date\nCVE-2024-0001,0.5,2024-06-30\nCVE-2024-0001,0.1,2024-06-29\n"); !strings.Contains(fmt.Sprint(err), "several days") {
		t.Errorf("got %v", err)
	}
}

func TestEveryYAMLDocumentIsRead(t *testing.T) {
	const a, b = "id: A-1\naffected:\n", "id: B-1\naffected:\n"
	if r, err := read("file", "---\n"+a+"---\n"+b+"---\n"); err != nil || r.Len() != 2 {
		t.Errorf("got %+v, %v", r, err)
	}
	if r, err := read("file", a+b); err == nil {
		t.Errorf("two records in one document gave %+v", r)
	}
}

func TestAScannersReportIsNoEvidence(t *testing.T) {
	if _, err := read("scan.csv", "Plugin ID,CVE,Plugin Publication Date\n1,CVE-2024-0001,2024/01/01\n"); !errors.Is(err, feed.ErrUnknown) {
		t.Errorf("got %v", err)
	}
}

func TestACutOffFileGivesNothing(t *testing.T) {
	for _, text := range []string{nvdPage, cveRecord, kevList} {
		for end := range len(text) {
			if r, err := read("file", text[:end]); err == nil {
				t.Fatalf("%s gave %+v", text[:end], r)
			}
		}
	}
}

func TestThePublishersOwnFiles(t *testing.T) {
	root := os.Getenv("SYNAT_TESTDATA")
	if root == "" {
		t.Skip("SYNAT_TESTDATA is not set")
	}
	for name, want := range map[string]int{
		"nvd/nvdcve-2.0-recent.json.gz": 1447, "nvd/api-2.0-cves-2023.json.gz": 200,
		"cve5-records.tar.gz": 200, "osv-go-records.tar.gz": 100, "osv-pypa-yaml-records.tar.gz": 20,
	} {
		got := 0
		for f, err := range input.Open([]string{filepath.Join(root, "samples/vuln", name)}, nil) {
			if err != nil {
				t.Fatal(err)
			}
			r, err := feed.Read(f, feed.Options{})
			if err != nil || len(r.Errors) > 0 {
				t.Fatalf("%s: %v, %+v", f.Name, err, r)
			}
			for _, v := range r.Vulnerabilities {
				if v.Description != "" {
					got++
				}
			}
		}
		if got != want {
			t.Errorf("%s: %d described records, want %d", name, got, want)
		}
	}
}

func FuzzAllThatIsReadHasAnID(f *testing.F) {
	for _, seed := range []string{nvdPage, cveRecord, kevList, "cve,date\nCVE-2024-0001,1/2/2024\n", "id: X\naffected:\n"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		r, err := read("file", text)
		if err != nil {
			return
		}
		for _, v := range r.Vulnerabilities {
			if v.ID == "" {
				t.Errorf("got %+v", v)
			}
		}
		for _, e := range r.Evidence {
			if !vuln.IsCVE(e.ID) {
				t.Errorf("got %+v", e)
			}
		}
	})
}
