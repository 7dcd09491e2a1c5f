package triage

import (
	"testing"

	"synat/internal/vuln"
)

func TestEveryCaseOfTheDirective(t *testing.T) {
	const forensics = "3 days, with forensics"
	decisions := []vuln.SSVC{
		{Automatable: "no", TechnicalImpact: "partial"}, {Automatable: "no", TechnicalImpact: "total"},
		{Automatable: "yes", TechnicalImpact: "partial"}, {Automatable: "yes", TechnicalImpact: "total"},
	}
	for _, row := range []struct {
		kev      bool
		exposure Exposure
		want     [4]string
	}{
		{true, Public, [4]string{"14 days", forensics, "3 days", forensics}},
		{true, Internal, [4]string{"14 days", "14 days", "14 days", forensics}},
		{false, Public, [4]string{"60 days", "14 days", "14 days", "3 days"}},
		{false, Internal, [4]string{"next upgrade", "next upgrade", "60 days", "60 days"}},
	} {
		for i, ssvc := range decisions {
			if got := deadline(row.kev, row.exposure, ssvc).String(); got != row.want[i] {
				t.Errorf("%v, %s, %v: got %s, want %s", row.kev, row.exposure, ssvc, got, row.want[i])
			}
		}
	}
}

func TestAnUnknownInputIsNeverGuessed(t *testing.T) {
	if got := deadline(true, "", vuln.SSVC{Automatable: "yes", TechnicalImpact: "total"}); got.String() != "3 days, with forensics" {
		t.Errorf("exposure makes no difference here, yet got %v", got)
	}
	if got := deadline(true, Internal, vuln.SSVC{TechnicalImpact: "total"}); got.String() != "3 to 14 days (unknown: automatable)" || got.Days != 0 {
		t.Errorf("got %+v", got)
	}
	if got := deadline(false, "", vuln.SSVC{}); got != nil {
		t.Errorf("got %v", got)
	}
	canWait := &Finding{Deadline: deadline(false, Internal, vuln.SSVC{Automatable: "no"})}
	if got := tightest([]*Finding{canWait, {}}); got != nil {
		t.Errorf("a fix with one unknown deadline got %v", got)
	}
}
