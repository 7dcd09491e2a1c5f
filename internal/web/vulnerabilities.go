package web

import (
	"context"
	"slices"
	"strings"
	"time"

	"synat/internal/kb"
	"synat/internal/pipeline"
	"synat/internal/rank"
	"synat/internal/rank/backtest"
	"synat/internal/rank/cluster"
	"synat/internal/rank/textrank"
	"synat/internal/thread"
	"synat/internal/tree"
	"synat/internal/vuln"
)

const (
	// A computed ranking is kept in stretches, so that paging seldom computes it again.
	stretch = 2000
	// maxDescription keeps the advisories that quote whole logs from costing time.
	maxDescription = 10_000
	shownRelated   = 5
	maxCutOffs     = 8
)

// A Past is the day that a ranking or an analysis speaks for.
type Past struct {
	AsOf string `query:"as_of" doc:"Use only what is dated by this day, as YYYY-MM-DD."`
}

func (p Past) day() (day time.Time, err error) {
	if p.AsOf == "" {
		return day, nil
	}
	if day, err = rank.ParseAsOf(p.AsOf); err != nil {
		return day, refuse("as_of %v", err)
	}
	return day, nil
}

type rankQuery struct {
	Method  rank.Method `query:"method" enum:"forecast,textrank,cluster,cvss,epss" default:"forecast"`
	Year    int         `query:"year" minimum:"1999" maximum:"9999" doc:"Only CVEs whose id has this year."`
	Product string      `query:"product" maxLength:"200" doc:"Only this vendor, product or both."`
	SkipKEV bool        `query:"skip_kev" doc:"Leave out what is in KEV already."`
	Past
	Paging
}

// stored reports whether the base holds this ranking. Any other takes seconds.
func (q *rankQuery) stored() bool { return q.Method == rank.Forecast && q.AsOf == "" }

type ranking struct {
	List[rank.Entry]
	Total  int    `json:"total"`
	Day    string `json:"as_of,omitempty"`
	Caveat string `json:"caveat,omitempty" doc:"How far to trust the scores."`
}

func (s *Server) rank(ctx context.Context, in *rankQuery) (*ranking, error) {
	day, err := in.day()
	if err != nil {
		return nil, err
	}
	kept, window := s.feeds, in.Paging
	if !in.stored() {
		kept, window = s.analyses, Paging{Offset: in.Offset / stretch * stretch, Limit: 2 * stretch}
	}
	q := kb.RankQuery{
		Selection: kb.Selection{Year: in.Year, Product: strings.TrimSpace(in.Product), Unlisted: in.SkipKEV},
		Options:   rank.Options{Method: in.Method, TextRank: textrank.Options{Similarity: textrank.Jaccard}},
		AsOf:      day, Offset: window.Offset, Limit: window.Limit,
	}
	page, err := recall(ctx, kept, q, func(ctx context.Context) (*kb.RankPage, error) { return s.Base.Rank(ctx, q) })
	if err != nil {
		return nil, err
	}
	r := &ranking{Total: page.Total}
	r.List = listOf(rank.Window(page.Entries, in.Offset-window.Offset, in.Limit), in.Paging, in.Offset+in.Limit < page.Total)
	if page.Total > 0 {
		r.Day, r.Caveat = page.Day.String(), page.Caveat
	}
	return r, nil
}

// A flaw is all that the base knows of a vulnerability.
type flaw struct {
	vuln.Vulnerability
	Forecast *rank.Entry     `json:"forecast,omitempty"`
	Evidence []vuln.Evidence `json:"evidence" doc:"The earliest first."`
	EPSS     []kb.DatedEPSS  `json:"epss" doc:"The earliest first."`
	Trees    []tree.Tree     `json:"trees" doc:"What the extractor finds in the description."`
	Related  []kb.Summary    `json:"related_trees" doc:"Trees of the base that name or match it."`

	text thread.Thread
}

func (s *Server) vulnerability(ctx context.Context, in *ID) (*flaw, error) {
	return recall(ctx, s.answers, *in, func(ctx context.Context) (*flaw, error) {
		v, err := s.Base.Vulnerability(ctx, in.ID)
		if err != nil {
			return nil, err
		}
		f := &flaw{Vulnerability: v}
		for _, add := range []func(context.Context, *flaw) error{s.addSignals, s.addForecast, s.addTrees} {
			if err := add(ctx, f); err != nil {
				return nil, err
			}
		}
		return f, nil
	})
}

func (s *Server) addSignals(ctx context.Context, f *flaw) (err error) {
	if f.Evidence, err = s.Base.EvidenceOf(ctx, f.ID); err != nil {
		return err
	}
	slices.SortStableFunc(f.Evidence, func(a, b vuln.Evidence) int { return a.Date.Compare(b.Date) })
	f.EPSS, err = s.Base.EPSSHistory(ctx, f.ID)
	return err
}

func (s *Server) addForecast(ctx context.Context, f *flaw) error {
	if err := s.Base.RefreshForecast(ctx); err != nil {
		return err
	}
	forecasts, err := s.Base.Forecasts(ctx, []string{f.ID})
	if entry, ok := forecasts[f.ID]; ok {
		f.Forecast = &entry
	}
	return err
}

func (s *Server) addTrees(ctx context.Context, f *flaw) (err error) {
	f.text = thread.Thread{ID: f.ID, Question: strings.ToValidUTF8(f.Description[:min(len(f.Description), maxDescription)], "")}
	// Mining changes the rest of the answer, but not this, the costliest part.
	f.Trees, err = recall(ctx, s.feeds, f.ID, func(ctx context.Context) ([]tree.Tree, error) {
		record, err := pipeline.Label(ctx, s.Extractor, f.text)
		return tree.Synthesize(record), err
	})
	if err != nil || !vuln.IsCVE(f.ID) {
		return err
	}
	page, err := s.Base.Search(ctx, kb.Query{CVE: f.ID, Limit: shownRelated})
	f.Related = page.Trees
	return err
}

func (s *Server) feedStats(ctx context.Context) (kb.FeedStats, error) {
	return recall(ctx, s.feeds, nil, s.Base.FeedStats)
}

type backtestQuery struct {
	AsOf []string `query:"as_of" required:"true" minItems:"1" maxItems:"8" doc:"The cut-off days, as YYYY-MM-DD, between commas."`
}

func (s *Server) backtest(ctx context.Context, in *backtestQuery) (*backtest.Summary, error) {
	days := make([]time.Time, len(in.AsOf))
	for i, text := range in.AsOf {
		var err error
		if days[i], err = rank.ParseAsOf(text); err != nil {
			return nil, refuse("as_of %v", err)
		}
	}
	return recall(ctx, s.analyses, days, func(ctx context.Context) (*backtest.Summary, error) { return s.Base.Backtest(ctx, days, nil) })
}

type clusterQuery struct {
	Version int `query:"cvss_version" enum:"2,3,4" doc:"Only this major version."`
	Past
}

func (s *Server) clusters(ctx context.Context, in *clusterQuery) (List[*cluster.Study], error) {
	day, err := in.day()
	if err != nil {
		return List[*cluster.Study]{}, err
	}
	return recall(ctx, s.analyses, *in, func(ctx context.Context) (List[*cluster.Study], error) {
		studies, err := s.Base.Clusters(ctx, kb.RankQuery{AsOf: day, Options: rank.Options{CVSSVersion: in.Version}})
		return listOf(studies, Paging{}, false), err
	})
}
