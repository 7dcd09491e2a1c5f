package safe_test

import (
	"testing"

	"synat/internal/safe"
)

func TestHostileTextStaysText(t *testing.T) {
	for _, c := range []struct {
		clean    func(string) string
		in, want string
	}{
		{safe.Line, " a\r\n\tb\u2028c ", "a b c"},
		{safe.Line, "\x1b]0;x\x07\u009b2J\u202e\xff", "�]0;x��2J��"},
		{safe.Line, "字 é 👩‍💻", "字 é 👩‍💻"},
		{safe.Text, "a\r\n\tb\x08\uffff", "a\n\tb��"},
		{safe.Cell, "=1+1", "'=1+1"},
		{safe.Cell, "\t\r@SUM(A1)", "'@SUM(A1)"},
		{safe.Cell, "-2+3", "'-2+3"},
		{safe.Cell, "a;+b", "a;'+b"},
		{safe.Cell, "a-b = c; d", "a-b = c; d"},
		{safe.URL, "https://a.example/q/1?x=1&y=2#z", "https://a.example/q/1?x=1&y=2#z"},
		{safe.URL, `HTTP://a.example/é?"><b> c`, "http://a.example/%C3%A9?%22%3E%3Cb%3E%20c"},
		{safe.URL, "JavaScript://a.example/%0aalert(1)", ""},
		{safe.URL, "//a.example", ""},
		{safe.URL, "https://a.example/\x1b", ""},
	} {
		if got := c.clean(c.in); got != c.want {
			t.Errorf("%q became %q, want %q", c.in, got, c.want)
		}
	}
}
