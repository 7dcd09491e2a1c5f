package triage_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"synat/internal/input"
	"synat/internal/triage"
)

func readRules(text string) ([]triage.Rule, error) {
	for f, err := range input.Read("in", strings.NewReader(text)) {
		if err != nil {
			return nil, err
		}
		return triage.ReadRules(f)
	}
	return nil, nil
}

func TestARuleIsReadAsMeantOrRefused(t *testing.T) {
	got, err := readRules("# ours\rCVE-2024-0001\u00a0Package:web # unused\r\"Bug #2\" exp:2030-01-02")
	want := []triage.Rule{{ID: "CVE-2024-0001", Package: "web", Reason: "unused"}, {ID: "Bug #2", Until: time.Date(2030, 1, 2, 0, 0, 0, 0, time.UTC)}}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
	for text, want := range map[string]string{
		"CVE-2024-0001#unused":              "is not an id",
		"CVE-24-1":                          "is not an id",
		"GO-2024-1,GO-2024-2":               "is not an id",
		`"check 7 until:2020-01-01`:         "never closed",
		"CVE-2024-0001 package:a package:b": "comes twice",
		"CVE-2024-0001 until:0001-01-01":    "too long ago",
		strings.Repeat("a", 65<<10):         "limit of 64 KB",
	} {
		if _, err := readRules(text); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%.40q gave %v", text, err)
		}
	}
}

func FuzzARuleReadsBackTheSame(f *testing.F) {
	f.Add("CVE-2024-0001 package:a version:1 until:2030-01-02 # b #c\n\"check 7\"")
	f.Fuzz(func(t *testing.T, text string) {
		rules, err := readRules(text)
		if err != nil && !strings.HasPrefix(err.Error(), "in") {
			t.Errorf("%v does not name its file", err)
		}
		for _, rule := range rules {
			if strings.Contains(rule.ID, `"`) || rule.Until.Year() < 0 || rule.Until.Year() > 9999 || len(text) > 200 {
				continue
			}
			line := `"` + rule.ID + `"`
			if rule.Package != "" {
				line += " package:" + rule.Package
			}
			if rule.Version != "" {
				line += " version:" + rule.Version
			}
			if !rule.Until.IsZero() {
				line += " until:" + rule.Until.Format(time.DateOnly)
			}
			if again, err := readRules(line + " # " + rule.Reason); err != nil || !slices.Equal(again, []triage.Rule{rule}) {
				t.Errorf("%+v came back as %+v, %v", rule, again, err)
			}
		}
	})
}
