package kb

import (
	"cmp"
	"context"
	"encoding/binary"
	"maps"
	"math"
	"slices"
	"time"

	"synat/internal/vuln"
)

// An entry of a block is the end of an id, and then two 32-bit floats.
const (
	epssSuffix = 3
	epssEntry  = epssSuffix + 8
)

func (w *feedWriter) epss(day *vuln.EPSS) error {
	if day == nil || len(day.Scores) == 0 {
		return nil
	}
	key := toUnix(day.Date)
	stored, err := epssOf(w.txn, key)
	if err != nil || maps.Equal(stored.Scores, day.Scores) {
		return err
	}
	if err := Shrunken(len(stored.Scores), len(day.Scores)); err != nil && !w.replace {
		return err
	}
	w.EPSSDays++
	if _, err := w.exec("DELETE FROM epss_days WHERE day = ?", key); err != nil {
		return err
	}
	if _, err := w.exec("INSERT INTO epss_days VALUES (?, ?, ?)", key, day.Model, len(day.Scores)); err != nil {
		return err
	}
	blocks := map[string][]byte{}
	for id, score := range day.Scores {
		cut := len(id) - epssSuffix
		block := blocks[id[:cut]]
		block = append(block, id[cut:]...)
		block = binary.LittleEndian.AppendUint32(block, math.Float32bits(score.Probability))
		blocks[id[:cut]] = binary.LittleEndian.AppendUint32(block, math.Float32bits(score.Percentile))
	}
	for prefix, block := range blocks {
		if _, err := w.exec("INSERT INTO epss_blocks VALUES (?, ?, ?)", key, prefix, block); err != nil {
			return err
		}
	}
	return nil
}

// epssOf returns one day's scores: all, or those of the ids if there are any.
func epssOf(t *txn, key int64, ids ...string) (vuln.EPSS, error) {
	var day vuln.EPSS
	var size int
	if found, err := t.get("SELECT model, size FROM epss_days WHERE day = ?", into{&day.Model, &size}, key); !found {
		return day, err
	}
	day.Date, day.Scores = fromUnix(key), make(map[string]vuln.EPSSScore, cmp.Or(len(ids), size))
	return day, eachEPSS(t, key, ids, func(id []byte, score vuln.EPSSScore) { day.Scores[string(id)] = score })
}

// eachEPSS calls a function on the scores that epssOf returns. It must not keep id.
func eachEPSS(t *txn, key int64, ids []string, f func(id []byte, score vuln.EPSSScore)) error {
	wanted := map[string]bool{}
	for _, id := range ids {
		wanted[id], wanted[id[:max(0, len(id)-epssSuffix)]] = true, true
	}
	var prefix, block []byte
	return t.each("SELECT prefix, scores FROM epss_blocks WHERE day = ?", into{&prefix, &block}, func() error {
		if len(ids) > 0 && !wanted[string(prefix)] {
			return nil
		}
		id := slices.Grow(prefix, epssSuffix)
		for entry := range slices.Chunk(block, epssEntry) {
			if id = append(id[:len(prefix)], entry[:epssSuffix]...); len(ids) == 0 || wanted[string(id)] {
				f(id, decodeEPSS(entry))
			}
		}
		return nil
	}, key)
}

func decodeEPSS(entry []byte) vuln.EPSSScore {
	return vuln.EPSSScore{
		Probability: math.Float32frombits(binary.LittleEndian.Uint32(entry[epssSuffix:])),
		Percentile:  math.Float32frombits(binary.LittleEndian.Uint32(entry[epssSuffix+4:])),
	}
}

func latestEPSS(t *txn, asOf time.Time, ids ...string) (vuln.EPSS, error) {
	var key int64
	if found, err := t.get("SELECT day FROM epss_days WHERE day <= ?1 OR ?1 = 0 ORDER BY day DESC LIMIT 1", into{&key}, toUnix(asOf)); !found {
		return vuln.EPSS{}, err
	}
	return epssOf(t, key, ids...)
}

// EPSS returns the scores of the latest day up to asOf, or of all days if that
// is zero. If there is no such day, the result's Date is zero.
func (b *Base) EPSS(ctx context.Context, asOf time.Time) (day vuln.EPSS, err error) {
	err = b.view(ctx, func(t *txn) error { day, err = latestEPSS(t, asOf); return err })
	return day, err
}

// A DatedEPSS is a vulnerability's EPSS score on one day.
type DatedEPSS struct {
	Date time.Time `json:"date"`
	vuln.EPSSScore
}

// EPSSHistory returns every stored score of a normalized id, the earliest first.
func (b *Base) EPSSHistory(ctx context.Context, id string) (history []DatedEPSS, err error) {
	cut := max(0, len(id)-epssSuffix)
	err = b.view(ctx, func(t *txn) error {
		var day int64
		var block []byte
		return t.each("SELECT day, scores FROM epss_days CROSS JOIN epss_blocks USING (day) WHERE prefix = ? ORDER BY day", into{&day, &block}, func() error {
			for ; len(block) > 0; block = block[epssEntry:] {
				if string(block[:epssSuffix]) == id[cut:] {
					history = append(history, DatedEPSS{fromUnix(day), decodeEPSS(block)})
				}
			}
			return nil
		}, id[:cut])
	})
	return history, err
}
