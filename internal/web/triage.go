package web

import (
	"cmp"
	"context"
	"io"
	"slices"
	"time"

	"synat/internal/triage"
	"synat/internal/triage/report"
	"synat/internal/triage/scan"
)

// fixesWithTrees is how many of the first fixes get attack trees.
const fixesWithTrees = 20

// Reports are uploaded scanner reports, with any ignore files.
type Reports struct {
	Upload
	Exposure triage.Exposure `query:"exposure" enum:"public,internal" doc:"Whether the assets can be reached from the internet, for BOD 26-04 deadlines."`
}

func (s *Server) triage(ctx context.Context, in *Reports) (*triage.Plan, error) {
	parts, err := in.parts()
	if err != nil {
		return nil, err
	}
	options := triage.Options{Knowledge: s.Base, Today: time.Now(), Exposure: in.Exposure, Trees: fixesWithTrees, Extractor: s.Extractor}
	var scans, ignores []part
	for _, p := range parts {
		if p.field == "ignore" {
			ignores = append(ignores, p)
		} else {
			scans = append(scans, p)
		}
	}
	for f, err := range unpack(ignores) {
		var rules []triage.Rule
		if err == nil {
			rules, err = triage.ReadRules(f)
		}
		if err != nil {
			return nil, refuse("%v", err)
		}
		options.Rules = append(options.Rules, rules...)
	}
	var unread, warnings []string
	reports := scan.ReadAll(ctx, unpack(scans),
		func(err error) { unread = append(unread, err.Error()) }, func(err error) { warnings = append(warnings, err.Error()) })
	if len(reports) == 0 {
		return nil, cmp.Or(ctx.Err(), refuseAll(unread, "found no report to read"))
	}
	plan, err := triage.Triage(ctx, reports, options)
	if err != nil {
		return nil, err
	}
	plan.Unread, plan.Notes = unread, append(plan.Notes, warnings...)
	return plan, nil
}

type triageExport struct {
	Reports
	Format string `query:"format" enum:"text,json,csv,markdown,html" default:"json"`
}

func (s *Server) exportTriage(ctx context.Context, in *triageExport) (*file, error) {
	plan, err := s.triage(ctx, &in.Reports)
	if err != nil {
		return nil, err
	}
	formats := report.Formats()
	format := formats[slices.IndexFunc(formats, func(f report.Format) bool { return f.Name == in.Format })]
	if format.RowsOnly && len(plan.Unread) > 0 {
		return nil, refuse("the file would be incomplete: %s", plan.Unread[0])
	}
	return attachment("fixes"+format.Extensions[0], format.MediaType, func(w io.Writer) error { return format.Write(w, plan, 0) })
}
