package web

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"mime/multipart"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"synat/internal/kb"
	"synat/internal/label"
	"synat/internal/treeio"
)

const (
	pasted = "An attacker can hijack the session by stealing the session cookie."
	drawn  = `<adtree><node refinement="disjunctive"><label>Open safe</label><node><label>Pick lock</label></node></node></adtree>`
)

func (s *site) step(id, fields string) response {
	return s.do("POST /api/trees/"+id+"/reviews", "{"+fields+"}", "Content-Type", "application/json")
}

func (s *site) revision(id string) string {
	return fmt.Sprintf(`"revision": %q`, must(s.base.Tree(s.t.Context(), id)).Facts.Revision)
}

func TestEveryOperationAnswersAsItsDocumentSays(t *testing.T) {
	s, id := fullSite(t), idOf(sniffed)
	document := decode[map[string]any](s.get("/api/openapi.json"))
	compiler := jsonschema.NewCompiler()
	must(0, compiler.AddResource("file:///api.json", document))
	paths := document["paths"].(map[string]any)
	tried := map[string]bool{}
	for _, c := range []struct{ route, id, query, body, holds string }{
		{"GET /api/stats", "", "", "", `"mined":129`},
		{"POST /api/extract", "", "", pasted, `"label":"Hijack session"`},
		{"POST /api/extract/export", "", "format=adtool", pasted, "<adtree>"},
		{"POST /api/mine", "", "", drawn, `"trees":1`},
		{"POST /api/advise", "", "", pasted, `"text":"Use HTTPS"`},
		{"GET /api/vulnerabilities/{id}/advice", "CVE-2019-1000", "", "", "Escape all output"},
		{"GET /api/trees", "", "q=mailbox", "", `"goal":"Hijack mailbox"`},
		{"GET /api/export", "", "cwe=307&format=dot", "", "Hijack mailbox"},
		{"GET /api/trees/{id}", id, "", "", `"author":"author of sniffed"`},
		{"GET /api/trees/{id}/export", id, "format=svg", "", "<svg"},
		{"GET /api/trees/{id}/duplicates", id, "", "", idOf(alike)},
		{"POST /api/trees/{id}/reviews", id, "", `{"action": "accept", ` + s.revision(id) + "}", `"reviewer":"reviewer"`},
		{"GET /api/reviews", "", "", "", `"action":"accept"`},
		{"GET /api/thread", "", "source=forum&id=guessed", "", "guess password"},
		{"GET /api/catalog/{id}", "capec-157", "", "", "Sniffing"},
		{"GET /api/vulnerabilities", "", "limit=2&skip_kev=true", "", `"total":570`},
		{"GET /api/vulnerabilities/{id}", "cve-2019-1000", "", "", `"kind":"kev"`},
		{"POST /api/triage", "", "", "CVE-2019-1001\nCVE-2019-1020\n", `"rank":1,"action":"Fix CVE-2019-1020"`},
		{"POST /api/triage/export", "", "format=csv", "CVE-2019-1020\n", "1,Fix CVE-2019-1020"},
		{"GET /api/backtest", "", "as_of=2023-07-01", "", `"method":"epss"`},
		{"GET /api/clusters", "", "cvss_version=3", "", `"exploits_by_score"`},
	} {
		r := s.do(strings.Replace(c.route, "{id}", c.id, 1)+"?"+c.query, c.body).is(http.StatusOK, c.holds)
		method, path, _ := strings.Cut(c.route, " ")
		if tried[path] = true; strings.HasSuffix(path, "export") {
			if !strings.HasPrefix(r.header.Get("Content-Disposition"), "attachment") {
				t.Errorf("%s is no download", c.route)
			}
			continue
		}
		pointer := strings.NewReplacer("/", "~1", "{", "%7B", "}", "%7D").Replace(path) + "/" + strings.ToLower(method)
		schema := must(compiler.Compile("file:///api.json#/paths/" + pointer + "/responses/200/content/application~1json/schema"))
		if err := schema.Validate(decode[any](r)); err != nil {
			t.Errorf("%s: %.600v", c.route, err)
		}
	}
	for path := range paths {
		if !tried[path] {
			t.Errorf("%s is not tested", path)
		}
	}
}

func TestEveryErrorHasOneShape(t *testing.T) {
	s, id := newSite(t, Options{}, sniffed), idOf(sniffed)
	for _, c := range []struct {
		request, body string
		status        int
		cause         string
	}{
		{"GET /api/nothing", "", 404, "nothing answers"},
		{"GET /api/trees/ffffffffffff", "", 404, "not in the knowledge base"},
		{"GET /api/catalog/CWE-79", "", 404, "synat sync"},
		{"GET /api/trees?limit=0", "", 422, "query.limit"},
		{"GET /api/trees?cwee=79", "", 422, "query.cwee"},
		{"GET /api/trees?stride=x", "", 422, "not a STRIDE class"},
		{"GET /api/trees/" + id + "/export?format=pdf", "", 422, "unknown format"},
		{"GET /api/vulnerabilities?as_of=soon", "", 422, "YYYY-MM-DD"},
		{"GET /api/vulnerabilities?method=epss", "", 422, "EPSS"},
		{"GET /api/backtest?as_of=2020-01-01", "", 422, "needs CISA's KEV"},
		{"GET /api/clusters", "", 422, "no vulnerability"},
		{"POST /api/extract?name=a.md", "", 422, "a.md: the file is empty"},
		{"POST /api/extract", strings.Repeat(`{"question": "Why?"}`+"\n", maxRecords+1), 422, "synat mine"},
		{"POST /api/triage?name=scan.json", `{"matches": [`, 422, "scan.json"},
		{"POST /api/trees/" + id + "/reviews", `{"action": `, 400, "JSON"},
		{"POST /api/trees/" + id + "/reviews", `{"action": "accept"}`, 422, "revision"},
		{"POST /api/trees/" + id + "/reviews", `{"action": "edit", ` + s.revision(id) + `}`, 422, "edit takes changes"},
	} {
		r := s.do(c.request, c.body).is(c.status, c.cause, fmt.Sprintf(`"status":%d`, c.status), `"title":`, `"detail":`)
		if got := r.header.Get("Content-Type"); got != "application/problem+json" {
			t.Errorf("%s: an error of type %s", c.request, got)
		}
	}
}

func TestPagingGivesEachItemOnce(t *testing.T) {
	s := fullSite(t)
	type item struct{ ID string }
	for path, total := range map[string]int{"/api/trees?limit=2": 5, "/api/vulnerabilities?limit=170": 600, "/api/vulnerabilities?method=cvss&limit=170": 600} {
		var ids []string
		for offset, more := 0, true; more; more = offset > 0 {
			list := decode[List[item]](s.get(fmt.Sprint(path, "&offset=", offset)))
			for _, item := range list.Items {
				ids = append(ids, item.ID)
			}
			offset = list.NextOffset
		}
		if distinct := len(slices.Compact(slices.Sorted(slices.Values(ids)))); len(ids) != total || distinct != total {
			t.Errorf("%s: %d items, %d distinct, want %d", path, len(ids), distinct, total)
		}
	}
}

func TestOfManyEditsToOneRevisionOneWins(t *testing.T) {
	s, id := newSite(t, Options{}, sniffed), idOf(sniffed)
	seen := s.revision(id)
	var editors sync.WaitGroup
	var won atomic.Int32
	for i := range 8 {
		editors.Go(func() {
			r := s.step(id, fmt.Sprintf(`"action": "edit", "changes": [{"op": "label", "node": "n1", "value": "Goal %d"}], %s`, i, seen))
			if r.status != http.StatusConflict {
				won.Add(1)
				s.get("/api/trees/"+id).is(http.StatusOK, fmt.Sprint("Goal ", i))
			}
		})
	}
	if editors.Wait(); won.Load() != 1 {
		t.Errorf("%d edits won", won.Load())
	}
}

func TestUndoNeverTakesBackAnothersStep(t *testing.T) {
	s, id := newSite(t, Options{}, sniffed), idOf(sniffed)
	s.step(id, `"action": "accept", `+s.revision(id)).is(http.StatusOK, `"review":1`)
	s.step(id, `"action": "reject", `+s.revision(id)).is(http.StatusOK, `"review":2`)
	s.step(id, `"action": "undo", "review": 1`).is(http.StatusConflict)
	s.step(id, `"action": "undo", "review": 2`).is(http.StatusOK)
	s.step(id, `"action": "undo", "review": 1`).is(http.StatusOK)
	s.get("/api/trees/"+id).is(http.StatusOK, `"status":"pending"`)
}

func TestWhatAnotherWriterStoresShowsAtOnce(t *testing.T) {
	s := newSite(t, Options{})
	s.get("/trees").is(http.StatusOK, "synat mine")
	s.get("/api/trees").is(http.StatusOK, `{"items":[]}`)
	must(s.base.Store(t.Context(), kb.Batch{Records: []label.Record{guessed}}))
	s.get("/trees").is(http.StatusOK, "Hijack mailbox")
	s.get("/api/trees").is(http.StatusOK, "Hijack mailbox")
}

func TestAReceiptNamesTheTreesAsTheyAreStored(t *testing.T) {
	s := newSite(t, Options{})
	save := func(text string) []string {
		return decode[receipt](s.do("POST /api/mine", fmt.Sprintf(`{"id": "1", "question": %q}`, text))).IDs
	}
	first := save(pasted)
	s.step(first[0], `"action": "accept", `+s.revision(first[0])).is(http.StatusOK)
	again := save(strings.Replace(pasted, "the session by", "the user session by", 1))
	if !slices.Equal(again, first) {
		t.Errorf("the trees %v came back as %v", first, again)
	}
	s.get("/api/trees/"+again[0]).is(http.StatusOK, "user session")
}

func TestEachKindOfIDLeadsToItsPage(t *testing.T) {
	for id, section := range map[string]string{
		"CWE-79": "/catalog/", "CAPEC-66": "/catalog/", "CVE-2021-44228": "/vulnerabilities/", "GHSA-jfh8-c2jp-5v3q": "/vulnerabilities/",
		"3f9a1c07b2de": "/trees/", "open-safe": "/trees/",
	} {
		if got := address(id); got != section+id {
			t.Errorf("%s leads to %s", id, got)
		}
	}
}

func TestExportsAreThoseOfTheCommandLine(t *testing.T) {
	s, id := newSite(t, Options{}, sniffed), idOf(sniffed)
	for _, format := range treeio.Formats {
		var want strings.Builder
		must(0, format.Write(&want, treeio.Options{}, must(s.base.Tree(t.Context(), id)).Tree))
		if r := s.get("/api/trees/" + id + "/export?format=" + format.Name); r.body != want.String() && format.Name != "attack-flow" {
			t.Errorf("%s differs: %.200s", format.Name, r.body)
		} else if r.header.Get("Content-Type") != format.MediaType {
			t.Errorf("%s has the type %s", format.Name, r.header.Get("Content-Type"))
		}
	}
}

// form takes each file as its field, name and content.
func (s *site) form(path string, files ...[3]string) response {
	var body bytes.Buffer
	w := multipart.NewWriter(&body)
	for _, f := range files {
		must(must(w.CreateFormFile(f[0], f[1])).Write([]byte(f[2])))
	}
	w.Close()
	return s.do("POST "+path, body.String(), "Content-Type", w.FormDataContentType())
}

func TestABadFileAmongOthersIsNamed(t *testing.T) {
	s, bad := newSite(t, Options{}), [3]string{"file", "bad.bin", "\x00\x01"}
	s.form("/api/extract", bad, [3]string{"file", "a.txt", pasted}, [3]string{"file", "b.xml", drawn}).
		is(http.StatusOK, "Hijack session", "Open safe", `"problems":["bad.bin: a binary file`)
	list := [3]string{"file", "ids.txt", "CVE-2020-1234\nCVE-2020-5678\n"}
	s.form("/api/triage", list, bad, [3]string{"ignore", "ignore.txt", "CVE-2020-5678 # not in use\n"}).
		is(http.StatusOK, "Fix CVE-2020-1234", "not in use", `"unread":["bad.bin`)
	s.form("/api/triage/export?format=csv", list, bad).is(http.StatusUnprocessableEntity, "incomplete")
}

func TestAnUploadUnpacksOnlySoFar(t *testing.T) {
	var member bytes.Buffer
	w := gzip.NewWriter(&member)
	must(w.Write(make([]byte, 1<<20)))
	w.Close()
	// The two files share the limit, by their sizes.
	bomb, large := bytes.Repeat(member.Bytes(), 100), make([]byte, 8<<20)
	for f := range unpack([]part{{name: "bomb.gz", content: bomb}, {content: large}}) {
		if n, err := f.Discard(100 << 20); n > 8<<20 || err == nil || !strings.Contains(err.Error(), "once unpacked") {
			t.Errorf("read %d bytes, and then %v", n, err)
		}
		break
	}
}
