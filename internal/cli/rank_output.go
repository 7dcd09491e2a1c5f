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

func writeRanking(w io.Writer, entries []rank.Entry, method rank.Method, format string) error {
	switch format {
	case "json":
		return writeJSONLines(w, entries)
	case "csv":
		return writeRankingCSV(w, entries)
	}
	out := bufio.NewWriter(w)
	for _, e := range entries {
		fmt.Fprintf(out, "%4d  %-14s  %8s  %s\n", e.Rank, safe.Line(e.ID), e.Spell(method), clip(e.Description, 68))
		for _, reason := range e.Reasons {
			fmt.Fprintf(out, "%32s%s\n", "", safe.Line(reason))
		}
	}
	return out.Flush()
}

func writeRankingCSV(w io.Writer, entries []rank.Entry) error {
	out := csv.NewWriter(w)
	// A failed write is kept for Error.
	_ = out.Write([]string{"rank", "id", "score", "known_exploited", "reasons"})
	for _, e := range entries {
		score := strconv.FormatFloat(e.Score, 'f', -1, 64)
		if e.Unscored {
			score = ""
		}
		_ = out.Write([]string{strconv.Itoa(e.Rank), safe.Cell(e.ID), score, strconv.FormatBool(e.Listed), safe.Cell(strings.Join(e.Reasons, "; "))})
	}
	out.Flush()
	return out.Error()
}
