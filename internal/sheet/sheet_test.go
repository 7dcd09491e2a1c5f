package sheet_test

import (
	"encoding/csv"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"synat/internal/input"
	"synat/internal/sheet"
)

// rows returns the rows under the header "id", and then any error.
func rows(text string) (all [][]string, err error) {
	for f, err := range input.Read("in", strings.NewReader(text)) {
		if err != nil {
			return nil, err
		}
		table, ok := sheet.Find(f, func(h sheet.Header) bool { return h.Has("id") })
		if !ok {
			return nil, nil
		}
		for row, err := range table.Rows() {
			if err == nil {
				err = table.Fits(row)
			}
			if err != nil {
				return all, err
			}
			all = append(all, slices.Clone(row.Cells))
		}
	}
	return all, nil
}

func TestAQuotationMarkNeverSwallowsARow(t *testing.T) {
	for text, want := range map[string]string{
		"1,\"a \"\"b\"\",\nc\"\n2,d":            `[["1" "a \"b\",\nc"] ["2" "d"]] <nil>`,
		"1,a 12\" pipe\n2,b\n":                  `[["1" "a 12\" pipe"] ["2" "b"]] <nil>`,
		"1,\"Dirty\" pipe\n2,b\n3,\"c\"\n4,d\n": `[["1" "\"Dirty\" pipe"] ["2" "b"] ["3" "c"] ["4" "d"]] <nil>`,
		"1,\"the \"Dirty\" pipe\"\n2,b\n":       `[["1" "the \"Dirty\" pipe"] ["2" "b"]] <nil>`,
		"1, \"a, b\" \n":                        `[["1" "a, b"]] <nil>`,
		"1,\"open\n2,b\n3,\"c\"\n4,d\n":         `[] line 2: the file is cut off, or a quotation mark is never closed`,
		"1,\"open\n2,b\n3,\"open too\n4,d\n":    `[] line 2: a quotation mark is never closed`,
		"1,a,\n2,b, or c\n":                     `[["1" "a" ""]] the row has more cells than the header: put quotation marks around those that hold ','`,
	} {
		if all, err := rows("id,name\n" + text); fmt.Sprintf("%q %v", all, err) != want {
			t.Errorf("%q:\n got %q %v\nwant %s", text, all, err, want)
		}
	}
}

func FuzzRowsComeBackAsWritten(f *testing.F) {
	f.Add("a", "b \"c\",\n;d", byte(0))
	f.Add("\"", "id;x\n\"a\" b,\"", byte(1))
	f.Fuzz(func(t *testing.T, a, b string, separator byte) {
		if all, _ := rows("id,name\n" + a + b); len(all) > 1+strings.Count(a+b, "\n")+strings.Count(a+b, "\r") {
			t.Errorf("more rows than lines: %q", all)
		}
		if strings.Contains(a+b, "\r") || strings.Contains(a+b, "ustar") || strings.Contains(sheet.Key(a+b), "id") {
			return
		}
		want := [][]string{{"1", a, b}, {"2", b, a}}
		var text strings.Builder
		w := csv.NewWriter(&text)
		w.Comma, w.UseCRLF = rune(",;\t|"[separator%4]), separator >= 128
		if err := w.WriteAll(append([][]string{{"id", "a", "b"}}, want...)); err != nil {
			t.Fatal(err)
		}
		if got, err := rows(text.String()); err != nil || !slices.EqualFunc(got, want, slices.Equal) {
			t.Errorf("%q gave %q, %v", text.String(), got, err)
		}
	})
}

func TestWholeNumbers(t *testing.T) {
	for _, cell := range []string{"-1200", "-1200.0", "-1.2e+03", "-1.200E+03", "-1200,00", "-1,200", "-1.200", "−1\u00a0200", "-1'200"} {
		if n, err := sheet.Whole(cell); n != -1200 || err != nil {
			t.Errorf("%q gave %d, %v", cell, n, err)
		}
	}
	for _, cell := range []string{"", "7.9E+07", "1.5", "0.200", "12,34", "NaN", "99999999999999999999"} {
		if n, err := sheet.Whole(cell); err == nil {
			t.Errorf("%q gave %d", cell, n)
		}
	}
}

var dateLayouts = []string{
	time.DateOnly, time.RFC3339, time.RFC1123, "2006/1/2 15:04", "2006.01.02", "20060102", "2 Jan 2006 15:04:05",
	"January 2, 2006, 3:04 PM", "02-Jan-2006", "2.1.2006", "02/01/2006 15:04", "1/2/2006 3:04:05 PM", "2-1-2006",
}

// A day is read as itself or refused, and never as another. Only the order of
// day and month may be in doubt, until the column settles it.
func FuzzADateIsNeverAnotherDay(f *testing.F) {
	for i := range dateLayouts {
		f.Add(uint32(1_709_300_000), uint8(i), "01/02/24")
	}
	f.Fuzz(func(t *testing.T, seconds uint32, n uint8, text string) {
		at, layout := time.Unix(int64(seconds), 0).UTC(), dateLayouts[int(n)%len(dateLayouts)]
		value, want := at.Format(layout), at.Truncate(24*time.Hour)
		if got, err := (sheet.Dates{}).Parse(value); err == nil && !got.Equal(want) || err != nil && !strings.Contains(err.Error(), "month first") {
			t.Errorf("%q alone gave %v, %v", value, got, err)
		}
		column := []string{value, time.Date(2024, 12, 31, 0, 0, 0, 0, time.UTC).Format(layout)}
		if got, err := sheet.NewDates(column).Parse(value); err != nil || !got.Equal(want) {
			t.Errorf("%q in a column gave %v, %v", value, got, err)
		}
		if got, err := sheet.NewDates([]string{text}).Parse(text); err == nil && !got.Equal(got.Truncate(24*time.Hour)) {
			t.Errorf("%q gave %v, which is no day", text, got)
		}
	})
}
