package scan_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"synat/internal/input"
	"synat/internal/triage/scan"
)

func read(text string) (*scan.Report, error) {
	for f, err := range input.Read("report", strings.NewReader(text)) {
		if err != nil {
			return nil, err
		}
		return scan.Read(f)
	}
	return nil, scan.ErrUnknown
}

// One finding, as each scanner writes it.
var sameFinding = map[string]string{
	"Trivy": `{"SchemaVersion":2,"ArtifactName":"shop","Results":[{"Target":"Java","Vulnerabilities":null},{"Type":"jar","Vulnerabilities":[
		{"VulnerabilityID":"CVE-2024-0001","PkgName":"org.acme:web","InstalledVersion":"1.0","FixedVersion":"1.2","Severity":"HIGH"}]}]}`,
	"Trivy on a cluster": `{"ClusterName":"c","Resources":[{"Kind":"Pod","Name":"p","Results":[{"Type":"jar","Vulnerabilities":[
		{"VulnerabilityID":"CVE-2024-0001","PkgName":"org.acme:web","InstalledVersion":"1.0","FixedVersion":"1.2","Severity":"HIGH"}]}]}]}`,
	"Grype": `{"matches":[{"vulnerability":{"id":"CVE-2024-0001","severity":"High","fix":{"versions":["1.2"]}},
		"artifact":{"name":"web","version":"1.0","purl":"pkg:maven/org.acme/web@1.0"}}]}`,
	"osv-scanner": `{"results":[{"packages":[{"package":{"name":"org.acme:web","version":"1.0","ecosystem":"Maven"},"vulnerabilities":[
		{"id":"CVE-2024-0001","database_specific":{"severity":"HIGH"},"affected":[{"package":{"name":"org.acme:web","ecosystem":"Maven"},
		"ranges":[{"type":"ECOSYSTEM","events":[{"fixed":"0.9"},{"fixed":"1.2"}]},{"type":"GIT","events":[{"fixed":"9abc"}]}]}]}]}]}]}`,
	"Trivy's SARIF": `{"runs":[{"tool":{"driver":{"name":"Trivy"}},"results":[{"ruleId":"CVE-2024-0001",
		"message":{"text":"Package: org.acme:web\nInstalled Version: 1.0\nSeverity: HIGH\nFixed Version: 1.2\n"}}]}]}`,
	"Grype's SARIF": `{"runs":[{"tool":{"driver":{"name":"Grype","rules":[{"id":"CVE-2024-0001-web","properties":{"purls":["pkg:maven/org.acme/web@1.0"]},
		"help":{"text":"Severity: high\nPackage: web\nVersion: 1.0\nFix Version: 1.2\n"}}]}},"results":[{"ruleIndex":0}]}]}`,
	"CycloneDX": `{"bomFormat":"CycloneDX","components":[{"components":[{"bom-ref":"r","purl":"pkg:maven/org.acme/web@1.0"}]}],"vulnerabilities":[
		{"id":"CVE-2024-0001","ratings":[{"severity":"high"}],"recommendation":"Upgrade other to version 5; Upgrade org.acme:web to version 1.2","affects":[{"ref":"r"}]}]}`,
	"CycloneDX XML": `<bom xmlns="http://cyclonedx.org/schema/bom/1.6"><vulnerabilities><vulnerability><id>CVE-2024-0001</id>
		<ratings><rating><severity>high</severity></rating></ratings><affects><target><ref>pkg:maven/org.acme/web@1.0</ref>
		<versions><version><version>1.2</version><status>unaffected</status></version></versions></target></affects></vulnerability></vulnerabilities></bom>`,
}

func summary(r *scan.Report) string {
	var lines []string
	for _, e := range r.Entries {
		lines = append(lines, fmt.Sprint(e.ID, " ", e.Package.Name, " ", e.Package.Version, " ", e.Fixed, " ", e.Rating.Severity))
	}
	return strings.Join(lines, "\n")
}

func TestEveryScannerGivesTheSameEntry(t *testing.T) {
	check := func(name, text string) {
		if r, err := read(text); err != nil || len(r.Errors) > 0 || summary(r) != "CVE-2024-0001 org.acme:web 1.0 [1.2] high" {
			t.Errorf("%s: got %+v, %v", name, r, err)
		}
	}
	for name, text := range sameFinding {
		check(name, text)
	}
	check("an old Mac's", "CVE,Package,Version,Fixed in,Severity\rCVE-2024-0001,org.acme:web,1.0,1.2,High\r")
	check("a person's words", "CVE,Package,Version,Fixed in,Severity\nCVE-2024-0001,org.acme:web,1.0,1.2 or later,4 - High\n")
	check("a spreadsheet", "Open items\r\n\r\nSeverity;Package;CVE ID;Installed version;Fixed in\r\nHigh;org.acme:web; cve-2024-0001;1.0;1.2\r\n;;;;\r\n")
}

func TestReportsThatWereJoinedAreAllRead(t *testing.T) {
	const govulncheck = `{"config":{"protocol_version":"1"}} {"osv":{"id":"GO-2024-1"}} {"finding":{"osv":"GO-2024-1","trace":[{"module":"m"}]}}`
	reports := []string{govulncheck, sameFinding["Trivy"], sameFinding["Grype"], sameFinding["osv-scanner"], sameFinding["CycloneDX"], sameFinding["Trivy's SARIF"]}
	for _, first := range reports {
		for _, second := range reports {
			if r, err := read(first + "\n" + second); err != nil || len(r.Errors) > 0 || len(r.Entries) != 2 {
				t.Errorf("%.30s and %.30s gave %+v, %v", first, second, r, err)
			}
		}
	}
}

func TestACellIsReadOrWarnedOf(t *testing.T) {
	r, err := read("CVE,KEV,EPSS,Severity,CVSS,Fixed in\n" +
		"CVE-2024-0001,03/01/2024,N/A,,CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:U/C:H/I:H/A:H,N/A\n" +
		"CVE-2024-0002,WAHR,12.5,Hoch,high,won't fix\nCVE-2024-0003,WAHR,12.5,Hoch,high,-\n")
	if err != nil || !r.Entries[0].KEV || r.Entries[0].Scores[0].Score != 9.8 || len(r.Warnings) != 4 {
		t.Fatalf("got %+v, %v", r, err)
	}
	for _, e := range r.Entries {
		if len(e.Fixed) > 0 {
			t.Errorf("%s is fixed in %q", e.ID, e.Fixed)
		}
	}
}

func TestACutOffReportIsNeverRead(t *testing.T) {
	for name, text := range sameFinding {
		for end := range len(text) {
			if r, err := read(text[:end]); err == nil {
				t.Fatalf("%s, cut to %q, gave %+v", name, text[:end], r)
			}
		}
	}
}

func TestWhatIsNoFinishedScanIsNeverClean(t *testing.T) {
	for _, text := range []string{
		"", "null", "[]", `{"error":"rate limited"}`, `{"results":[{"check_id":"x"}],"version":"1"}`, `{"matches":null}`, `{"runs":[]}`,
		`{"runs":[{"tool":{"driver":{"name":"x"}}}]}`, `{"runs":[{"invocations":[{"executionSuccessful":false}],"results":[]}]}`,
		`{"bomFormat":"CycloneDX","components":[]}`, `{"ClusterName":"c","Resources":[{"Kind":"Pod","Name":"p","Error":"no such image"}]}`,
		`{"config":{"protocol_version":"v1.0.0"}}`, "<html>CVE-2024-0001</html>", "FATAL: could not fetch\nCVE-2024-0001\nor anything else\n",
		"Plugin ID,CVE,Risk,Host,Name\n1,CVE-2024-0001,Hi", "CVE,Name\nCVE-2024-0001,\"An open quote\nCVE-2024-0002,b\n",
		"CVE-2024-0001\nCVE-2024-00", "CVE,Package\nCVE-24-1,web\n", "CVE,Package\nCVE-2024-0001 CVE-24-1,web\n",
		"CVE,Name,Severity\nCVE-2024-0001,Open, and old,High\n", sameFinding["CycloneDX XML"] + sameFinding["CycloneDX XML"],
		`{"ArtifactName":"a","Results":[` + strings.Repeat(`{"Vulnerabilities":[{"Kind":"Pod","Results":[`, 9) + strings.Repeat("]}]}", 9) + "]}",
	} {
		if r, err := read(text); err == nil && len(r.Errors) == 0 {
			t.Errorf("%q gave %+v", text, r)
		}
	}
}

func TestAnEntryOfTooManyIDsIsRefused(t *testing.T) {
	var ids strings.Builder
	for i := range 202 {
		fmt.Fprint(&ids, "GO-2024-", i, " ")
	}
	if r, err := read("CVE,Host\n" + ids.String()); err != nil || !strings.Contains(fmt.Sprint(r.Errors), "limit of 200 ids") {
		t.Errorf("got %+v, %v", r, err)
	}
}

func TestACleanScanIsClean(t *testing.T) {
	for _, text := range []string{
		`{"SchemaVersion":2,"ArtifactName":"a"}`, `[{"Target":"a","Vulnerabilities":null}]`, `{"matches":[]}`, `{"results":[]}`,
		`{"runs":[{"results":[]}]}`, `{"bomFormat":"CycloneDX","vulnerabilities":[]}`, "Plugin ID,CVE\n",
	} {
		if r, err := read(text); err != nil || len(r.Errors)+len(r.Entries) > 0 {
			t.Errorf("%q gave %+v, %v", text, r, err)
		}
	}
}

func TestABadEntryDoesNotStopTheRest(t *testing.T) {
	r, err := read(`{"matches":[{"vulnerability":{"id":7}},{"vulnerability":{}},{"vulnerability":{"id":"CVE-2024-0001"}}]}`)
	if err != nil || len(r.Errors) != 2 || len(r.Entries) != 1 {
		t.Errorf("got %+v, %v", r, err)
	}
}

func TestTheScannersOwnReports(t *testing.T) {
	root := os.Getenv("SYNAT_TESTDATA")
	if root == "" {
		t.Skip("SYNAT_TESTDATA is not set")
	}
	// Counted with jq and Python's csv module. Two of Grype's 56 matches name two CVEs.
	want := map[string]int{
		"anchore_grype": 58, "cyclonedx": 38, "govulncheck": 132, "openvas": 60, "osv_scanner": 67, "qualys": 6, "sarif": 35, "tenable": 153, "trivy": 142,
	}
	for folder, entries := range want {
		for f, err := range input.Open([]string{filepath.Join(root, "samples/vuln/scanners", folder)}, nil) {
			if err != nil {
				t.Fatal(err)
			}
			r, err := scan.Read(f)
			if err != nil || len(r.Errors) > 0 {
				t.Fatalf("%s: %v, %+v", f.Name, err, r)
			}
			entries -= len(r.Entries)
		}
		if entries != 0 {
			t.Errorf("%s: %d entries are missing", folder, entries)
		}
	}
}

func FuzzEveryEntryHasAnID(f *testing.F) {
	for _, text := range sameFinding {
		f.Add(text)
	}
	f.Add("CVE,CVSS\nCVE-2024-0001,\"9,8\"\n")
	f.Add(`{"config":{"protocol_version":"1"}}{"finding":{"osv":"GO-2024-1","trace":[{}]}}`)
	f.Fuzz(func(t *testing.T, text string) {
		r, err := read(text)
		if err != nil {
			return
		}
		for _, e := range r.Entries {
			if e.ID == "" {
				t.Errorf("got %+v", e)
			}
		}
	})
}
