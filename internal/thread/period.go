package thread

import (
	"cmp"
	"fmt"
	"time"
)

// Period returns the first and the last day of a range, whose ends are each a
// year, a month or a day. An end that is empty is open, and gives a zero time.
func Period(since, until string) (first, last time.Time, err error) {
	first, _, badSince := daysOf(since)
	_, last, badUntil := daysOf(until)
	if err = cmp.Or(badSince, badUntil); err == nil && until != "" && last.Before(first) {
		err = fmt.Errorf("the period since %s and until %s ends before it starts", since, until)
	}
	return first, last, err
}

func daysOf(date string) (first, last time.Time, err error) {
	for layout, length := range map[string][3]int{"2006": {1, 0, 0}, "2006-01": {0, 1, 0}, time.DateOnly: {0, 0, 1}} {
		if first, err := time.Parse(layout, date); err == nil {
			return first, first.AddDate(length[0], length[1], length[2]-1), nil
		}
	}
	if date != "" {
		err = fmt.Errorf("%q is not a date: write the date as YYYY, YYYY-MM or YYYY-MM-DD", date)
	}
	return first, last, err
}
