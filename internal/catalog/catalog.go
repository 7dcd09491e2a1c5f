// Package catalog reads MITRE's catalogues of weaknesses (CWE) and of attack
// patterns (CAPEC).
package catalog

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"synat/internal/input"
)

// The catalogues' names, which also start their entries' ids.
const (
	CWE   = "CWE"
	CAPEC = "CAPEC"
)

// maxSize is some ten times the size of CWE, the larger of the two.
const maxSize = 128 << 20

// A Catalog is one release of CWE or CAPEC, or of one of their views.
type Catalog struct {
	Name    string  `json:"name"`
	Version string  `json:"version"`
	Date    string  `json:"date"`
	Entries []Entry `json:"-"`
}

// An Entry is a weakness, a category of weaknesses or an attack pattern.
type Entry struct {
	// ID is such as "CWE-79" or "CAPEC-66".
	ID          string   `json:"id"`
	Name        string   `json:"name"`
	Aliases     []string `json:"aliases,omitempty"`
	Abstraction string   `json:"abstraction,omitempty"`
	Deprecated  bool     `json:"deprecated,omitempty"`
	Description string   `json:"description"`
	// Submitted is the day on which the entry's history starts, as YYYY-MM-DD.
	Submitted string `json:"submitted,omitempty"`
	// Parents are more general entries; Related ones are in the other catalogue.
	Parents     []string `json:"parents,omitempty"`
	Related     []string `json:"related,omitempty"`
	Mitigations []string `json:"mitigations,omitempty"`
}

// URL returns the address of the entry's page.
func (e *Entry) URL() string {
	name, number, _ := strings.Cut(e.ID, "-")
	return "https://" + strings.ToLower(name) + ".mitre.org/data/definitions/" + number + ".html"
}

// ParseID spells an id of the named catalogue in full: "79" and "cwe-079" are
// both "CWE-79".
func ParseID(name, id string) (string, error) {
	digits := strings.TrimLeft(strings.TrimPrefix(strings.ToUpper(strings.TrimSpace(id)), name), "-_: ")
	number, err := strconv.ParseUint(digits, 10, 16)
	if err != nil {
		return "", fmt.Errorf("%q is not a %s id, such as %[2]s-79", id, name)
	}
	return name + "-" + strconv.FormatUint(number, 10), nil
}

// Detect reports whether a file that starts so is a catalogue.
func Detect(head []byte) bool {
	_, err := readRoot(input.XML(bytes.NewReader(head)))
	return err == nil
}

// Read reads either catalogue from MITRE's XML.
func Read(r io.Reader) (*Catalog, error) {
	limited := &io.LimitedReader{R: r, N: maxSize}
	decoder := input.XML(limited)
	c, err := readRoot(decoder)
	if err == nil {
		err = c.readEntries(decoder)
	}
	switch {
	case limited.N == 0:
		return nil, fmt.Errorf("the catalogue is larger than the limit of %d MB", maxSize>>20)
	case err != nil:
		return nil, err
	case len(c.Entries) == 0:
		return nil, fmt.Errorf("the %s catalogue has no entries", c.Name)
	}
	return c, nil
}

func readRoot(decoder *xml.Decoder) (*Catalog, error) {
	for {
		token, err := decoder.Token()
		if err != nil {
			return nil, fmt.Errorf("not a CWE or CAPEC catalogue: %w", err)
		}
		root, ok := token.(xml.StartElement)
		if !ok {
			continue
		}
		c := &Catalog{Name: map[string]string{"Weakness_Catalog": CWE, "Attack_Pattern_Catalog": CAPEC}[root.Name.Local]}
		if c.Name == "" {
			return nil, fmt.Errorf("not a CWE or CAPEC catalogue: it starts with <%s>", root.Name.Local)
		}
		for _, attribute := range root.Attr {
			switch attribute.Name.Local {
			case "Version":
				c.Version = attribute.Value
			case "Date":
				c.Date = attribute.Value
			}
		}
		return c, nil
	}
}

func (c *Catalog) readEntries(decoder *xml.Decoder) error {
	for {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		start, _ := token.(xml.StartElement)
		// Older CVEs are classed by CWE's categories, so those have names too.
		if kind := start.Name.Local; kind != "Weakness" && kind != "Attack_Pattern" && (kind != "Category" || c.Name != CWE) {
			continue
		}
		line, _ := decoder.InputPos()
		var element xmlEntry
		if err := decoder.DecodeElement(&element, &start); err != nil {
			return err
		}
		entry, err := element.entry(c.Name)
		if err != nil {
			return fmt.Errorf("line %d: %w", line, err)
		}
		c.Entries = append(c.Entries, entry)
	}
}

// An xmlEntry has the elements of both schemas, which differ little.
type xmlEntry struct {
	ID          string        `xml:"ID,attr"`
	Name        string        `xml:"Name,attr"`
	Abstraction string        `xml:"Abstraction,attr"`
	Status      string        `xml:"Status,attr"`
	Description prose         `xml:"Description"`
	Summary     prose         `xml:"Summary"`
	Aliases     []string      `xml:"Alternate_Terms>Alternate_Term>Term"`
	Submitted   string        `xml:"Content_History>Submission>Submission_Date"`
	Weaknesses  []xmlRelation `xml:"Related_Weaknesses>Related_Weakness"`
	Patterns    []xmlRelation `xml:"Related_Attack_Patterns>Related_Attack_Pattern"`
	CWEAdvice   []prose       `xml:"Potential_Mitigations>Mitigation>Description"`
	CAPECAdvice []prose       `xml:"Mitigations>Mitigation"`
}

type xmlRelation struct {
	Nature string `xml:"Nature,attr"`
	CWE    string `xml:"CWE_ID,attr"`
	CAPEC  string `xml:"CAPEC_ID,attr"`
}

func (x *xmlEntry) entry(name string) (Entry, error) {
	id, err := ParseID(name, x.ID)
	e := Entry{
		ID: id, Name: x.Name, Aliases: x.Aliases, Abstraction: x.Abstraction, Deprecated: x.Status == "Deprecated",
		Description: string(x.Description + x.Summary), Submitted: strings.TrimSpace(x.Submitted),
	}
	for _, relation := range slices.Concat(x.Weaknesses, x.Patterns) {
		other := CWE + "-" + relation.CWE
		if relation.CWE == "" {
			other = CAPEC + "-" + relation.CAPEC
		}
		switch {
		case !strings.HasPrefix(other, name):
			e.Related = append(e.Related, other)
		case relation.Nature == "ChildOf" && !slices.Contains(e.Parents, other): // CWE repeats it for each view
			e.Parents = append(e.Parents, other)
		}
	}
	for _, advice := range slices.Concat(x.CWEAdvice, x.CAPECAdvice) {
		if advice != "" {
			e.Mitigations = append(e.Mitigations, string(advice))
		}
	}
	return e, err
}

// prose is an element's text on one line, without the XHTML that it may hold.
type prose string

func (p *prose) UnmarshalXML(decoder *xml.Decoder, _ xml.StartElement) error {
	var words []string
	for depth := 1; depth > 0; {
		token, err := decoder.Token()
		if err != nil {
			return err
		}
		switch token := token.(type) {
		case xml.StartElement:
			depth++
		case xml.EndElement:
			depth--
		case xml.CharData:
			words = append(words, strings.Fields(string(token))...)
		}
	}
	*p = prose(strings.Join(words, " "))
	return nil
}
