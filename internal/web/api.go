package web

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"path"
	"reflect"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"synat/internal/kb"
	"synat/internal/rank/corpus"
	"synat/internal/safe"
	"synat/internal/vuln"
)

func (s *Server) addAPI(mux *http.ServeMux) {
	s.api = humago.New(mux, apiConfig())
	operate(s, "GET /api/stats", "stats", "Count the base, with the SynAT paper's Tables 8 and 9", s.stats)
	operate(s, "POST /api/extract", "extract", "Find the trees in some threads, and store nothing", s.extract)
	download(s, "POST /api/extract/export", "export-extracted", "Write the trees of some threads in any format", s.exportExtracted)
	operate(s, "POST /api/mine", "mine", "Store some threads and their trees, or the trees of a tree file", s.mine)
	operate(s, "POST /api/advise", "advise", "Find the similar trees and the mitigations for one report", s.advise)
	operate(s, "GET /api/trees", "search", "Search the trees, or list the review queue", s.search)
	download(s, "GET /api/export", "export", "Write the trees that a search picks in any format", s.export)
	operate(s, "GET /api/trees/{id}", "tree", "Get a tree with its evidence, links and attack paths", s.tree)
	download(s, "GET /api/trees/{id}/export", "export-tree", "Write a tree in any format", s.exportTree)
	operate(s, "GET /api/trees/{id}/duplicates", "duplicates", "List a tree's likely duplicates", s.duplicates)
	operate(s, "POST /api/trees/{id}/reviews", "review", "Accept, reject, edit, merge or split a tree, or undo a step", s.review)
	operate(s, "GET /api/reviews", "history", "List the reviews, the newest first", s.history)
	operate(s, "GET /api/thread", "thread", "Get the thread that some evidence names", s.thread)
	operate(s, "GET /api/catalog/{id}", "catalog", "Get an entry of CWE or CAPEC", s.catalogEntry)
	operate(s, "GET /api/vulnerabilities", "rank", "Rank vulnerabilities, with the reasons", s.rank)
	operate(s, "GET /api/vulnerabilities/{id}", "vulnerability", "Get a vulnerability with its evidence, forecast and trees", s.vulnerability)
	operate(s, "GET /api/vulnerabilities/{id}/advice", "advise-on-vulnerability", "Find the similar trees and the mitigations for a vulnerability", s.adviseOnVulnerability)
	operate(s, "POST /api/triage", "triage", "Turn scanner reports into ordered fixes", s.triage)
	download(s, "POST /api/triage/export", "export-triage", "Write the fixes for scanner reports in any format", s.exportTriage)
	operate(s, "GET /api/backtest", "backtest", "Test every ranking against what was exploited afterwards", s.backtest)
	operate(s, "GET /api/clusters", "clusters", "Analyse the clusters of CVSS vectors", s.clusters)

	// huma can't tell from their types that these may be null.
	for name, fields := range map[string][]string{"ClusterStudy": {"power_law", "emergence"}, "RankEntry": {"score"}} {
		properties := s.api.OpenAPI().Components.Schemas.Map()[name].Properties
		for _, field := range fields {
			properties[field] = &huma.Schema{AnyOf: []*huma.Schema{properties[field], {Type: "null"}}}
		}
	}
}

func apiConfig() huma.Config {
	schemas := huma.NewMapRegistry("#/components/schemas/", schemaName)
	schemas.RegisterTypeAlias(reflect.TypeFor[vuln.Severity](), reflect.TypeFor[string]())
	schemas.RegisterTypeAlias(reflect.TypeFor[corpus.Day](), reflect.TypeFor[string]())
	format := huma.Format{Unmarshal: json.Unmarshal, Marshal: func(w io.Writer, v any) error {
		text, err := json.Marshal(v)
		if err == nil {
			_, err = w.Write(append(safe.JSON(text), '\n'))
		}
		return err
	}}
	return huma.Config{
		OpenAPI: &huma.OpenAPI{
			OpenAPI: "3.1.0",
			Info:    &huma.Info{Title: "synat", Version: "1", Description: "Attack trees and vulnerabilities. Lists page by offset and limit; errors are RFC 9457 problems."},
			Components: &huma.Components{
				Schemas:         schemas,
				SecuritySchemes: map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer"}},
			},
			Security: []map[string][]string{{}, {"token": {}}},
		},
		OpenAPIPath: "/api/openapi", DefaultFormat: "application/json",
		Formats: map[string]huma.Format{"application/json": format, "json": format},
		// A misspelt filter would otherwise give a wrong list.
		RejectUnknownQueryParameters: true,
	}
}

// schemaName adds a type's package to its name, as several have a Summary or Evidence.
func schemaName(t reflect.Type, hint string) string {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	name, from := huma.DefaultSchemaNamer(t, hint), path.Base(t.PkgPath())
	if from == "web" || from == "v2" || from == "." || strings.EqualFold(from, name) {
		return name
	}
	return strings.ToUpper(from[:1]) + from[1:] + name
}

// An operation answers a request whose parameters are checked already.
type operation[In, Out any] = func(context.Context, *In) (Out, error)

type reply[T any] struct{ Body T }

// operate adds an operation that answers in JSON.
func operate[In, Out any](s *Server, route, id, summary string, f operation[In, Out]) {
	register(s, s.api, describe(route, id, summary), func(ctx context.Context, in *In) (*reply[Out], error) {
		out, err := f(ctx, in)
		return &reply[Out]{out}, err
	})
}

// download adds an operation that answers with a file.
func download[In any](s *Server, route, id, summary string, f operation[In, *file]) {
	op := describe(route, id, summary)
	op.Responses = map[string]*huma.Response{"200": {Description: "The file", Content: map[string]*huma.MediaType{"*/*": {}}}}
	register(s, s.api, op, f)
}

func describe(route, id, summary string) huma.Operation {
	op := huma.Operation{OperationID: id, Summary: summary}
	op.Method, op.Path, _ = strings.Cut(route, " ")
	return op
}

func register[In, Out any](s *Server, api huma.API, op huma.Operation, f operation[In, *Out]) {
	huma.Register(api, op, func(ctx context.Context, in *In) (*Out, error) {
		out, err := f(ctx, in)
		if err == nil {
			return out, nil
		}
		status, message := statusOf(err), err.Error()
		switch status {
		case http.StatusInternalServerError:
			s.Log.Printf("%s %s: %s", op.Method, op.Path, safe.Text(message))
			message, _, _ = strings.Cut(message, "\n")
		case http.StatusGatewayTimeout:
			message = fmt.Sprintf("the answer took more than %v: the command line has no time limit", answerTime)
		}
		return nil, huma.NewError(status, message)
	})
	// Were an upload described any sooner, huma would read it as JSON.
	if _, ok := any(new(In)).(uploader); ok && !op.Hidden {
		api.OpenAPI().Paths[op.Path].Post.RequestBody = uploadBody()
	}
}

func statusOf(err error) int {
	if known, ok := errors.AsType[huma.StatusError](err); ok {
		return known.GetStatus()
	}
	for _, known := range []struct {
		cause  error
		status int
	}{
		{kb.ErrNotFound, http.StatusNotFound},
		{kb.ErrConflict, http.StatusConflict},
		{errTooLarge, http.StatusRequestEntityTooLarge},
		{kb.ErrRefused, http.StatusUnprocessableEntity},
		{kb.ErrBusy, http.StatusServiceUnavailable},
		{context.Canceled, http.StatusServiceUnavailable},
		{context.DeadlineExceeded, http.StatusGatewayTimeout},
	} {
		if errors.Is(err, known.cause) {
			return known.status
		}
	}
	return http.StatusInternalServerError
}

func refuse(format string, args ...any) error {
	return huma.Error422UnprocessableEntity(fmt.Sprintf(format, args...))
}

func isAPI(r *http.Request) bool { return strings.HasPrefix(r.URL.Path, "/api/") }

// fail answers with an error from outside an operation, in the same shape.
func (s *Server) fail(w http.ResponseWriter, r *http.Request, status int, message string) {
	api := s.pages
	if isAPI(r) {
		api = s.api
	}
	_ = huma.WriteErr(api, humago.NewContext(&huma.Operation{}, r, w), status, message) // the client has gone
}

// Paging picks a stretch of a list.
type Paging struct {
	Offset int `query:"offset" minimum:"0" maximum:"100000000" doc:"How many items to skip."`
	Limit  int `query:"limit" minimum:"1" maximum:"200" default:"20" doc:"The most items to return."`
}

// Previous returns the offset of the page before.
func (p Paging) Previous() int { return max(0, p.Offset-p.Limit) }

// A List is a stretch of a longer one.
type List[T any] struct {
	Items      []T `json:"items" nullable:"false"`
	NextOffset int `json:"next_offset,omitempty" doc:"The offset of the next page, if there is one."`
}

func listOf[T any](items []T, p Paging, more bool) List[T] {
	list := List[T]{Items: append([]T{}, items...)}
	if more {
		list.NextOffset = p.Offset + p.Limit
	}
	return list
}

// A file is an answer that is not JSON.
type file struct {
	Type        string `header:"Content-Type"`
	Disposition string `header:"Content-Disposition"`
	Body        []byte
}

// attachment writes a whole file first, so that a failure is no cut-off download.
func attachment(name, mediaType string, write func(io.Writer) error) (*file, error) {
	var body bytes.Buffer
	err := write(&body)
	return &file{mediaType, mime.FormatMediaType("attachment", map[string]string{"filename": name}), body.Bytes()}, err
}
