package web

import (
	"context"

	"synat/internal/advise"
)

func (s *Server) adviser() advise.Adviser {
	return advise.Adviser{Extractor: s.Extractor, Knowledge: s.Base}
}

func (s *Server) advise(ctx context.Context, in *Upload) (advise.Advice, error) {
	e, threads, err := readUpload(in)
	if err != nil {
		return advise.Advice{}, err
	}
	if len(threads) != 1 || len(e.Drawn)+len(e.Problems) > 0 || threads[0].Foreign() {
		return advise.Advice{}, refuse("advice is for one report, in English")
	}
	return s.adviser().Advise(ctx, advise.Report{Thread: threads[0]})
}

func (s *Server) adviseOnVulnerability(ctx context.Context, in *ID) (advise.Advice, error) {
	return recall(ctx, s.answers, *in, func(ctx context.Context) (advise.Advice, error) {
		v, err := s.Base.Vulnerability(ctx, in.ID)
		if err != nil {
			return advise.Advice{}, err
		}
		report, err := advise.ReportOf(&v)
		if err != nil {
			return advise.Advice{}, refuse("%v", err)
		}
		if report.Foreign() {
			return advise.Advice{}, refuse("the description of %s is not in English", v.ID)
		}
		return s.adviser().Advise(ctx, report)
	})
}
