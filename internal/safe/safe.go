// Package safe keeps mined text from acting on the program that shows it.
package safe

import (
	"fmt"
	"net/url"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// Line returns text as one line that is safe on a terminal. Each run of space
// becomes one blank, and all that Text replaces is replaced.
func Line(text string) string {
	return Text(strings.Join(strings.Fields(text), " "))
}

// Clip returns text as a Line of at most some characters.
func Clip(text string, most int) string {
	line := []rune(Line(text))
	if len(line) > most {
		line = append(line[:most-1], '…')
	}
	return string(line)
}

// Text keeps line feeds and tabs, drops carriage returns, and puts U+FFFD in
// place of other control characters, marks that reorder text, invalid UTF-8
// and characters that XML forbids.
func Text(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\n' || r == '\t' || ' ' <= r && r <= '~':
			return r
		case r == '\r':
			return -1
		case acts(r):
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

// JSON returns encoded JSON with escapes for the characters that Text replaces
// and encoding/json lets through. It decodes as before.
func JSON(encoded []byte) []byte {
	escaped := make([]byte, 0, len(encoded))
	for _, r := range string(encoded) {
		if r <= '~' || !acts(r) {
			escaped = utf8.AppendRune(escaped, r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			escaped = fmt.Appendf(escaped, `\u%04x`, unit)
		}
	}
	return escaped
}

func acts(r rune) bool {
	return unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp, unicode.Noncharacter_Code_Point)
}

// Cell returns text as a Line that no spreadsheet takes for a formula. It is
// for text only: a negative number would gain an apostrophe too.
func Cell(text string) string {
	text = Line(text)
	// A spreadsheet set to split at semicolons starts a new cell after each.
	pieces := strings.Split(text, ";")
	for i, piece := range pieces {
		if first, _ := utf8.DecodeRuneInString(strings.TrimLeft(piece, ` "`)); strings.ContainsRune("=+-@＝＋－＠", first) {
			pieces[i] = "'" + piece
		}
	}
	return strings.Join(pieces, ";")
}

// URL returns a web address in escaped form, or "" for anything else, such as
// a script or a local file.
func URL(address string) string {
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" {
		return ""
	}
	// String leaves the query and the host as they came.
	var escaped strings.Builder
	for _, c := range []byte(u.String()) {
		if c <= ' ' || c > '~' || strings.IndexByte("\"<>\\^`{|}", c) >= 0 {
			escaped.WriteString(url.PathEscape(string([]byte{c})))
		} else {
			escaped.WriteByte(c)
		}
	}
	return escaped.String()
}
