package vuln

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
)

// NormalizeID spells an id as its publisher does, so that ids compare equal
// however they were typed: CVE-2021-44228, GHSA-jfh8-c2jp-5v3q.
func NormalizeID(id string) string {
	id = strings.TrimSpace(id)
	if len(id) > 5 && strings.EqualFold(id[:5], "GHSA-") {
		return "GHSA-" + strings.ToLower(id[5:])
	}
	return strings.Map(func(r rune) rune {
		if r > unicode.MaxASCII && unicode.Is(unicode.Pd, r) {
			return '-'
		}
		return unicode.ToUpper(r)
	}, id)
}

// Word processors turn hyphens into dashes.
var cvePattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)\bCVE\p{Pd}(\d{4})\p{Pd}(\d{4,9})\b`)
})

// FindCVEs returns the distinct CVE ids in a text, normalized and in order.
func FindCVEs(text string) []string {
	if IsCVE(text) {
		return []string{text}
	}
	var ids []string
	for _, m := range cvePattern().FindAllStringSubmatch(text, -1) {
		ids = append(ids, "CVE-"+m[1]+"-"+m[2])
	}
	return Distinct(ids)
}

var cveStart = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)CVE[\p{Pd}_ ]?\d[\p{Pd}\w]*`) })

// CheckCVEs refuses a text in which [FindCVEs] would pass over a mistyped id.
func CheckCVEs(text string) error {
	if IsCVE(text) {
		return nil
	}
	for _, id := range cveStart().FindAllString(text, -1) {
		if !cvePattern().MatchString(id) {
			return fmt.Errorf("%.40q is not a CVE id", id)
		}
	}
	return nil
}

// Distinct removes repeats in place, and keeps the order.
func Distinct[T comparable](items []T) []T {
	if len(items) < 2 {
		return items
	}
	seen := map[T]bool{}
	return slices.DeleteFunc(items, func(item T) bool {
		repeat := seen[item]
		seen[item] = true
		return repeat
	})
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
