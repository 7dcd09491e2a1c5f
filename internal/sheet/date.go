package sheet

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"synat/internal/vuln"
)

// Dates reads the days of one column. Whether 01/02/2024 is in January or
// February is settled by the column's other values, and is an error if none does.
type Dates struct{ dayFirst, monthFirst bool }

// NewDates studies all the values of a column.
func NewDates(values []string) Dates {
	var d Dates
	for _, value := range values {
		dayFirst, monthFirst := bothWays(value)
		d.dayFirst = d.dayFirst || !dayFirst.IsZero() && monthFirst.IsZero()
		d.monthFirst = d.monthFirst || dayFirst.IsZero() && !monthFirst.IsZero()
	}
	return d
}

// Parse returns the day that a value names.
func (d Dates) Parse(value string) (time.Time, error) {
	if t, err := vuln.ParseTime(value); err == nil {
		return vuln.Day(t), nil
	}
	day := withoutTime(value)
	for _, layout := range []string{
		"2006/1/2", "2006-1-2", "2006.1.2", "20060102", "Jan 2, 2006", "January 2, 2006", "Jan 2 2006", "January 2 2006",
		"2 Jan 2006", "2 January 2006", "2-Jan-2006", "2-Jan-06", "Mon, 2 Jan 2006", "Monday, January 2, 2006",
	} {
		if t, err := time.Parse(layout, day); err == nil {
			return t, nil
		}
	}
	// A spreadsheet's own count of days, for the years 1982 to 2119.
	if days, err := strconv.ParseFloat(value, 64); err == nil && 30_000 <= days && days <= 80_000 {
		return time.Date(1899, 12, 30+int(days), 0, 0, 0, 0, time.UTC), nil
	}
	dayFirst, monthFirst := bothWays(value)
	switch {
	case dayFirst.IsZero() && monthFirst.IsZero():
		return time.Time{}, fmt.Errorf("%.40q is not a date: write it as YYYY-MM-DD", value)
	case dayFirst.IsZero():
		return monthFirst, nil
	case monthFirst.IsZero(), dayFirst.Equal(monthFirst), d.dayFirst && !d.monthFirst:
		return dayFirst, nil
	case d.monthFirst && !d.dayFirst:
		return monthFirst, nil
	}
	return time.Time{}, fmt.Errorf("%q could have its day or its month first: write it as YYYY-MM-DD", value)
}

// IsDate reports whether a value names a day, whichever way it is read.
func IsDate(value string) bool {
	_, err := Dates{dayFirst: true}.Parse(value)
	return err == nil
}

// withoutTime cuts off the time of day, from the word that holds its colon.
func withoutTime(value string) string {
	before, _, timed := strings.Cut(value, ":")
	if space := strings.LastIndexByte(before, ' '); timed && space > 0 {
		return strings.TrimRight(before[:space], ", ")
	}
	return value
}

// bothWays reads a date that ends in its year. A reading that fails is zero.
func bothWays(value string) (dayFirst, monthFirst time.Time) {
	value, _, _ = strings.Cut(withoutTime(value), " ")
	dotted := strings.Contains(value, ".") // nobody puts the month first with dots
	value = strings.ReplaceAll(strings.ReplaceAll(value, ".", "/"), "-", "/")
	year := "06"
	if len(value)-strings.LastIndex(value, "/") > len("/06") {
		year = "2006"
	}
	dayFirst, _ = time.Parse("2/1/"+year, value)
	if !dotted {
		monthFirst, _ = time.Parse("1/2/"+year, value)
	}
	return dayFirst, monthFirst
}
