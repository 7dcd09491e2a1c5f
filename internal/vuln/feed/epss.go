package feed

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"

	"synat/internal/sheet"
	"synat/internal/vuln"
)

// epss reads a day's scores. The day is above the header, in a column of the
// API's replies or, in files from before February 2022, only in the name.
func (r *reader) epss(t *sheet.Table) error {
	find := func(pattern, text string) string {
		if match := regexp.MustCompile(pattern).FindStringSubmatch(text); match != nil {
			return match[1]
		}
		return ""
	}
	head := string(r.file.Head())
	day := find(`score_date:\s*(\d{4}-\d\d-\d\d)`, head)
	r.Whole, r.EPSS = true, &vuln.EPSS{Model: find(`model_version:([\w.]+)`, head), Scores: map[string]vuln.EPSSScore{}}
	cve, epss, percentile, date := CVEColumn(t.Header), t.Column("epss"), t.Column("percentile"), t.Column("date")
	stated := ""
	for row, err := range t.Rows() {
		if err != nil {
			return err
		}
		id, badID := cveID(row.Get(cve))
		probability, badProbability := share(row, epss)
		rank, badRank := share(row, percentile)
		if err := cmp.Or(badID, t.Fits(row), badProbability, badRank); err != nil {
			r.Errors = append(r.Errors, fmt.Errorf("line %d: %w", row.Line, err))
			continue
		}
		if stated = cmp.Or(stated, row.Get(date)); stated != row.Get(date) {
			return fmt.Errorf("line %d: the scores are of several days: give each day a file of its own", row.Line)
		}
		r.EPSS.Scores[id] = vuln.EPSSScore{Probability: probability, Percentile: rank}
	}
	if day = cmp.Or(day, stated, find(`(\d{4}-\d\d-\d\d)`, filepath.Base(r.file.Name))); day == "" {
		return errors.New("the EPSS scores have no date: put it in the file's name, as in epss_scores-2024-06-30.csv")
	}
	var err error
	r.EPSS.Date, err = sheet.Dates{}.Parse(day)
	return err
}

// share reads a number from 0 to 1. It is 0 where the table has no such column.
func share(row sheet.Row, column int) (float32, error) {
	if column < 0 {
		return 0, nil
	}
	n, err := sheet.Number(row.Get(column))
	if err == nil && !(n >= 0 && n <= 1) {
		err = fmt.Errorf("%v is not from 0 to 1", n)
	}
	return float32(n), err
}
