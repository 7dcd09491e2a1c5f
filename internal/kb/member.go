package kb

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	quickjson "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/sync/errgroup"

	"synat/internal/link"
	"synat/internal/tree"
)

// A Status is the outcome of review.
type Status string

// The statuses.
const (
	Pending  Status = "pending"
	Accepted Status = "accepted"
	Rejected Status = "rejected"
)

// A member is one tree as it was mined or imported. What users see as a tree is
// the merge of a cluster's members.
type member struct {
	n, thread        int64
	shape, goal, key int64
	id, origin       string
	source, created  string
	state
	readability float64
	novelty     link.Novelty
	// body is nil until it is loaded.
	body *tree.Tree
}

// state is all that review can change, and undo restores.
type state struct {
	status Status
	// recheck is set if the tree changed or vanished after it was reviewed.
	recheck bool
	// pin is the cluster that a reviewer chose, or 0.
	pin int64
	// lead is the last review that knew the cluster by this member's id, so that
	// a reviewed tree keeps its id and wording as duplicates join it.
	lead int64
	// edit is the edited tree that stands in for this one, or 0.
	edit int64
	// holds is set if searches find the edit's words under this member.
	holds bool
}

func (m *member) cluster() int64 { return cmp.Or(m.pin, m.key) }
func (m *member) reviewed() bool { return m.state != state{status: Pending} }
func (m *member) waiting() bool  { return m.status == Pending || m.recheck }

// judged reports whether a reviewer vouches for the member's wording.
func (m *member) judged() bool { return m.status == Accepted || m.status == Pending && m.edit != 0 }

// headFirst orders a cluster. Its first member gives the merged tree its id,
// goal and class. Nothing here depends on the order of arrival.
const headFirst = ` ORDER BY status = 'rejected', lead DESC, status, thread != 0, readability DESC, created, id`

// members returns the members that a clause picks from trees t.
func members(t *txn, clause string, args ...any) (found []*member, err error) {
	var m member
	err = t.each(`SELECT n, thread, shape, goal, key, id, origin, source, created, status, recheck, pin, lead, edit, holds, readability, novelty FROM trees t `+clause,
		into{
			&m.n, &m.thread, &m.shape, &m.goal, &m.key, &m.id, &m.origin, &m.source, &m.created,
			&m.status, &m.recheck, &m.pin, &m.lead, &m.edit, &m.holds, &m.readability, &m.novelty,
		}, func() error { found = append(found, new(m)); return nil }, args...)
	return found, err
}

// loadBodies decodes on every core, as a cluster may have thousands of members.
func loadBodies(t *txn, all []*member) error {
	var group errgroup.Group
	all = slices.DeleteFunc(slices.Clone(all), func(m *member) bool { return m.body != nil })
	for chunk := range slices.Chunk(all, 64) {
		bodies := make([][]byte, len(chunk))
		for i, m := range chunk {
			if _, err := t.get("SELECT body FROM bodies WHERE tree = ?", into{&bodies[i]}, m.n); err != nil {
				return errors.Join(err, group.Wait())
			}
		}
		group.Go(func() error {
			for i, m := range chunk {
				if err := decode(bodies[i], &m.body); err != nil {
					return fmt.Errorf("tree %s: %w", m.id, err)
				}
			}
			return nil
		})
	}
	return group.Wait()
}

// getJSON decodes a query's only value, and reports whether there was one.
func getJSON(t *txn, value any, query string, args ...any) (bool, error) {
	var data []byte
	if _, err := t.get(query, into{&data}, args...); err != nil || data == nil {
		return false, err
	}
	return true, decode(data, value)
}

// decode reads what encode wrote, in half the time that encoding/json takes.
func decode(data []byte, value any) error {
	return quickjson.Unmarshal(data, value, jsontext.AllowDuplicateNames(true))
}

func encode(value any) string {
	data, _ := json.Marshal(value) //nolint:errchkjson // our types hold nothing that can fail
	return string(data)
}

// fingerprint returns a positive hash of some values.
func fingerprint(values ...any) int64 {
	sum := sha256.Sum256(fmt.Appendln(nil, values...))
	return int64(binary.BigEndian.Uint64(sum[:])>>1 | 1)
}
