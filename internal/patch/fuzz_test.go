package patch

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"synat/internal/safe"
)

// The check runs the changed file, while a person reads and applies the diff.
func FuzzTheDiffIsTheChange(f *testing.F) {
	f.Add("a\nb\nc\nd\ne\nf\ng\nh\ni\nj", "a\n", "--- a/b\n", "j", "@@ -1 +1 @@\n")
	f.Add("x = 1\r\ny = 2\r\n", "1\ny", "3\nz", "2", "")
	f.Add("# a\r\nb\nc\n", "\nb", "run()", "c", "\\ No newline at end of file")
	f.Fuzz(func(t *testing.T, text, find, replace, findNext, replaceNext string) {
		files := []File{{"a.py", text}}
		if (Task{Files: files}).Check() != nil || slices.ContainsFunc([]string{find, replace, findNext, replaceNext}, func(s string) bool { return !utf8.ValidString(s) }) {
			return // JSON gives only UTF-8.
		}
		edits := []edit{{"a.py", find, replace}, {"a.py", findNext, replaceNext}}
		for _, edits := range [][]edit{edits[:1], edits} {
			changed, unified, err := apply(files, edits)
			if err != nil {
				continue
			}
			if got := patched(t, text, unified); got != changed[0].Text || files[0].Text != text {
				t.Fatalf("the diff gives %q, not %q:\n%s", got, changed[0].Text, unified)
			}
			shown := func(s string) bool { return safe.Text(s) == strings.ReplaceAll(s, "\r\n", "\n") }
			if unseen(text) == 0 && !shown(changed[0].Text) {
				t.Fatalf("a terminal does not show all of %q", changed[0].Text)
			}
		}
	})
}

// patched applies a diff of one file, and holds it to its line numbers and counts.
func patched(t *testing.T, text, unified string) string {
	old, next := slices.Collect(strings.Lines(text)), 0
	var fresh []string
	for _, hunk := range strings.Split(strings.TrimSuffix(unified, "\n"), "\n@@ ")[1:] {
		lines := slices.Collect(strings.Lines(hunk + "\n"))
		var from, removed, to, added int
		_, err := fmt.Sscanf(lines[0], "-%d,%d +%d,%d @@", &from, &removed, &to, &added)
		must(t, err)
		var before, after []string
		for i, line := range lines[1:] {
			if i+2 < len(lines) && lines[i+2][0] == '\\' {
				line = strings.TrimSuffix(line, "\n")
			}
			if line[0] == ' ' || line[0] == '-' {
				before = append(before, line[1:])
			}
			if line[0] == ' ' || line[0] == '+' {
				after = append(after, line[1:])
			}
		}
		start := from - min(removed, 1)
		fresh, next = append(fresh, old[next:start]...), start+removed
		if !slices.Equal(before, old[start:next]) || len(after) != added || len(fresh) != to-min(added, 1) {
			t.Fatalf("a hunk does not fit:\n%s", unified)
		}
		fresh = append(fresh, after...)
	}
	return strings.Join(append(fresh, old[next:]...), "")
}
