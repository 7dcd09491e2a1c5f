package stackexchange

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"io"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"synat/internal/forum"
	"synat/internal/input"
	"synat/internal/thread"
)

func readDump(t testing.TB, name string, filter forum.Filter, r io.Reader) (threads map[string]thread.Thread, failures []string) {
	threads = map[string]thread.Thread{}
	for f, err := range input.Read(name, r) {
		if err != nil {
			return nil, []string{err.Error()}
		}
		for item, err := range ReadPosts(t.Context(), &forum.Run{Filter: filter}, f) {
			if err != nil {
				failures = append(failures, err.Error())
			} else {
				threads[item.Thread.ID] = item.Thread
			}
		}
	}
	return threads, failures
}

func posts(rows ...string) string {
	return "<?xml version=\"1.0\"?>\n<posts>\n" + strings.Join(rows, "\n") + "\n</posts>\n"
}

func question(id int, attributes string) string {
	return fmt.Sprintf(`<row Id="%d" PostTypeId="1" CreationDate="2016-05-04T23:59:59.997" Body="&lt;p&gt;a &amp;lt; b&lt;/p&gt;" %s />`, id, attributes)
}

func answer(id, parent, score int) string {
	return fmt.Sprintf(`<row Id="%d" PostTypeId="2" ParentId="%d" CreationDate="2019-01-01T00:00:00" Score="%d" Body="answer %[1]d" />`, id, parent, score)
}

func TestDumpIsTheSameHoweverItIsWritten(t *testing.T) {
	clean := posts(question(1, `Title="&lt;b&gt; &amp;amp;" Tags="&lt;c#&gt;&lt;xss&gt;" AcceptedAnswerId="2" OwnerUserId="7"`), answer(2, 1, 0))
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	want := map[string]thread.Thread{"stackoverflow-1": {
		ID: "stackoverflow-1", Source: "stackoverflow", URL: "https://stackoverflow.com/questions/1", Created: "2016-05-04",
		Title: "<b> &amp;", Question: "a < b", Answer: "answer 2",
		Credit:  thread.Credit{Author: "user7", AuthorURL: "https://stackoverflow.com/users/7", Licence: "CC BY-SA 3.0"},
		Answers: []thread.Post{{URL: "https://stackoverflow.com/a/2", Credit: thread.Credit{Licence: "CC BY-SA 4.0"}}},
	}}
	for name, text := range map[string]string{
		"clean":             clean,
		"UTF-16":            utf16,
		"BOM and CRLF":      "\uFEFF" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"one line":          strings.ReplaceAll(clean, "\n", ""),
		"a line a value":    strings.ReplaceAll(clean, `" `, "\"\n\t"),
		"single quotes":     strings.ReplaceAll(clean, `"`, "'"),
		"end tags":          strings.ReplaceAll(clean, " />", "></row>"),
		"bars between tags": strings.Replace(clean, "&lt;c#&gt;&lt;xss&gt;", "|c#|xss|", 1),
		"control character": strings.Replace(clean, `answer 2`, "answer 2&#x0E;", 1),
		"long row":          strings.Replace(clean, `answer 2`, "answer 2"+strings.Repeat(" ", 200_000), 1),
		"comment":           strings.Replace(clean, "<posts>", "<posts><!-- "+answer(2, 1, 9)+question(3, "")+" -->", 1),
	} {
		got, failures := readDump(t, "stackoverflow.com/Posts.xml", forum.Filter{}, strings.NewReader(text))
		if failures != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v and %q", name, got, failures)
		}
	}
}

func TestDumpJoinsRowsInAnyOrder(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		needsAccepted := rapid.Bool().Draw(r, "needs accepted")
		var rows []string
		want := map[string]string{}
		for q := range rapid.IntRange(0, 6).Draw(r, "questions") {
			id, best := 100*(q+1), 0
			scores := rapid.SliceOfN(rapid.IntRange(-2, 2), 0, 4).Draw(r, "scores")
			for i, score := range scores {
				if rows = append(rows, answer(id+i+1, id, score)); best == 0 || score > scores[best-1] {
					best = i + 1
				}
			}
			tag := rapid.SampledFrom([]string{"xss", "css"}).Draw(r, "tag")
			attributes := fmt.Sprintf(`Tags="|%s|"`, tag)
			if rapid.Bool().Draw(r, "counted") {
				attributes += fmt.Sprintf(` AnswerCount="%d"`, len(scores))
			}
			accepted := rapid.IntRange(0, len(scores)).Draw(r, "accepted")
			if accepted > 0 {
				best, attributes = accepted, attributes+fmt.Sprintf(` AcceptedAnswerId="%d"`, id+accepted)
			}
			rows = append(rows, question(id, attributes))
			if key := fmt.Sprint("superuser-", id); tag == "xss" && (accepted > 0 || !needsAccepted) {
				if want[key] = ""; best > 0 {
					want[key] = fmt.Sprint("answer ", id+best)
				}
			}
		}
		text := posts(rapid.Permutation(rows).Draw(r, "order")...)
		threads, failures := readDump(t, "superuser.com.xml", forum.Filter{Accepted: &needsAccepted}, strings.NewReader(text))
		got := map[string]string{}
		for id, th := range threads {
			got[id] = th.Answer
		}
		if failures != nil || !maps.Equal(got, want) {
			r.Fatalf("got %v and %q, want %v", got, failures, want)
		}
	})
}

func TestDumpSkipsWhatIsNoThread(t *testing.T) {
	got, failures := readDump(t, "security.stackexchange.com.7z/Posts.xml", forum.Filter{}, strings.NewReader(posts(
		question(1, `Score="-5"`), question(2, `DeletionDate="2020-01-01T00:00:00"`), question(1000000001, ""),
		`<row Id="3" PostTypeId="5" Body="A tag's wiki" />`, answer(4, 99, 0))))
	if ids := slices.Collect(maps.Keys(got)); failures != nil || !slices.Equal(ids, []string{"security-1"}) {
		t.Errorf("got %v and %q", ids, failures)
	}
}

func TestDumpReportsDamagedRowsAndGoesOn(t *testing.T) {
	got, failures := readDump(t, "Posts.xml", forum.Filter{All: true}, strings.NewReader(posts(
		`<row Id="1" PostTypeId="1" Body="broken o`, question(2, `Score="many"`), `<rw Id="3" PostTypeId="1" />`,
		`<row Id="4" PostTypeId="2" />`, question(5, `Title="`+strings.Repeat("a", maxRow)+`"`), question(6, ""))))
	want := []string{
		"Posts.xml: line 3: the row is not well-formed XML", `Posts.xml: line 4: Score: "many" is not a whole number`,
		"Posts.xml: line 5: the row is not well-formed XML", "Posts.xml: line 6: the answer has no ParentId",
		"Posts.xml: line 7: the row is larger than the limit of 16 MB",
	}
	if _, ok := got["post-6-20160504"]; !ok || len(got) != 1 || !slices.Equal(failures, want) {
		t.Errorf("got %v and %q", got, failures)
	}
}

func TestDumpCutAnywhereYieldsOnlyWholeThreads(t *testing.T) {
	text := posts(question(1, `AnswerCount="2"`), answer(2, 1, 0), question(3, `AcceptedAnswerId="5"`), answer(4, 1, 9), answer(5, 3, 0))
	all := forum.Filter{All: true}
	whole, _ := readDump(t, "Posts.xml", all, strings.NewReader(text))
	for cut := range len(text) - len(">\n") {
		got, failures := readDump(t, "Posts.xml", all, strings.NewReader(text[:cut]))
		if len(failures) != 1 || !strings.Contains(failures[0], "cut off") {
			t.Fatalf("cut at %d: got %q", cut, failures)
		}
		for id, th := range got {
			if !reflect.DeepEqual(th, whole[id]) {
				t.Fatalf("cut at %d: got %+v", cut, th)
			}
		}
	}
}

func TestSiteNames(t *testing.T) {
	for name, want := range map[string]site{
		"security": "security.stackexchange.com", "Security.StackExchange": "security.stackexchange.com",
		"https://www.superuser.com/q/1": "superuser.com", "ru.stackoverflow": "ru.stackoverflow.com",
		"mathoverflow": "mathoverflow.net", "unix.meta": "unix.meta.stackexchange.com", "": "", "a&b=c": "",
	} {
		if got := siteNamed(name); got != want {
			t.Errorf("%q: got %q, want %q", name, got, want)
		}
	}
}

func FuzzDump(f *testing.F) {
	f.Add(posts(question(1, `AnswerCount="1" Title="&#x0E;"`), answer(2, 1, 0)))
	f.Fuzz(func(t *testing.T, text string) {
		threads, _ := readDump(t, "Posts.xml", forum.Filter{All: true}, strings.NewReader(text))
		for id, th := range threads {
			if id == "" || (th.Answer == "") != (th.Answers == nil) {
				t.Errorf("got %+v", th)
			}
		}
	})
}

// BenchmarkScan passes over rows that no filter wants, as most of a dump is.
func BenchmarkScan(b *testing.B) {
	var rows []string
	filler := `Body="` + strings.Repeat("&lt;p&gt;It works on my machine, but not on the server.&lt;/p&gt;&#xA;", 16)
	for id := 1; id < 20_000; id += 2 {
		rows = append(rows, question(id, `Tags="|css|html|" Score="1"`), answer(id+1, id, 1))
	}
	text := []byte(strings.ReplaceAll(posts(rows...), `Body="`, filler))
	b.Run("synat", func(b *testing.B) {
		b.SetBytes(int64(len(text)))
		for b.Loop() {
			readDump(b, "Posts.xml", forum.Filter{}, bytes.NewReader(text))
		}
	})
	b.Run("encoding/xml", func(b *testing.B) {
		b.SetBytes(int64(len(text)))
		for b.Loop() {
			decoder := xml.NewDecoder(bytes.NewReader(text))
			for _, err := decoder.RawToken(); err == nil; {
				_, err = decoder.RawToken()
			}
		}
	})
}
