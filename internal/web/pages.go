package web

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"
)

// patience is how long a page waits for an analysis before it says that one is under way.
const patience = 80 * time.Millisecond

var errUnderWay = errors.New("the analysis is under way")

func (s *Server) addPages(mux *http.ServeMux) {
	// Pages have their parameters read and checked as the API's are. Only errors
	// reach this format.
	s.pages = humago.New(mux, huma.Config{OpenAPI: &huma.OpenAPI{}, DefaultFormat: htmlType, Formats: map[string]huma.Format{
		htmlType: {Marshal: func(w io.Writer, problem any) error { return s.render(w, "problem", &url.URL{}, problem) }},
	}})
	page(s, "GET /{$}", "overview", s.overviewPage)
	page(s, "GET /extract", "extract", blank)
	page(s, "POST /extract", "extracted", s.extractedPage)
	page(s, "POST /advice", "advice", s.advise)
	page(s, "GET /trees", "trees", s.treesPage)
	page(s, "GET /trees/{id}", "tree", s.treePage)
	page(s, "GET /trees/{id}/evidence", "evidence", s.evidencePage)
	page(s, "GET /trees/{id}/duplicates", "duplicates", s.duplicates)
	page(s, "GET /review", "review", s.reviewPage)
	page(s, "GET /catalog/{id}", "catalog", s.catalogPage)
	page(s, "GET /vulnerabilities", "ranking", s.rankingPage)
	page(s, "GET /vulnerabilities/{id}", "vulnerability", s.vulnerability)
	page(s, "GET /vulnerabilities/{id}/advice", "advice", s.adviseOnVulnerability)
	page(s, "GET /backtest", "backtest", s.backtestPage)
	page(s, "GET /clusters", "clusters", s.clustersPage)
	page(s, "GET /triage", "triage", blank)
	page(s, "POST /triage", "fixes", s.fixesPage)
	page(s, "GET /api", "api", func(context.Context, *struct{}) (*huma.OpenAPI, error) { return s.api.OpenAPI(), nil })
	mux.HandleFunc("GET /find", s.find)
	mux.HandleFunc("POST /login", s.login)
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /static/{name}", serveAsset)
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		s.fail(w, r, http.StatusNotFound, fmt.Sprintf("nothing answers %s %.200s", r.Method, r.URL.Path))
	})
}

func blank(context.Context, *struct{}) (struct{}, error) { return struct{}{}, nil }

// addressKey holds a request's URL in its context.
type addressKey struct{}

func addressOf(ctx context.Context) *url.URL { return ctx.Value(addressKey{}).(*url.URL) }

// page adds a page, or a part that a script puts into one.
func page[In, View any](s *Server, route, name string, view operation[In, View]) {
	op := huma.Operation{Hidden: true}
	op.Method, op.Path, _ = strings.Cut(route, " ")
	register(s, s.pages, op, func(ctx context.Context, in *In) (*file, error) {
		at := addressOf(ctx)
		write := func(name string, v any) (*file, error) {
			var body bytes.Buffer
			err := s.render(&body, name, at, v)
			return &file{Type: htmlType, Body: body.Bytes()}, err
		}
		show := func(ctx context.Context) (*file, error) {
			v, err := view(context.WithValue(ctx, addressKey{}, at), in)
			if err != nil {
				return nil, err
			}
			return write(name, v)
		}
		if op.Method != http.MethodGet {
			return show(ctx)
		}
		shown, err := recall(ctx, s.rendered, at.RequestURI(), show)
		if errors.Is(err, errUnderWay) {
			return write("under-way", name)
		}
		return shown, err
	})
}

// soon runs an operation that takes seconds the first time, and is then kept.
func soon[In, Out any](ctx context.Context, in *In, f operation[In, Out]) (Out, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	out, err := f(ctx, in)
	if err != nil && ctx.Err() != nil {
		err = errUnderWay
	}
	return out, err
}

// find takes the search box to a vulnerability or tree with that id, else to a search.
func (s *Server) find(w http.ResponseWriter, r *http.Request) {
	words := strings.TrimSpace(r.FormValue("q"))
	to := "/trees?" + url.Values{"q": {words}}.Encode()
	const wholeTreeID = 12
	if v, err := s.Base.Vulnerability(r.Context(), words); err == nil {
		to = "/vulnerabilities/" + url.PathEscape(v.ID)
	} else if len(words) == wholeTreeID {
		if t, err := s.Base.Preview(r.Context(), words, 1); err == nil {
			to = "/trees/" + url.PathEscape(t.ID)
		}
	}
	http.Redirect(w, r, to, http.StatusSeeOther)
}

func serveAsset(w http.ResponseWriter, r *http.Request) {
	name := "static/" + r.PathValue("name")
	content, err := assets.ReadFile(name)
	if err != nil {
		http.NotFound(w, r)
		return
	}
	// Windows may map .js to a type that browsers refuse to run.
	if strings.HasSuffix(name, ".js") {
		w.Header().Set("Content-Type", "text/javascript; charset=utf-8")
	}
	w.Header().Set("Cache-Control", "no-cache")
	w.Header().Set("ETag", fmt.Sprintf(`"%08x"`, crc32.ChecksumIEEE(content)))
	http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(content))
}
