//go:build unix

package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"

	"synat"
)

// A row is one feature, reached in one way. One without an input has one cell.
type row struct {
	name, input string
	measure     func(*lab) cost
}

const (
	threadsInput = "200 threads"
	baseInput    = "base of 30,000 CVEs, 1,000 threads"
	cutOff       = "2024-01-13"
	report       = "An attacker can read any file on the server by putting ../ in the name of an upload."
)

func rows() []row { return slices.Concat(threadRows(), baseRows(), feedRows()) }

// threadRows grow with the number of threads or trees that they are given.
func threadRows() []row {
	rows := []row{
		{"version/cli", "", func(l *lab) cost { return l.cli("version") }},
		{"extract/cli", threadsInput, func(l *lab) cost { return l.cli("extract", "--format=json", l.threads()) }},
		{"extract/api", threadsInput, func(l *lab) cost { return l.api("extract", l.threads()) }},
		{"extract/http", threadsInput, func(l *lab) cost { return l.http(l.copyOf(""), l.uploads("/api/extract", l.threads())...) }},
		{"extract-keywords/cli", threadsInput, func(l *lab) cost { return l.cli("extract", "--extractor=keywords", l.threads()) }},
		{"read/api", threadsInput, func(l *lab) cost { return l.api("read", l.threads()) }},
		{"read-dump/cli", "50 MB of Posts.xml", func(l *lab) cost {
			return l.cli("extract", "--extractor=keywords", "--site=stackoverflow", l.dump())
		}},
		{"read-gharchive/cli", "10,000 events", func(l *lab) cost { return l.cli("extract", "--extractor=keywords", l.events()) }},
		{"mine/cli", threadsInput, func(l *lab) cost { return l.cli("mine", "--db", l.copyOf(l.steadyBase()), l.threads()) }},
		{"mine/http", threadsInput, func(l *lab) cost {
			return l.http(l.copyOf(l.steadyBase()), l.uploads("/api/mine", l.threads())...)
		}},
		{"mine-again/cli", "1,000 threads", func(l *lab) cost { return l.cli("mine", "--extractor=keywords", "--db", l.base(), l.mined()) }},
		{"eval/cli", "50 threads", func(l *lab) cost { return l.cli("eval", l.labelled(50)) }},
		{"train/cli", "10 threads, 1 epoch", func(l *lab) cost { return l.cli("train", "--epochs=1", "--output", l.scratch(), l.labelled(10)) }},
		{"import-trees/cli", "1,000 trees", func(l *lab) cost { return l.cli("import", "--db", l.copyOf(""), l.trees()) }},
	}
	for _, format := range synat.Formats() {
		rows = append(rows, row{"write-" + format + "/api", "1,000 trees", func(l *lab) cost { return l.api(format, l.trees()) }})
	}
	return rows
}

// baseRows ask the same of a growing knowledge base. TREE stands for a tree's id.
func baseRows() (rows []row) {
	for _, feature := range []struct{ name, command, path string }{
		{"search", "search steal cookie", "/api/trees?q=steal+cookie"},
		{"show", "show TREE", "/api/trees/TREE"},
		{"review-list", "review", "/api/trees?waiting=true"},
		{"export", "export --format=json", ""},
		{"export-search", "export --format=html --search=cookie", "/api/export?format=html&q=cookie"},
		{"stats", "stats", "/api/stats"},
		{"rank", "rank", "/api/vulnerabilities"},
		{"rank-all", "rank --top=0 --format=csv", ""},
		{"rank-as-of", "rank --as-of=" + cutOff, ""},
		{"rank-cvss", "rank --method=cvss", "/api/vulnerabilities?method=cvss"},
		{"rank-epss", "rank --method=epss", ""},
		{"rank-textrank", "rank --method=textrank", ""},
		{"rank-cluster", "rank --method=cluster", "/api/vulnerabilities?method=cluster"},
		{"backtest", "backtest --as-of=" + cutOff, "/api/backtest?as_of=" + cutOff},
		{"page-overview", "", "/"},
		{"page-trees", "", "/trees"},
		{"page-tree", "", "/trees/TREE"},
		{"page-ranking", "", "/vulnerabilities"},
		{"page-cve", "", "/vulnerabilities/" + exploitedCVE},
	} {
		if feature.command != "" {
			rows = append(rows, row{feature.name + "/cli", baseInput, func(l *lab) cost {
				return l.cli(append(strings.Fields(l.naming(feature.command)), "--db", l.base())...)
			}})
		}
		if feature.path != "" {
			rows = append(rows, row{feature.name + "/http", baseInput, func(l *lab) cost {
				return l.http(l.base(), request{path: l.naming(feature.path)})
			}})
		}
	}
	return append(rows,
		row{"review-accept/cli", baseInput, func(l *lab) cost { return l.cli("review", "accept", l.naming("TREE"), "--db", l.copyOf(l.base())) }},
		row{"review-accept/http", baseInput, func(l *lab) cost {
			step := fmt.Sprintf(`{"action":"accept","revision":%q}`, l.field("revision", "show", l.naming("TREE")))
			return l.http(l.copyOf(l.base()), request{l.naming("/api/trees/TREE/reviews"), []byte(step)})
		}},
		row{"advise/cli", baseInput, func(l *lab) cost { return l.cli("advise", report, "--db", l.base()) }},
	)
}

func feedRows() []row {
	return []row{
		{"import/cli", "30,000 CVEs and their feeds", func(l *lab) cost { return l.cli(append([]string{"import", "--db", l.copyOf("")}, l.feeds()...)...) }},
		{"import-again/cli", "30,000 CVEs and their feeds", func(l *lab) cost { return l.cli(append([]string{"import", "--db", l.base()}, l.feeds()...)...) }},
		{"sync/cli", "1,500 KEV entries", func(l *lab) cost {
			path := l.kev()
			publisher := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { http.ServeFile(w, r, path) }))
			defer publisher.Close()
			return l.cli("sync", "kev", "--url", "kev="+publisher.URL+"/kev.json", "--db", l.copyOf(""))
		}},
		{"triage/cli", "1,000 findings", func(l *lab) cost { return l.cli("triage", "--format=json", "--db", l.steadyBase(), l.findings()) }},
		{"triage/http", "1,000 findings", func(l *lab) cost {
			findings, err := os.ReadFile(l.findings())
			l.check(err)
			return l.http(l.steadyBase(), request{"/api/triage", findings})
		}},
	}
}
