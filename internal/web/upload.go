package web

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"
	"mime"
	"mime/multipart"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"synat/internal/input"
)

const maxFiles = 200

var errTooLarge = fmt.Errorf("the upload is larger than the limit of %d MB: compress it, or use the command line", maxUpload>>20)

// An Upload is one file as a request's body, or several as a form.
type Upload struct {
	Name string `query:"name" maxLength:"255" doc:"What to call a body that is one file."`

	contentType string
	body        io.Reader
}

type uploader interface{ parts() ([]part, error) }

func uploadBody() *huma.RequestBody {
	binary := &huma.Schema{Type: huma.TypeString, Format: "binary"}
	return &huma.RequestBody{
		Description: "Any file that the matching command reads, known by its content and perhaps compressed; or a form of several.",
		Content: map[string]*huma.MediaType{
			"application/octet-stream": {Schema: binary},
			"multipart/form-data": {Schema: &huma.Schema{Type: huma.TypeObject, Properties: map[string]*huma.Schema{
				"file":   {Type: huma.TypeArray, Items: binary},
				"ignore": {Type: huma.TypeString, Format: "binary", Description: "For triage: an ignore file."},
			}}},
		},
	}
}

// Resolve takes the body as it is, whatever type the client gave it.
func (u *Upload) Resolve(ctx huma.Context) []error {
	u.contentType, u.body = ctx.Header("Content-Type"), ctx.BodyReader()
	return nil
}

// A part is one uploaded file.
type part struct {
	field, name string
	content     []byte
}

func (u *Upload) parts() ([]part, error) {
	parts, err := u.read()
	if _, large := errors.AsType[*http.MaxBytesError](err); large {
		return nil, errTooLarge
	} else if err != nil {
		return nil, huma.Error400BadRequest("the upload could not be read: " + err.Error())
	}
	return parts, nil
}

func (u *Upload) read() (parts []part, err error) {
	mediaType, parameters, _ := mime.ParseMediaType(u.contentType)
	if mediaType != "multipart/form-data" {
		content, err := io.ReadAll(u.body)
		return []part{{name: cmp.Or(u.Name, "upload"), content: content}}, err
	}
	for form := multipart.NewReader(u.body, parameters["boundary"]); len(parts) <= maxFiles; {
		p, err := form.NextPart()
		if err == io.EOF { //nolint:errorlint // a form that is cut off gives a wrapped EOF
			return parts, nil
		} else if err != nil {
			return nil, err
		}
		content, err := io.ReadAll(p)
		if err != nil {
			return nil, err
		}
		parts = append(parts, part{p.FormName(), cmp.Or(p.FileName(), p.FormName()), content})
	}
	return nil, fmt.Errorf("it has more than %d files", maxFiles)
}

// refuseAll explains an upload of which nothing could be read.
func refuseAll(problems []string, otherwise string) error {
	return refuse("%s", cmp.Or(strings.Join(problems[:min(len(problems), 3)], "; "), otherwise))
}

// unpack yields the plain files in some parts. Each part may unpack to its share
// of maxUnpacked, by its size.
func unpack(parts []part) iter.Seq2[*input.File, error] {
	var total int64
	for _, p := range parts {
		total += int64(len(p.content))
	}
	return func(yield func(*input.File, error) bool) {
		for _, p := range parts {
			share := maxUnpacked * int64(len(p.content)) / max(total, 1)
			for f, err := range input.ReadAtMost(p.name, bytes.NewReader(p.content), max(share, smallBody)) {
				if !yield(f, err) {
					return
				}
			}
		}
	}
}
