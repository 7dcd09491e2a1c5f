package vuln

import (
	"fmt"
	"time"
)

// ParseTime reads a timestamp in any of the shapes that feeds use. One with no
// zone is in UTC. Fractions of a second are dropped.
func ParseTime(text string) (time.Time, error) {
	for _, layout := range []string{
		"2006-01-02T15:04:05", time.DateOnly, time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04Z07:00",
		"2006-01-02T15:04", time.DateTime, "2006-01-02 15:04:05Z07:00", "2006-01-02 15:04:05 Z0700", "2006-01-02 15:04",
	} {
		if t, err := time.Parse(layout, text); err == nil {
			return t.UTC().Truncate(time.Second), nil
		}
	}
	return time.Time{}, fmt.Errorf("%.40q is not a date", text)
}

// Day returns the start of a time's day in UTC.
func Day(t time.Time) time.Time { return t.UTC().Truncate(24 * time.Hour) }
