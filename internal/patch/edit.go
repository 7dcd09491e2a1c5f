package patch

import (
	"errors"
	"slices"
	"strings"
	"unicode"

	"github.com/rogpeppe/go-internal/diff"
)

// An edit replaces a passage that occurs once in a file.
type edit struct{ File, Find, Replace string }

// apply makes all of the edits or none, and returns the files that changed.
func apply(files []File, edits []edit) (changed []File, unified string, err error) {
	edited := slices.Clone(files)
	for _, e := range edits {
		i := slices.IndexFunc(edited, func(file File) bool { return file.Path == e.File })
		if i < 0 {
			return nil, "", errors.New("it edits a file that it was not given")
		}
		if edited[i].Text, err = e.apply(edited[i].Text); err != nil {
			return nil, "", err
		}
	}
	for i, file := range edited {
		if file == files[i] {
			continue
		}
		if unseen(file.Text) > unseen(files[i].Text) {
			return nil, "", errors.New("it adds characters that could hide code from a reader")
		}
		changed, unified = append(changed, file), unified+unifiedDiff(files[i], file)
	}
	if changed == nil {
		return nil, "", errors.New("it changes nothing")
	}
	return changed, unified, nil
}

func (e edit) apply(text string) (string, error) {
	find, replace := strings.ReplaceAll(e.Find, "\r\n", "\n"), strings.ReplaceAll(e.Replace, "\r\n", "\n")
	if 2*strings.Count(text, "\r\n") > strings.Count(text, "\n") {
		find, replace = strings.ReplaceAll(find, "\n", "\r\n"), strings.ReplaceAll(replace, "\n", "\r\n")
	}
	switch at := strings.Index(text, find); {
	case at < 0:
		return "", errors.New("the lines that it replaces are not in the file")
	case at != strings.LastIndex(text, find):
		return "", errors.New("the lines that it replaces occur more than once")
	}
	return strings.Replace(text, find, replace, 1), nil
}

// unseen counts the characters that a compiler reads and a person does not:
// controls, marks that reorder text, and those without a shape.
func unseen(text string) (n int) {
	for _, r := range strings.ReplaceAll(text, "\r\n", "\n") {
		if r != '\n' && r != '\t' && unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp,
			unicode.Noncharacter_Code_Point, unicode.Other_Default_Ignorable_Code_Point, unicode.Variation_Selector) {
			n++
		}
	}
	return n
}

func unifiedDiff(before, after File) string {
	name := before.Path
	if strings.Contains(name, " ") {
		name += "\t" // which shows where it ends
	}
	// The first line names a command.
	_, hunks, _ := strings.Cut(string(diff.Diff("a/"+name, []byte(before.Text), "b/"+name, []byte(after.Text))), "\n")
	return hunks
}
