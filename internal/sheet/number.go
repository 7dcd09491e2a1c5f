package sheet

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// Number reads a number with a decimal point or comma, or a percentage.
func Number(cell string) (float64, error) {
	digits, percent := strings.CutSuffix(strings.TrimSpace(cell), "%")
	n, err := strconv.ParseFloat(strings.Replace(strings.TrimSpace(digits), ",", ".", 1), 64)
	if err != nil {
		return 0, fmt.Errorf("%.40q is not a number", cell)
	}
	if percent {
		n /= 100
	}
	return n, nil
}

// pandas saves a column with gaps as 42.0.
var wholeNumber = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^([-−]?)([1-9]\d{0,2}(?:[,.'’\p{Zs}]\d{3})+|\d+)(?:[.,]00?)?$`)
})

// Whole reads a whole number, whose thousands may be set apart. It takes R's
// 1e+05, and refuses 7.9E+07, in which a spreadsheet has lost the last digits.
func Whole(cell string) (int64, error) {
	n, err := strconv.ParseInt(cell, 10, 64)
	if err == nil {
		return n, nil
	}
	if x, err := strconv.ParseFloat(cell, 64); err == nil && strings.ContainsAny(cell, "eE") && x == math.Trunc(x) && math.Abs(x) < 1<<53 {
		mantissa, _, shown := strings.Cut(cell, "E")
		if !shown || math.Abs(x) < math.Pow10(len(Key(mantissa))) {
			return int64(x), nil
		}
	}
	if match := wholeNumber().FindStringSubmatch(cell); match != nil {
		if n, err = strconv.ParseInt(Key(match[2]), 10, 64); match[1] != "" {
			n = -n
		}
	}
	if err != nil {
		return 0, fmt.Errorf("%.40q is not a whole number", cell)
	}
	return n, nil
}
