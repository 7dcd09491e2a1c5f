package rank

import (
	"fmt"
	"strings"
	"time"

	"synat/internal/rank/forecast"
	"synat/internal/vuln"
)

// ParseAsOf reads the day of a past ranking. Its error continues a sentence
// that names the field.
func ParseAsOf(text string) (time.Time, error) {
	day, err := vuln.ParseTime(strings.ReplaceAll(strings.TrimSpace(text), "/", "-"))
	switch {
	case err != nil || day.Year() < 1988: // the oldest CVE is of that year
		return day, fmt.Errorf("needs a day as YYYY-MM-DD, not %q", text)
	case day.After(time.Now().AddDate(0, 0, 1)):
		return day, fmt.Errorf("%s is in the future", text)
	}
	return vuln.Day(day), nil
}

// Spell words the entry's score, as the method that gave it means it.
func (e Entry) Spell(method Method) string {
	switch {
	case e.Unscored:
		return "unknown"
	case method == CVSS:
		return fmt.Sprintf("%.1f", e.Score)
	case method == TextRank:
		return fmt.Sprintf("%.4f", e.Score)
	case method == Forecast && e.Listed:
		return "in KEV"
	}
	return forecast.Percent(e.Score)
}
