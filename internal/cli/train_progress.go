package cli

import (
	"fmt"
	"io"
	"time"

	"synat/internal/eval"
	"synat/internal/train"
)

func printScores(w io.Writer, when string, s eval.Scores) {
	fmt.Fprintf(w, "F1 on --dev %s: event %.1f, target %.1f, instrument %.1f, relation %.1f, and %.1f, or %.1f, tree %.1f, mitigation %.1f; CWE %.1f%%, STRIDE %.1f%%\n",
		when, s.Event.F1(), s.Target.F1(), s.Instrument.F1(), s.Relation.F1(), s.And.F1(), s.Or.F1(), s.Tree.F1(), s.Mitigation.F1(), s.CWE.Accuracy(), s.Stride.Accuracy())
}

// A trainMeter prints a line of progress for each twentieth of a run, and at least one a minute.
type trainMeter struct {
	log           io.Writer
	total, tokens int
	loss          float64
	since         time.Time
}

func (m *trainMeter) add(p train.Progress) {
	m.tokens, m.loss = m.tokens+p.Batch, m.loss+p.Loss
	elapsed := time.Since(m.since)
	if m.tokens < m.total/20 && elapsed < time.Minute && p.Tokens < m.total {
		return
	}
	rate := float64(m.tokens) / elapsed.Seconds()
	left := time.Duration(float64(max(m.total-p.Tokens, 0))/rate) * time.Second
	fmt.Fprintf(m.log, "%3d%%  epoch %d  loss %.3f  %.0f tokens/s  %v left\n", min(100*p.Tokens/m.total, 100), p.Epoch, m.loss/float64(m.tokens), rate, left)
	m.tokens, m.loss, m.since = 0, 0, time.Now()
}
