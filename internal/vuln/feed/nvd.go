package feed

import (
	"fmt"
	"slices"
	"strings"

	"synat/internal/jsonscan"
	"synat/internal/vuln"
)

type nvdEntry struct {
	CVE struct {
		ID           string `json:"id"`
		Source       string `json:"sourceIdentifier"`
		Published    string `json:"published"`
		LastModified string `json:"lastModified"`
		Status       string `json:"vulnStatus"`
		Tags         []struct {
			Tags []string `json:"tags"`
		} `json:"cveTags"`
		Descriptions []text `json:"descriptions"`
		Metrics      struct {
			V2   []nvdMetric `json:"cvssMetricV2"`
			V30  []nvdMetric `json:"cvssMetricV30"`
			V31  []nvdMetric `json:"cvssMetricV31"`
			V40  []nvdMetric `json:"cvssMetricV40"`
			SSVC []struct {
				Data ssvcData `json:"ssvcData"`
			} `json:"ssvcV203"`
		} `json:"metrics"`
		Weaknesses []struct {
			Description []text `json:"description"`
		} `json:"weaknesses"`
		Configurations []struct {
			Nodes []struct {
				Matches []struct {
					Vulnerable bool   `json:"vulnerable"`
					Criteria   string `json:"criteria"`
				} `json:"cpeMatch"`
			} `json:"nodes"`
		} `json:"configurations"`
		Affected []struct {
			Data []affected `json:"affectedData"`
		} `json:"affected"`
		References []reference `json:"references"`
	} `json:"cve"`
}

type nvdMetric struct {
	Source string   `json:"source"`
	Data   cvssData `json:"cvssData"`
}

// nvd reads a 2.0 feed or pages of the API, which have the same envelope.
func (r *reader) nvd() error {
	// Of all these, only a year's feed never shrinks.
	r.Whole = strings.Contains(r.file.Name, "nvdcve-2.0-19") || strings.Contains(r.file.Name, "nvdcve-2.0-20")
	s := jsonscan.New(r.file)
	entry := each(r, s, r.nvdEntry)
	announced := 0
	err := s.Values(func() error {
		return s.Object(func(key string) error {
			switch key {
			case "vulnerabilities":
				return s.Array(entry)
			case "resultsPerPage":
				var n int
				err := s.Decode(&n)
				announced += n
				return err
			}
			return s.Skip()
		})
	})
	r.Missing = max(0, announced-len(r.Vulnerabilities)-len(r.Errors))
	return err
}

func (r *reader) nvdEntry(entry *nvdEntry) (err error) {
	c, d := &entry.CVE, new(draft)
	if d.ID, err = cveID(c.ID); err != nil {
		return err
	}
	d.Origin, d.Assigner = vuln.OriginNVD, c.Source
	d.Published, d.Modified = d.date(c.Published), d.date(c.LastModified)
	d.Rejected = strings.EqualFold(c.Status, "Rejected")
	d.describe(c.Descriptions)
	d.refer(c.References)
	d.Disputed = strings.HasPrefix(d.Description, "** DISPUTED **")
	for _, t := range c.Tags {
		d.Disputed = d.Disputed || slices.Contains(t.Tags, "disputed")
	}
	for i, metrics := range [][]nvdMetric{c.Metrics.V2, c.Metrics.V30, c.Metrics.V31, c.Metrics.V40} {
		for _, m := range metrics {
			d.score(m.Data, cvssVersions[i], m.Source)
		}
	}
	for _, m := range c.Metrics.SSVC {
		d.decide(m.Data)
	}
	for _, w := range c.Weaknesses {
		for _, t := range w.Description {
			d.weakness(t.Value)
		}
	}
	for _, configuration := range c.Configurations {
		for _, node := range configuration.Nodes {
			for _, match := range node.Matches {
				if match.Vulnerable {
					d.cpe(match.Criteria)
				}
			}
		}
	}
	if len(d.Products) == 0 {
		for _, source := range c.Affected {
			for _, a := range source.Data {
				d.product(a.Vendor, a.Product)
			}
		}
	}
	r.keep(d)
	return nil
}

var cvssVersions = [...]string{"2.0", "3.0", "3.1", "4.0"}

// cpe adds the product of a CPE 2.3 name: 13 fields, with backslash escapes.
func (d *draft) cpe(name string) {
	var vendorAndProduct [2][]byte
	field := 0
	for i := 0; i < len(name); i++ {
		if name[i] == ':' {
			field++
			continue
		}
		if name[i] == '\\' && i+1 < len(name) {
			i++
		}
		if field == 3 || field == 4 {
			vendorAndProduct[field-3] = append(vendorAndProduct[field-3], name[i])
		}
	}
	if field != 12 {
		d.warn(fmt.Errorf("skipped the malformed CPE %.200q", name))
		return
	}
	d.product(string(vendorAndProduct[0]), string(vendorAndProduct[1]))
}
