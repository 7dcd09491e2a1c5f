package vuln_test

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	cvss40 "github.com/pandatix/go-cvss/40"
	"pgregory.net/rapid"

	"synat/internal/vuln"
)

func TestVectorsScoreAsTheReferenceDoes(t *testing.T) {
	root := os.Getenv("SYNAT_TESTDATA")
	if root == "" {
		t.Skip("SYNAT_TESTDATA is not set")
	}
	files, _ := filepath.Glob(filepath.Join(root, "samples/vuln/cvss/vectors_*"))
	checked := 0
	for _, name := range files {
		data, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		for line := range strings.Lines(string(data)) {
			text, scores, _ := strings.Cut(line, " - ")
			v, err := vuln.ParseVector(text, "")
			if err != nil {
				t.Fatal(err)
			}
			checked++
			for i, field := range strings.Split(strings.Trim(scores, "(),\n"), ", ") {
				want, err := strconv.ParseFloat(field, 64)
				if got := []float64{v.Score, v.Temporal, v.Environmental}[i]; field != "None" && (err != nil || got != want) {
					t.Errorf("%s: score %d is %v, want %s", text, i, got, field)
				}
			}
		}
	}
	if t.Logf("%d vectors", checked); checked < 7000 {
		t.Errorf("only %d vectors were found", checked)
	}
}

func TestParseVector(t *testing.T) {
	const halfway = "CVSS:4.0/AV:L/AC:L/AT:P/PR:N/UI:A/VC:L/VI:H/VA:N/SC:N/SI:N/SA:N" // 5.65
	const v4 = "CVSS:4.0/AV:N/AC:L/AT:N/PR:L/UI:N/VC:H/VI:H/VA:H/SC:N/SI:N/SA:N"
	for _, c := range []struct {
		text, want string
		score      float64
		repaired   bool
	}{
		{"CVSS:3.1/AC:H/AV:N/A:H/C:H/I:H/PR:N/S:U/UI:N", "CVSS:3.1/AV:N/AC:H/PR:N/UI:N/S:U/C:H/I:H/A:H", 8.1, false},
		{"(AV:N/AC:L/PR:N/UI:N/S:U/C:H/I:H/A:H)", "CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:U/C:H/I:H/A:H", 9.8, false},
		{"CVSS2#AV:N/AC:L/Au:N/C:P/I:P/A:P", "AV:N/AC:L/Au:N/C:P/I:P/A:P", 7.5, false},
		{"CVSS:4.0/AV:N/AC:L/AT:N/PR:L/UI:N/VC:H/SC:N/VI:H/SI:N/VA:H/SA:N", v4, 8.7, true},
		{halfway, halfway, 5.7, false},
		{v4 + "/", v4, 8.7, true},
		{"CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:U/C:L:/I:N/A:N", "", 0, false},
		{"CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:U/C:L/I:N", "", 0, false},
		{"CVSS:3.1/AV:N/AV:L/AC:L/PR:N/UI:N/S:U/C:L/I:N/A:N", "", 0, false},
	} {
		v, err := vuln.ParseVector(c.text, "")
		if (err != nil) != (c.want == "") || v.Vector != c.want || v.Score != c.score || v.Repaired != c.repaired {
			t.Errorf("%s: got %+v, %v", c.text, v, err)
		}
	}
}

func FuzzAVectorReadsBackTheSame(f *testing.F) {
	f.Add("CVSS:4.0/AV:A/AC:L/AT:N/PR:L/UI:A/VC:L/VI:L/VA:N/SC:N/SI:N/SA:H/CR:X")
	f.Add("AV:A/AC:M/Au:N/C:C/I:N/A:P/E:POC")
	f.Fuzz(func(t *testing.T, text string) {
		v, err := vuln.ParseVector(text, "")
		if err != nil {
			return
		}
		if again, err := vuln.ParseVector(v.Vector, ""); err != nil || again.CVSS != v.CVSS || again.Repaired {
			t.Errorf("%+v came back as %+v, %v", v, again, err)
		}
	})
}

func TestTimesWithNoZoneAreInUTC(t *testing.T) {
	want := time.Date(2023, 1, 16, 15, 0, 0, 0, time.UTC)
	for _, text := range []string{
		"2023-01-16T15:00:00", "2023-01-16T15:00:00.123456Z", "2023-01-16T10:00:00-05:00", "2023-01-16T15:00:00+0000",
		"2023-01-16T15:00Z", "2023-01-16 16:00:00 +0100",
	} {
		if got, err := vuln.ParseTime(text); err != nil || !got.Equal(want) || got.Location() != time.UTC {
			t.Errorf("%s: got %v, %v", text, got, err)
		}
	}
}

func TestFindCVEs(t *testing.T) {
	got := vuln.FindCVEs("cve-2021-44228;OSVDB-1, CVE–2026–123456 CVE-2021-44228 CVE-21-1 xCVE-2020-1234")
	if want := []string{"CVE-2021-44228", "CVE-2026-123456"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestCopiesMergeAlikeInAnyOrder(t *testing.T) {
	day := func(n int) time.Time { return time.Date(2024, 1, n, 0, 0, 0, 0, time.UTC) }
	nvd, own := vuln.CVSS{Version: "3.1", Score: 7.1, Source: vuln.NVD}, vuln.CVSS{Version: "3.1", Score: 9, Source: "acme"}
	copies := []vuln.Vulnerability{
		{ID: "CVE-2024-0001", Origin: vuln.OriginNVD, Published: day(2), Modified: day(3), Description: "old", Scores: []vuln.CVSS{nvd}},
		{ID: "CVE-2024-0001", Origin: vuln.OriginCVE, Published: day(1), Modified: day(5), Description: "new", Rejected: true, Scores: []vuln.CVSS{own}},
		{ID: "CVE-2024-0001", Origin: "GO-2024-1", Modified: day(9), Description: "other", Aliases: []string{"GO-2024-1"}, CWEs: []string{"CWE-79"}},
	}
	want := vuln.Vulnerability{
		ID: "CVE-2024-0001", Published: day(2), Modified: day(5), Description: "new", Rejected: true,
		Scores: []vuln.CVSS{nvd, own}, Aliases: []string{"GO-2024-1"}, CWEs: []string{"CWE-79"},
	}
	rapid.Check(t, func(t *rapid.T) {
		if got := vuln.Merge(rapid.Permutation(copies).Draw(t, "copies")); !reflect.DeepEqual(got, want) {
			t.Fatalf("got %+v", got)
		}
	})
}

func TestVersion4DiffersFromTheLibraryOnlyByRoundingUp(t *testing.T) {
	vectors := rapid.StringMatching(`CVSS:4\.0/AV:[NALP]/AC:[LH]/AT:[NP]/PR:[NLH]/UI:[NPA]/VC:[HL]/VI:[HLN]/VA:[HLN]/SC:[HLN]/SI:[HLN]/SA:[HLN]` +
		`/E:[XAPU]/CR:[XHML]/IR:[XHML]/AR:[XHML]/MAV:[XNALP]/MVC:[XHL]/MVA:[XHLN]/MSI:[XSHLN]/MSA:[XSHLN]`)
	differing := 0
	const samples = 5000
	for seed := range samples {
		text := vectors.Example(seed)
		ours, err := vuln.ParseVector(text, "")
		theirs, _ := cvss40.ParseVector(text)
		if err != nil || ours.Score < theirs.Score() || ours.Score > theirs.Score()+0.11 {
			t.Fatalf("%s: got %v, %v; the library has %v", text, ours.Score, err, theirs.Score())
		}
		if ours.Score != theirs.Score() {
			differing++
		}
	}
	if differing > samples/50 {
		t.Errorf("%d of %d scores differ, too many for ties", differing, samples)
	}
}
