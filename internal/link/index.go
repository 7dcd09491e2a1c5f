package link

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"iter"
	"maps"
	"math"
	"slices"
	"sort"
	"strings"
	"time"

	"synat/internal/parallel"
	"synat/internal/vuln"
	"synat/internal/words"
)

// rare is the most CVEs that a term can be in and still lead to them.
const rare = 1000

// CVEs matches threads to CVEs. It is flat lists of numbers, so that it loads
// in the time that it takes to copy. It is safe for concurrent use.
type CVEs struct {
	// By CVE, in order of id. A CVE's terms are texts[textEnds[i]:textEnds[i+1]].
	years, numbers, published, cwes []uint32
	textEnds, texts                 []uint32
	// products holds the hash of the telling word of each CVE's first product, or 0.
	products []uint32
	// By term, in order of hash. Only rare terms list their CVEs.
	hashes, spreads       []uint32
	postingEnds, postings []uint32
	// citations holds, in order, threes of a citation's fields.
	citations []uint32
}

func (c *CVEs) lists() []*[]uint32 {
	return []*[]uint32{
		&c.years, &c.numbers, &c.published, &c.cwes, &c.products, &c.textEnds, &c.texts, &c.hashes, &c.spreads, &c.postingEnds, &c.postings, &c.citations,
	}
}

// A CVE is what matching needs of a vulnerability.
type CVE struct {
	ID, Description, Product string
	Published                time.Time
	CWEs, References         []string
}

// A Builder gathers CVEs for an index. The zero value is ready to use.
type Builder struct {
	cves []builtCVE
}

type builtCVE struct {
	year, number, published, cwes uint32
	product                       []uint32
	terms                         []uint32
	cited                         []citation
}

// Add adds the vulnerabilities that have a CVE id, on every core.
func (b *Builder) Add(ctx context.Context, some ...CVE) error {
	some = slices.DeleteFunc(slices.Clone(some), func(v CVE) bool { return !vuln.IsCVE(v.ID) })
	built := make([]builtCVE, len(some))
	err := parallel.For(ctx, len(some), func(i int) { built[i] = build(&some[i]) })
	b.cves = append(b.cves, built...)
	return err
}

func build(v *CVE) builtCVE {
	year, number, _ := vuln.SplitCVE(v.ID)
	cve := builtCVE{
		year: uint32(year), number: uint32(number), published: dayOf(v.Published),
		terms: slices.Clone(hashTerms(v.Description + "\n" + v.Product)), product: slices.Clone(hashes(words.Stems(v.Product))),
	}
	for _, id := range v.CWEs {
		if n := cweNumber(id); n > 0 && cve.cwes>>16 == 0 { // two fit
			cve.cwes = cve.cwes<<16 | uint32(uint16(n))
		}
	}
	for _, url := range v.References {
		if cited, ok := cite(url); ok {
			cve.cited = append(cve.cited, cited)
		}
	}
	return cve
}

// A citation is the hash of a thread's address, in halves, and a CVE that cites it.
type citation [3]uint32

// cite hashes the part of an address that identifies a thread: all up to its number.
func cite(url string) (citation, bool) {
	for _, marker := range []string{"/issues/", "/questions/", "/reports/", "/discussions/"} {
		site, rest, ok := strings.Cut(url, marker)
		if number := rest[:len(rest)-len(strings.TrimLeft(rest, "0123456789"))]; ok && number != "" {
			_, site, _ = strings.Cut(strings.ToLower(site), "://")
			sum := sha256.Sum256([]byte(strings.TrimPrefix(site, "www.") + marker + number))
			return citation{binary.BigEndian.Uint32(sum[:]), binary.BigEndian.Uint32(sum[4:])}, true
		}
	}
	return citation{}, false
}

// citing returns the CVEs that have a thread's address among their references.
func (c *CVEs) citing(url string) (cves []uint32) {
	cited, ok := cite(url)
	first := sort.Search(len(c.citations)/3, func(i int) bool { return slices.Compare(c.citations[3*i:][:2], cited[:2]) >= 0 })
	for rest := c.citations[3*first:]; ok && len(rest) > 0 && slices.Equal(rest[:2], cited[:2]); rest = rest[3:] {
		cves = append(cves, rest[2])
	}
	return slices.Compact(cves)
}

func hashTerms(text string) []uint32 {
	return hashes(append(words.Terms(text), words.Compounds(text)...))
}

func hashes(terms []string) []uint32 {
	hashes := make([]uint32, len(terms))
	for i, term := range terms {
		hashes[i] = hash(term)
	}
	slices.Sort(hashes)
	return slices.Compact(hashes)
}

// hash is FNV-1a, written out as the library's would allocate for each term.
func hash(term string) uint32 {
	h := uint32(2166136261)
	for i := range len(term) {
		h = (h ^ uint32(term[i])) * 16777619
	}
	return h
}

// Build returns the index, which doesn't depend on the order of adding.
func (b *Builder) Build() *CVEs {
	slices.SortFunc(b.cves, func(x, y builtCVE) int {
		return cmp.Or(cmp.Compare(x.year, y.year), cmp.Compare(x.number, y.number))
	})
	terms, size := map[uint32]uint32{}, 0
	for _, cve := range b.cves {
		size += len(cve.terms)
		for _, h := range cve.terms {
			terms[h]++
		}
	}
	c := &CVEs{hashes: slices.Sorted(maps.Keys(terms)), textEnds: []uint32{0}, postingEnds: []uint32{0}, texts: make([]uint32, 0, size)}
	for term, h := range c.hashes {
		spread, end := terms[h], c.postingEnds[term]
		if spread <= rare {
			end += spread
		}
		c.spreads, c.postingEnds = append(c.spreads, spread), append(c.postingEnds, end)
		terms[h] = uint32(term)
	}
	c.postings = make([]uint32, c.postingEnds[len(c.hashes)])
	next := slices.Clone(c.postingEnds)
	var citations []citation
	for i, cve := range b.cves {
		for _, cited := range cve.cited {
			citations = append(citations, citation{cited[0], cited[1], uint32(i)})
		}
		for _, h := range cve.terms {
			term := terms[h]
			c.texts = append(c.texts, term)
			if c.spreads[term] <= rare {
				c.postings[next[term]] = uint32(i)
				next[term]++
			}
		}
		var product uint32
		if len(cve.product) > 0 {
			product = slices.MinFunc(cve.product, func(x, y uint32) int { return cmp.Compare(c.spreads[terms[x]], c.spreads[terms[y]]) })
		}
		c.products = append(c.products, product)
		c.years, c.numbers = append(c.years, cve.year), append(c.numbers, cve.number)
		c.published, c.cwes = append(c.published, cve.published), append(c.cwes, cve.cwes)
		c.textEnds = append(c.textEnds, uint32(len(c.texts)))
	}
	slices.SortFunc(citations, func(x, y citation) int { return slices.Compare(x[:], y[:]) })
	for _, cited := range citations {
		c.citations = append(c.citations, cited[:]...)
	}
	return c
}

// Parts yields the index in pieces small enough to store one by one.
func (c *CVEs) Parts() iter.Seq2[int, []byte] {
	return func(yield func(list int, data []byte) bool) {
		for i, list := range c.lists() {
			for part := range slices.Chunk(*list, 1<<18) {
				data, _ := binary.Append(nil, binary.LittleEndian, part) // numbers always encode
				if !yield(i, data) {
					return
				}
			}
		}
	}
}

// AddPart rebuilds an index from its Parts, given in order, each with the size
// in bytes of its whole list.
func (c *CVEs) AddPart(list int, data []byte, size int) {
	to := c.lists()[list]
	*to = slices.Grow(*to, size/4-len(*to))
	for ; len(data) >= 4; data = data[4:] {
		*to = append(*to, binary.LittleEndian.Uint32(data))
	}
}

func (c *CVEs) id(cve uint32) string { return fmt.Sprintf("CVE-%d-%04d", c.years[cve], c.numbers[cve]) }

func (c *CVEs) find(id string) (uint32, bool) {
	year, number, _ := vuln.SplitCVE(id)
	i, ok := sort.Find(len(c.years), func(i int) int {
		return cmp.Or(cmp.Compare(uint32(year), c.years[i]), cmp.Compare(uint32(number), c.numbers[i]))
	})
	return uint32(i), ok
}

// idf weighs a term that is in so many CVEs.
func (c *CVEs) idf(spread uint32) float64 {
	return math.Log(1 + float64(len(c.years))/float64(spread+1))
}
