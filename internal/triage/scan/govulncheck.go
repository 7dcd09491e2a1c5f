package scan

import (
	"fmt"
	"strings"

	"synat/internal/jsonscan"
	"synat/internal/vuln/feed"
)

// A govulncheckMessage has one field set, but for the single document that
// early versions wrote.
type govulncheckMessage struct {
	Config *struct {
		Level string `json:"scan_level"`
	} `json:"config"`
	Progress *struct {
		Message string `json:"message"`
	} `json:"progress"`
	OSV     *feed.OSV           `json:"osv"`
	Finding *govulncheckFinding `json:"finding"`

	Vulns []struct {
		OSV      feed.OSV
		ModPath  string
		CallSink int
	}
	Modules []struct{ Path, Version string }
}

type govulncheckFinding struct {
	OSV   string `json:"osv"`
	Fixed string `json:"fixed_version"`
	Trace []struct {
		Module   string `json:"module"`
		Version  string `json:"version"`
		Function string `json:"function"`
	} `json:"trace"`
}

// A govulncheckStream is what the messages of one run have said so far.
type govulncheckStream struct {
	records    map[string]*feed.OSV
	findings   []*govulncheckFinding
	level      string
	unfinished bool
}

func (r *reader) govulncheck(m *govulncheckMessage) (err error) {
	switch s := &r.stream; {
	case m.Config != nil:
		err = r.finishGovulncheck()
		*s = govulncheckStream{records: map[string]*feed.OSV{}, level: m.Config.Level}
	case s.records == nil: // the single document of early versions
	case m.OSV != nil:
		s.records[m.OSV.ID] = m.OSV
	case m.Finding != nil:
		s.findings = append(s.findings, m.Finding)
	}
	r.stream.unfinished = m.Config != nil || m.Progress != nil && strings.HasPrefix(m.Progress.Message, "Fetching")
	r.govulncheckDocument(m)
	return err
}

// finishGovulncheck counts only findings: the stream also quotes every advisory
// for the modules in use, whatever their versions.
func (r *reader) finishGovulncheck() error {
	s := &r.stream
	if s.unfinished {
		return jsonscan.ErrCutOff
	}
	for _, f := range s.findings {
		if len(f.Trace) == 0 {
			r.reject(fmt.Errorf("the finding of %.40s names no module", f.OSV))
			continue
		}
		record, frame := s.records[f.OSV], f.Trace[0]
		if record == nil {
			r.Errors = append(r.Errors, fmt.Errorf("the record of %.40s is missing, so the report may be cut off", f.OSV))
			record = &feed.OSV{ID: f.OSV}
			s.records[f.OSV] = record
		}
		e := r.osvEntry(record, "Go", frame.Module, frame.Version)
		if f.Fixed != "" {
			e.Fixed = append(e.Fixed, f.Fixed)
		}
		// Below the level of symbols, calls were not looked for.
		if frame.Function != "" || s.level == "symbol" || s.level == "" {
			e.Reach = reach(frame.Function != "")
		}
		r.add(e)
	}
	return nil
}

func (r *reader) govulncheckDocument(m *govulncheckMessage) {
	for _, v := range m.Vulns {
		installed := ""
		for _, module := range m.Modules {
			if module.Path == v.ModPath {
				installed = module.Version
			}
		}
		e := r.osvEntry(&v.OSV, "Go", v.ModPath, installed)
		e.Reach = reach(v.CallSink != 0)
		r.add(e)
	}
}
