package cli

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"

	"synat/internal/rank"
	"synat/internal/rank/report"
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
		description := []rune(safe.Line(e.Description))
		if len(description) > 68 {
			description = append(description[:67], '…')
		}
		fmt.Fprintf(out, "%4d  %-14s  %8s  %s\n", e.Rank, safe.Line(e.ID), e.Spell(method), string(description))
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

func writeJSONLines[T any](w io.Writer, values []T) error {
	out := bufio.NewWriter(w)
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	for _, v := range values {
		line.Reset()
		if err := encoder.Encode(v); err != nil {
			return err
		}
		_, _ = out.Write(safe.JSON(line.Bytes())) // a failed write is kept for Flush
	}
	return out.Flush()
}

// writeAnalysis writes a report, or as JSON the data that it was made from.
func writeAnalysis[T any](w io.Writer, format string, r *report.Report, data ...T) error {
	switch format {
	case "json":
		return writeJSONLines(w, data)
	case "html":
		return r.WriteHTML(w)
	}
	return r.WriteText(w)
}
