package cli

import (
	"bufio"
	"encoding/csv"
	"fmt"
	"io"
	"strconv"
	"strings"

	"synat/internal/rank"
	"synat/internal/safe"
)

// rankingWriter returns functions that write one entry, and what is still buffered.
func rankingWriter(w io.Writer, method rank.Method, format string) (write func(rank.Entry) error, flush func() error) {
	out := bufio.NewWriter(w)
	switch format {
	case "json":
		line := jsonLines(out)
		return func(e rank.Entry) error { return line(e) }, out.Flush
	case "csv":
		rows := csv.NewWriter(out)                                                    // which shares out's buffer
		_ = rows.Write([]string{"rank", "id", "score", "known_exploited", "reasons"}) // a failed write is kept
		return func(e rank.Entry) error { return rows.Write(rankingRow(e)) }, out.Flush
	}
	return func(e rank.Entry) error {
		_, err := fmt.Fprintf(out, "%4d  %-14s  %8s  %s\n", e.Rank, safe.Line(e.ID), e.Spell(method), safe.Clip(e.Description, 68))
		for _, reason := range e.Reasons {
			fmt.Fprintf(out, "%32s%s\n", "", safe.Line(reason))
		}
		return err
	}, out.Flush
}

func rankingRow(e rank.Entry) []string {
	score := strconv.FormatFloat(e.Score, 'f', -1, 64)
	if e.Unscored {
		score = ""
	}
	return []string{strconv.Itoa(e.Rank), safe.Cell(e.ID), score, strconv.FormatBool(e.Listed), safe.Cell(strings.Join(e.Reasons, "; "))}
}
