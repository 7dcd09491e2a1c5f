package feed

import (
	"slices"

	"synat/internal/jsonscan"
	"synat/internal/vuln"

	"github.com/go-json-experiment/json/jsontext"
)

// A cveRecord is in the CVE Program's own format, CVE JSON 5.
type cveRecord struct {
	Metadata struct {
		ID        string `json:"cveId"`
		State     string `json:"state"`
		Assigner  string `json:"assignerShortName"`
		Published string `json:"datePublished"`
		Updated   string `json:"dateUpdated"`
	} `json:"cveMetadata"`
	Containers struct {
		CNA cveContainer   `json:"cna"`
		ADP []cveContainer `json:"adp"`
	} `json:"containers"`
}

type cveContainer struct {
	Provider struct {
		Name string `json:"shortName"`
	} `json:"providerMetadata"`
	Descriptions    []text      `json:"descriptions"`
	RejectedReasons []text      `json:"rejectedReasons"`
	Tags            []string    `json:"tags"`
	Affected        []affected  `json:"affected"`
	References      []reference `json:"references"`
	ProblemTypes    []struct {
		Descriptions []struct {
			CWE string `json:"cweId"`
		} `json:"descriptions"`
	} `json:"problemTypes"`
	Metrics []struct {
		V2    cvssData `json:"cvssV2_0"`
		V30   cvssData `json:"cvssV3_0"`
		V31   cvssData `json:"cvssV3_1"`
		V40   cvssData `json:"cvssV4_0"`
		Other struct {
			Type    string         `json:"type"`
			Content jsontext.Value `json:"content"` // of any shape
		} `json:"other"`
	} `json:"metrics"`
}

func (r *reader) cve(record *cveRecord) (err error) {
	meta, cna, d := record.Metadata, record.Containers.CNA, new(draft)
	if d.ID, err = cveID(meta.ID); err != nil {
		return err
	}
	d.Origin, d.Assigner = vuln.OriginCVE, meta.Assigner
	d.Published, d.Modified = d.date(meta.Published), d.date(meta.Updated)
	d.Rejected, d.Disputed = meta.State == "REJECTED", slices.Contains(cna.Tags, "disputed")
	d.describe(slices.Concat(cna.Descriptions, cna.RejectedReasons))
	d.container(&cna)
	// These come second, so that CISA's decision points replace the assigner's.
	for i := range record.Containers.ADP {
		d.container(&record.Containers.ADP[i])
	}
	r.keep(d)
	return nil
}

func (d *draft) container(c *cveContainer) {
	d.refer(c.References)
	for _, a := range c.Affected {
		d.product(a.Vendor, a.Product)
	}
	for _, problem := range c.ProblemTypes {
		for _, description := range problem.Descriptions {
			d.weakness(description.CWE)
		}
	}
	for _, m := range c.Metrics {
		for i, data := range []cvssData{m.V2, m.V30, m.V31, m.V40} {
			d.score(data, cvssVersions[i], c.Provider.Name)
		}
		if m.Other.Type == "ssvc" {
			var data ssvcData
			d.warn(jsonscan.Unmarshal(m.Other.Content, &data))
			d.decide(data)
		}
	}
}
