package catalog_test

import (
	"reflect"
	"strings"
	"testing"

	"synat/internal/catalog"
)

const weaknesses = `<?xml version="1.0" encoding="UTF-8"?>
<Weakness_Catalog Name="CWE" Version="9.1" Date="2030-01-02" xmlns="http://cwe.mitre.org/cwe-7" xmlns:xhtml="http://www.w3.org/1999/xhtml">
<Weaknesses><Weakness ID="79" Name="Markup in Output" Abstraction="Base" Status="Stable">
  <Description>Input reaches
    a page.</Description>
  <Related_Weaknesses>
    <Related_Weakness Nature="ChildOf" CWE_ID="74" View_ID="1000"/><Related_Weakness Nature="ChildOf" CWE_ID="74" View_ID="1003"/>
    <Related_Weakness Nature="PeerOf" CWE_ID="352"/>
  </Related_Weaknesses>
  <Alternate_Terms><Alternate_Term><Term>XSS</Term><Description>Not this.</Description></Alternate_Term></Alternate_Terms>
  <Potential_Mitigations><Mitigation><Phase>Build</Phase>
    <Description><xhtml:p>Escape &lt; in text.</xhtml:p><xhtml:ul><xhtml:li>Always.</xhtml:li></xhtml:ul></Description>
  </Mitigation></Potential_Mitigations>
  <Related_Attack_Patterns><Related_Attack_Pattern CAPEC_ID="63"/></Related_Attack_Patterns>
</Weakness></Weaknesses>
<Categories><Category ID="264" Name="Permissions" Status="Obsolete"><Summary>Who may do what.</Summary></Category></Categories>
</Weakness_Catalog>`

const patterns = `<Attack_Pattern_Catalog Version="5" Date="2030-01-03">
<Attack_Patterns><Attack_Pattern ID="63" Name="Script in Page" Status="Deprecated">
  <Description>A script runs.</Description>
  <Related_Attack_Patterns><Related_Attack_Pattern Nature="ChildOf" CAPEC_ID="242"/></Related_Attack_Patterns>
  <Mitigations><Mitigation>Encode output.</Mitigation></Mitigations>
  <Related_Weaknesses><Related_Weakness CWE_ID="79"/></Related_Weaknesses>
  <Content_History><Submission><Submission_Date>2018-07-31</Submission_Date></Submission></Content_History>
</Attack_Pattern></Attack_Patterns>
<Categories><Category ID="152" Name="Inject"/></Categories>
</Attack_Pattern_Catalog>`

func TestRead(t *testing.T) {
	for text, want := range map[string]catalog.Catalog{
		weaknesses: {Name: "CWE", Version: "9.1", Date: "2030-01-02", Entries: []catalog.Entry{
			{
				ID: "CWE-79", Name: "Markup in Output", Aliases: []string{"XSS"}, Abstraction: "Base", Description: "Input reaches a page.",
				Parents: []string{"CWE-74"}, Related: []string{"CAPEC-63"}, Mitigations: []string{"Escape < in text. Always."},
			},
			{ID: "CWE-264", Name: "Permissions", Description: "Who may do what."},
		}},
		patterns: {Name: "CAPEC", Version: "5", Date: "2030-01-03", Entries: []catalog.Entry{{
			ID: "CAPEC-63", Name: "Script in Page", Deprecated: true, Description: "A script runs.", Submitted: "2018-07-31",
			Parents: []string{"CAPEC-242"}, Related: []string{"CWE-79"}, Mitigations: []string{"Encode output."},
		}}},
	} {
		got, err := catalog.Read(strings.NewReader(text))
		if err != nil || !reflect.DeepEqual(*got, want) || !catalog.Detect([]byte(text[:300])) {
			t.Errorf("got %+v, %v\nwant %+v", got, err, want)
		}
		for end := range len(text) {
			if _, err := catalog.Read(strings.NewReader(text[:end])); err == nil {
				t.Fatalf("took a catalogue cut off after %q", text[:end])
			}
		}
	}
}

func TestReadNamesTheFault(t *testing.T) {
	for text, want := range map[string]string{
		"<adtree/>":           "starts with <adtree>",
		"<Weakness_Catalog/>": "no entries",
		strings.Replace(patterns, `ID="63"`, `ID="x"`, 1): `line 2: "x" is not a CAPEC id`,
	} {
		if _, err := catalog.Read(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(weaknesses)
	f.Add(patterns)
	f.Fuzz(func(t *testing.T, text string) {
		c, err := catalog.Read(strings.NewReader(text))
		if err != nil {
			return
		}
		for _, e := range c.Entries {
			if id, _ := catalog.ParseID(c.Name, e.ID); id != e.ID {
				t.Errorf("bad id %q", e.ID)
			}
		}
	})
}
