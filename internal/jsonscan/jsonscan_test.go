package jsonscan_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"synat/internal/input"
	"synat/internal/jsonscan"
)

// records returns each record without its white space, and each error's text.
func records(text string) (all []string) {
	compact := func(data []byte) (string, error) {
		var out bytes.Buffer
		if err := json.Unmarshal(data, new(json.RawMessage)); err != nil {
			return "", err
		}
		err := json.Compact(&out, data)
		return out.String(), err
	}
	for f, err := range input.Read("in", strings.NewReader(text)) {
		if err != nil {
			return []string{err.Error()}
		}
		for record, err := range jsonscan.Records(f, 1<<20, compact) {
			if err != nil {
				record = err.Error()
			}
			all = append(all, record)
		}
	}
	return all
}

func TestABadRecordCostsAsLittleAsItCan(t *testing.T) {
	const a, b = `{"a":1}`, `{"b":2}`
	for text, want := range map[string][]string{
		"{\"a\":1,\n \"z\":0}":              {`{"a":1,"z":0}`},
		a + ",\n" + b + ",\n":               {a, b},
		a + "\r\ufeff" + b:                  {a, b},
		"[" + a + "][[" + b + "],null]":     {a, b, "null"},
		"{\"a\":\n" + b:                     {"in: line 1: unexpected end of JSON input", b},
		"[{\n\"a\":1,},\n" + b + "]":        {"in: line 2: invalid character '}' looking for beginning of object key string (record 1)", b},
		"[" + a + ",\n":                     {a, "in: line 2: the file is cut off"},
		"[" + a + ",\n{\"b\n\":2}]":         {a, "in: line 2: not valid JSON, and the rest is unread: a string in line 2 is never closed"},
		"{\n\"a\":1},\n\"z\":" + b + "}":    {a, "in: line 3: not valid JSON, and the rest is unread: this is outside any record, so the brackets may not match"},
		"[{" + strings.Repeat(" ", 1<<20+1): {"in: line 1: the record is larger than the limit of 1 MB, and the rest is unread"},
	} {
		if got := records(text); !slices.Equal(got, want) {
			t.Errorf("%.40q:\n got %q\nwant %q", text, got, want)
		}
	}
}

// Any JSON is found whole in every layout, and a list that is cut off never
// passes for a whole one.
func FuzzEveryLayoutGivesTheSameRecords(f *testing.F) {
	f.Add(`{"x": ["}\\\"", "\\\\", {}]}`, uint(9))
	f.Add("[{\n\"a\"},1]", uint(0))
	f.Fuzz(func(t *testing.T, value string, cut uint) {
		records(value)
		var line, indented bytes.Buffer
		if !json.Valid([]byte(value)) || len(value) > 500 || strings.Contains(value, "ustar") || json.Compact(&line, []byte(`{"k":`+value+"}")) != nil {
			return
		}
		if err := json.Indent(&indented, line.Bytes(), "", "\t"); err != nil {
			t.Fatal(err)
		}
		list := fmt.Sprintf("[%s,%s]", &line, &indented)
		for _, text := range []string{list, fmt.Sprintf("%s\n%[1]s\n", &line), fmt.Sprintf("%s\n%[1]s", &indented)} {
			if got := records(text); !slices.Equal(got, []string{line.String(), line.String()}) {
				t.Errorf("%q gave %q", text, got)
			}
			if n, err := count(text); n != 2 || err != nil || !jsonscan.Keys([]byte(text))["k"] {
				t.Errorf("%q gave %d values, %v", text, n, err)
			}
		}
		list = list[:1+cut%uint(len(list)-1)]
		if got := records(list); !strings.HasPrefix(got[len(got)-1], "in: line") {
			t.Errorf("%q gave %q", list, got)
		}
		if _, err := count(list); !errors.Is(err, jsonscan.ErrCutOff) {
			t.Errorf("%q gave %v", list, err)
		}
	})
}

func count(text string) (n int, err error) {
	s := jsonscan.New(strings.NewReader(text))
	err = s.Values(func() error {
		return s.Object(func(string) error { n++; return s.Skip() })
	})
	return n, err
}
