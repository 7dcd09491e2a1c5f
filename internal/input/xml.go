package input

import (
	"encoding/xml"
	"io"
	"strings"

	"golang.org/x/net/html/charset"
)

// XML returns a decoder of a [File]'s content, in the encoding that it declares.
func XML(r io.Reader) *xml.Decoder {
	decoder := xml.NewDecoder(r)
	decoder.CharsetReader = func(name string, r io.Reader) (io.Reader, error) {
		if strings.HasPrefix(strings.ToLower(name), "utf-16") { // a File has made UTF-8 of it
			return r, nil
		}
		return charset.NewReaderLabel(name, r)
	}
	return decoder
}
