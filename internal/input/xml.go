package input

import (
	"encoding/xml"
	"errors"
	"fmt"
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

// DecodeXML reads a file that is one XML document. An error gives its line.
func DecodeXML(r io.Reader, v any) error {
	decoder := XML(r)
	err := decoder.Decode(v)
	if err == nil {
		if err = decoder.Decode(new(struct{})); errors.Is(err, io.EOF) {
			return nil
		} else if err == nil {
			err = errors.New("more follows the document: give each a file of its own")
		}
	}
	if syntax, ok := errors.AsType[*xml.SyntaxError](err); ok {
		err = errors.New("not valid XML: " + syntax.Msg)
	}
	line, _ := decoder.InputPos()
	return fmt.Errorf("line %d: %w", line, explain(err))
}
