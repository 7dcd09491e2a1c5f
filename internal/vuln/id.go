package vuln

import (
	"strconv"
	"strings"
)

// NormalizeID spells an id as its publisher does, so that ids compare equal
// however they were typed: CVE-2021-44228, GHSA-jfh8-c2jp-5v3q.
func NormalizeID(id string) string {
	id = strings.TrimSpace(id)
	if len(id) > 5 && strings.EqualFold(id[:5], "GHSA-") {
		return "GHSA-" + strings.ToLower(id[5:])
	}
	return strings.ToUpper(id)
}

// SplitCVE returns the year and number of a normalized CVE id.
func SplitCVE(id string) (year, number int, ok bool) {
	if len(id) < len("CVE-2000-0000") || id[:4] != "CVE-" || id[8] != '-' {
		return 0, 0, false
	}
	y, err1 := strconv.ParseUint(id[4:8], 10, 16)
	n, err2 := strconv.ParseUint(id[9:], 10, 31)
	if err1 != nil || err2 != nil {
		return 0, 0, false
	}
	return int(y), int(n), true
}

// IsCVE reports whether a normalized id is a CVE id.
func IsCVE(id string) bool {
	_, _, ok := SplitCVE(id)
	return ok
}

// Year returns the year in a CVE id, or 0 for any other id.
func Year(id string) int {
	year, _, _ := SplitCVE(id)
	return year
}
