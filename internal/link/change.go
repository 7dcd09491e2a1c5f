package link

import (
	"maps"
	"math"
	"slices"

	"synat/internal/thread"
)

const (
	// drift is the share by which an index may change or grow before the weights
	// of its words have moved enough to match every thread anew.
	drift = 0.05
	// faint is the score below which a changed CVE is not worth a new match.
	faint = 0.01
)

// A Change is the few CVEs in which an index differs from an earlier one.
type Change struct {
	// IDs are the CVEs that were added, altered or removed.
	IDs []string

	// among is the index, but leads only to the CVEs that were added or altered.
	among CVEs
}

// Since returns how the index differs from an earlier one, or nil if that is by much.
func (c *CVEs) Since(earlier *CVEs) *Change {
	// Fixed steps of size keep many small changes from adding up unnoticed.
	step := func(c *CVEs) int { return int(math.Log1p(float64(len(c.years))) / drift) }
	if step(c) != step(earlier) {
		return nil
	}
	gone := map[string]uint64{}
	for cve, digest := range earlier.digests() {
		gone[earlier.id(uint32(cve))] = digest
	}
	var ids []string
	changed := make([]bool, len(c.years))
	for cve, digest := range c.digests() {
		id := c.id(uint32(cve))
		if changed[cve] = gone[id] != digest; changed[cve] {
			ids = append(ids, id)
		}
		delete(gone, id)
	}
	if ids = slices.AppendSeq(ids, maps.Keys(gone)); float64(len(ids)) > drift*float64(len(c.years)) {
		return nil
	}
	return &Change{ids, c.leadingTo(changed)}
}

// digests returns a hash of all that the index holds on each CVE.
func (c *CVEs) digests() []uint64 {
	digests := make([]uint64, len(c.years))
	mix := func(cve int, values ...uint32) {
		for _, value := range values {
			digests[cve] = (digests[cve] + uint64(value) + 1) * 1099511628211
		}
	}
	for cve := range digests {
		mix(cve, c.published[cve], c.cwes[cve], c.products[cve])
		for _, term := range c.texts[c.textEnds[cve]:c.textEnds[cve+1]] {
			mix(cve, c.hashes[term])
		}
	}
	for cited := range slices.Chunk(c.citations, 3) {
		mix(int(cited[2]), cited[:2]...)
	}
	return digests
}

// leadingTo returns the index with only some CVEs' postings and citations.
func (c *CVEs) leadingTo(kept []bool) CVEs {
	few := *c
	few.postingEnds, few.postings, few.citations = []uint32{0}, nil, nil
	for term := range c.hashes {
		for _, cve := range c.postings[c.postingEnds[term]:c.postingEnds[term+1]] {
			if kept[cve] {
				few.postings = append(few.postings, cve)
			}
		}
		few.postingEnds = append(few.postingEnds, uint32(len(few.postings)))
	}
	for cited := range slices.Chunk(c.citations, 3) {
		if kept[cited[2]] {
			few.citations = append(few.citations, cited...)
		}
	}
	return few
}

// Touches reports whether an added or altered CVE cites a thread, may match it,
// or may rival its match. That takes a fraction of the time of matching.
func (ch *Change) Touches(th *thread.Thread) bool {
	if len(ch.among.citing(th.URL)) > 0 {
		return true
	}
	return slices.ContainsFunc(ch.among.rank(th, nil, nil), func(c candidate) bool {
		return c.score >= faint || c.features[1] > usualRival
	})
}
