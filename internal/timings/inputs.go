//go:build unix

package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"iter"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"

	"synat/internal/input"
)

var errNoData = errors.New("needs SYNAT_TESTDATA")

// exploitedCVE is in every base, and entered KEV in the year after cutOff.
const exploitedCVE = "CVE-2023-7028"

// outside returns the path of outside data.
func (l *lab) outside(name string) string {
	if l.data == "" {
		l.check(errNoData)
	}
	return filepath.Join(l.data, name)
}

// made returns the path of an input, which it has build make if it is not there yet.
func (l *lab) made(name string, build func(path string)) string {
	path := filepath.Join(l.work, l.size.String()+"-"+name)
	if _, err := os.Stat(path); err != nil && l.err == nil {
		part := path + ".part"
		l.check(os.RemoveAll(part))
		if build(part); l.err == nil {
			l.check(os.Rename(part, path))
		}
	}
	return path
}

func (l *lab) write(path string, fill func(w io.Writer)) {
	file, err := os.Create(path)
	if l.check(err) {
		w := bufio.NewWriter(file)
		fill(w)
		l.check(errors.Join(w.Flush(), file.Close()))
	}
}

// written is made for an input that is one file.
func (l *lab) written(name string, fill func(w io.Writer)) string {
	return l.made(name, func(path string) { l.write(path, fill) })
}

// scratch returns a path that is free until the next call.
func (l *lab) scratch() string {
	folder := filepath.Join(l.work, "scratch")
	l.check(errors.Join(os.RemoveAll(folder), os.Mkdir(folder, 0o750)))
	return filepath.Join(folder, "out")
}

// copyOf returns a knowledge base that may be changed: a copy, or for "" a new one.
func (l *lab) copyOf(base string) string {
	path := l.scratch()
	if base != "" {
		l.run(nil, nil, "cp", base, path)
	}
	return path
}

// lines yields the first n lines of some outside data.
func (l *lab) lines(name string, n int) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		i := 0
		for file, err := range input.Open([]string{l.outside(name)}, nil) {
			if !l.check(err) {
				return
			}
			for line, err := range file.Lines(1 << 24) {
				if i == n || !l.check(err) || !yield(i, line.Text) {
					return
				}
				i++
			}
		}
	}
}

func (l *lab) firstLines(name string, usual int) string {
	return l.written(fmt.Sprintf("%s-%d.jsonl", name, usual), func(w io.Writer) {
		for _, line := range l.lines("data/threads/"+name+".jsonl.gz", l.size.of(usual)) {
			fmt.Fprintf(w, "%s\n", line)
		}
	})
}

func (l *lab) labelled(usual int) string { return l.firstLines("dev", usual) }

// mined returns the threads that the base holds.
func (l *lab) mined() string {
	if l.size == one {
		return l.written("thread.jsonl", func(w io.Writer) {
			fmt.Fprintln(w, `{"id":"1","question":"An attacker can hijack the session by stealing the cookie."}`)
		})
	}
	return l.firstLines("unlabelled", 1000)
}

// threads returns a folder of threads that nothing was tuned on, in files as
// large as the server takes.
func (l *lab) threads() string {
	const perFile = 200
	return l.made("threads", func(folder string) {
		l.check(os.Mkdir(folder, 0o750))
		var files [10][]byte
		for i, line := range l.lines("data/threads/load.jsonl.gz", l.size.of(perFile)) {
			files[i/perFile] = fmt.Appendf(files[i/perFile], "%s\n", line)
		}
		for i, data := range files {
			if data != nil {
				l.check(os.WriteFile(filepath.Join(folder, fmt.Sprint(i, ".jsonl")), data, 0o600))
			}
		}
	})
}

// feeds returns two CVEs (the least that a backtest takes), the 2023 ids or all,
// with what else is known of them.
func (l *lab) feeds() []string {
	if l.size == one {
		return []string{l.made("feeds", func(folder string) {
			l.check(os.Mkdir(folder, 0o750))
			record := func(id string) string {
				return `{"cve":{"id":"` + id + `","published":"2024-01-12T00:00:00.000","descriptions":[{"lang":"en","value":"A reset link leaks."}],` +
					`"metrics":{"cvssMetricV31":[{"cvssData":{"version":"3.1","baseScore":7.5,"vectorString":"CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:U/C:N/I:H/A:N"}}]}}}`
			}
			for name, text := range map[string]string{
				"nvd.json": `{"resultsPerPage":2,"vulnerabilities":[` + record(exploitedCVE) + "," + record("CVE-2023-0001") + "]}",
				"kev.json": `{"catalogVersion":"1","vulnerabilities":[{"cveID":"` + exploitedCVE + `","dateAdded":"2024-05-01"}]}`,
				"epss.csv": "#model_version:v1,score_date:" + cutOff + "T00:00:00+0000\ncve,epss,percentile\n" + exploitedCVE + ",0.5,0.9\n",
			} {
				l.check(os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600))
			}
		})}
	}
	nvd := map[size]string{usual: "nvd/nvdcve-2.0-2023.json.gz", tenfold: "nvd"}[l.size]
	var paths []string
	for _, name := range []string{nvd, "exploits", "catalog", "epss/epss_scores-" + cutOff + ".csv.gz"} {
		paths = append(paths, l.outside("data/vuln/"+name))
	}
	return paths
}

// base returns a knowledge base. The baseline mines it, which takes seconds, not minutes.
func (l *lab) base() string {
	return l.made("base.db", func(path string) {
		l.cli(append([]string{"import", "--db", path}, l.feeds()...)...)
		l.cli("mine", "--extractor=keywords", "--db", path, l.mined())
	})
}

// steadyBase is for a row in which something else grows tenfold.
func (l *lab) steadyBase() string {
	defer func(s size) { l.size = s }(l.size)
	l.size = min(l.size, usual)
	return l.base()
}

// attack words an invented thread.
func attack(n int) string {
	goals := []string{"hijack the session", "steal the password", "bypass the login", "execute arbitrary code"}
	return fmt.Sprintf("An attacker can %s of service%d by injecting a script or by sniffing the traffic. To prevent this, use HTTPS.", goals[n%len(goals)], n)
}

func (l *lab) trees() string {
	threads := l.written("attacks.jsonl", func(w io.Writer) {
		for n := range l.size.of(1000) {
			fmt.Fprintf(w, `{"id":"%d","question":%q}`+"\n", n, attack(n))
		}
	})
	return l.written("trees.jsonl", func(w io.Writer) {
		l.run(w, nil, l.program, "extract", "--extractor=keywords", "--format=json", threads)
	})
}

func (l *lab) dump() string {
	return l.written("Posts.xml", func(w io.Writer) {
		l.run(w, nil, "go", "run", "synat/internal/stackexchange/fakedump", fmt.Sprint("-mb=", l.size.of(50)))
	})
}

// events returns an invented GH Archive hour, in which one event in ten is a comment.
func (l *lab) events() string {
	return l.written("events.json", func(w io.Writer) {
		filler := strings.Repeat("Bump the version and tidy the build. ", 30)
		for n := range l.size.of(10_000) {
			if n%10 > 0 {
				fmt.Fprintf(w, `{"type":"PushEvent","payload":{"commits":[{"message":%q}]}}`+"\n", filler)
				continue
			}
			issue := fmt.Sprint("https://github.com/o/r/issues/", 1+n/30)
			fmt.Fprintf(w, `{"type":"IssueCommentEvent","payload":{"issue":{"html_url":%q,"title":"Report","body":%q},`+
				`"comment":{"html_url":"%[1]s#issuecomment-%[3]d","body":%[4]q}}}`+"\n", issue, attack(n/30), n+1, filler)
		}
	})
}

func (l *lab) kev() string {
	return l.written("kev.json", func(w io.Writer) {
		entries := make([]string, l.size.of(1500))
		for n := range entries {
			entries[n] = fmt.Sprintf(`{"cveID":"CVE-2023-%d","dateAdded":"2024-05-01"}`, 20_000+n)
		}
		fmt.Fprintf(w, `{"catalogVersion":"1","vulnerabilities":[%s]}`, strings.Join(entries, ","))
	})
}

// findings returns a Trivy report of CVEs drawn at random, four to a package.
func (l *lab) findings() string {
	return l.written("trivy.json", func(w io.Writer) {
		random, findings := rand.New(rand.NewPCG(1, 2)), make([]string, l.size.of(1000))
		for n := range findings {
			findings[n] = fmt.Sprintf(`{"VulnerabilityID":"CVE-2023-%d","PkgName":"lib%d","InstalledVersion":"1.0.0","FixedVersion":"1.%d.1",`+
				`"Severity":"HIGH","Description":%q}`, 20_000+random.IntN(30_000), n/4, n%4, attack(n))
		}
		fmt.Fprintf(w, `{"SchemaVersion":2,"ArtifactName":"app","Results":[{"Target":"app","Type":"npm","Vulnerabilities":[%s]}]}`, strings.Join(findings, ","))
	})
}
