package scan

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"synat/internal/jsonscan"
	"synat/internal/vuln"
)

type sarifLog struct {
	Runs []sarifRun `json:"runs"`
}

type sarifRun struct {
	Tool struct {
		Driver     sarifTool   `json:"driver"`
		Extensions []sarifTool `json:"extensions"`
	} `json:"tool"`
	Invocations []struct {
		Successful *bool `json:"executionSuccessful"`
	} `json:"invocations"`
	Artifacts []struct {
		Properties map[string]any `json:"properties"`
	} `json:"artifacts"`
	Results *[]jsonscan.Entry[sarifResult] `json:"results"`
}

type sarifTool struct {
	Name  string      `json:"name"`
	Rules []sarifRule `json:"rules"`
}

type sarifRule struct {
	ID            string    `json:"id"`
	DeprecatedIDs []string  `json:"deprecatedIds"`
	Short         sarifText `json:"shortDescription"`
	Full          sarifText `json:"fullDescription"`
	Help          sarifText `json:"help"`
	Default       struct {
		Level string `json:"level"`
	} `json:"defaultConfiguration"`
	Properties map[string]any `json:"properties"`
}

type sarifText struct {
	Text string `json:"text"`
}

type sarifResult struct {
	RuleID    string `json:"ruleId"`
	RuleIndex *int   `json:"ruleIndex"`
	Rule      struct {
		ID string `json:"id"`
	} `json:"rule"`
	Kind      string    `json:"kind"`
	Level     string    `json:"level"`
	Baseline  string    `json:"baselineState"`
	Message   sarifText `json:"message"`
	Locations []struct {
		Physical struct {
			Artifact struct {
				URI   string `json:"uri"`
				Index *int   `json:"index"`
			} `json:"artifactLocation"`
		} `json:"physicalLocation"`
	} `json:"locations"`
	Suppressions []struct {
		Status        string `json:"status"`
		Justification string `json:"justification"`
	} `json:"suppressions"`
	Properties map[string]any `json:"properties"`
}

func (r *reader) sarif(log *sarifLog) error {
	if len(log.Runs) == 0 {
		return errors.New("the report has no run of a scanner")
	}
	for i := range log.Runs {
		run := &log.Runs[i]
		// The standard has a tool that failed leave out its results.
		failed := run.Results == nil
		for _, invocation := range run.Invocations {
			failed = failed || invocation.Successful != nil && !*invocation.Successful
		}
		if failed {
			r.Errors = append(r.Errors, fmt.Errorf("run %d: %s did not finish its scan", i+1, cmp.Or(run.Tool.Driver.Name, "the tool")))
		}
		if run.Results == nil {
			continue
		}
		rules := map[string]sarifRule{}
		for _, tool := range append(run.Tool.Extensions, run.Tool.Driver) {
			for _, rule := range tool.Rules {
				rules[rule.ID] = rule
			}
		}
		for result := range sound(r, *run.Results) {
			id := cmp.Or(result.RuleID, result.Rule.ID)
			if rule := element(run.Tool.Driver.Rules, result.RuleIndex); id == "" && rule != nil {
				id = rule.ID
			}
			rule := rules[id]
			rule.ID = cmp.Or(id, result.Message.Text)
			r.add(r.sarifEntry(run, &rule, result))
		}
	}
	return nil
}

func element[T any](list []T, index *int) *T {
	if index == nil || *index < 0 || *index >= len(list) {
		return nil
	}
	return &list[*index]
}

func (r *reader) sarifEntry(run *sarifRun, rule *sarifRule, result *sarifResult) Entry {
	tool, message := run.Tool.Driver.Name, result.Message.Text
	e := Entry{Title: rule.Short.Text, SetAside: result.setAside()}
	// Grype's rules are named ID-PACKAGE.
	e.ID, e.Description = cmp.Or(leadingID(rule.ID), rule.ID), cmp.Or(rule.Full.Text, message)
	e.Aliases = slices.Clone(rule.DeprecatedIDs)
	tags, _ := rule.Properties["tags"].([]any)
	for _, tag := range tags {
		if text, _ := tag.(string); text != "" && leadingID(text) == text {
			e.Aliases = append(e.Aliases, text)
		}
	}
	if tool == "Grype" {
		e.Title = "" // it only repeats the id and the package
	}
	if leadingID(rule.ID) == "" {
		e.Aliases = append(e.Aliases, vuln.FindCVEs(rule.ID+" "+rule.Short.Text)...)
	}

	purl := ""
	if len(result.Locations) > 0 {
		location := result.Locations[0].Physical.Artifact
		if e.Place = location.URI; element(run.Artifacts, location.Index) != nil {
			purl, _ = run.Artifacts[*location.Index].Properties["id1"].(string) // Dependency-Check's
		}
	}
	if purls, _ := rule.Properties["purls"].([]any); len(purls) == 1 { // Grype's
		purl, _ = purls[0].(string)
	}
	// SARIF has no fields for a package. Trivy writes them in the message, and Grype in the help.
	fields := labelled(message)
	if fields["Package"] == "" {
		fields = labelled(rule.Help.Text)
	}
	name, installed := fields["Package"], cmp.Or(fields["Installed Version"], fields["Version"])
	if m := osvScannerMessage().FindStringSubmatch(message); m != nil {
		name, installed = m[1], m[2]
	}
	e.Package, e.Fixed = newPackage(fields["Type"], name, installed, purl), versions(cmp.Or(fields["Fixed Version"], fields["Fix Version"]))

	property := func(name string) string {
		return fmt.Sprint(cmp.Or[any](scalar(result.Properties[name]), scalar(rule.Properties[name]), ""))
	}
	for _, score := range [][2]string{{"security-severity", ""}, {"cvssv3_baseScore", "3.1"}, {"cvssv2_score", "2.0"}} {
		if n, err := strconv.ParseFloat(property(score[0]), 64); err == nil {
			r.score(&e, vuln.CVSS{Version: score[1], Score: n, Source: tool})
		}
	}
	e.Rating = Rating{Source: tool, Severity: cmp.Or(vuln.ParseSeverity(fields["Severity"]),
		vuln.ParseSeverity(property("security-severity")), vuln.ParseSeverity(property("severity")))}
	switch level := cmp.Or(result.Level, rule.Default.Level); {
	case tool == "govulncheck": // its levels are how far the flaw is reached
		e.Reach, e.Description = reach(level == "error"), cmp.Or(rule.Help.Text, e.Description)
		if level != "error" && !strings.Contains(message, "appear to call") {
			e.Reach = ""
		}
	case e.Rating.Severity == vuln.Unrated && len(e.Scores) == 0 && leadingID(e.ID) == "":
		e.Rating.Severity = map[string]vuln.Severity{"error": vuln.High, "warning": vuln.Medium, "note": vuln.Low}[level]
	}
	return e
}

var osvScannerMessage = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^Package '(.+?)@([^@']+)' is vulnerable`) })

// scalar returns a property's value if it is a string or a number, and else nil.
func scalar(value any) any {
	switch value.(type) {
	case string, float64:
		return value
	}
	return nil
}

// labelled reads the lines of a text that are like "Package: zlib".
func labelled(text string) map[string]string {
	fields := map[string]string{}
	for line := range strings.Lines(text) {
		if label, value, ok := strings.Cut(strings.TrimSpace(line), ":"); ok && fields[label] == "" {
			fields[label] = strings.TrimSpace(value)
		}
	}
	return fields
}

func (s *sarifResult) setAside() string {
	switch {
	case s.Kind == "pass" || s.Kind == "notApplicable":
		return "the check passed"
	case s.Baseline == "absent":
		return "the report says that it is gone"
	}
	reason := ""
	for _, suppression := range s.Suppressions {
		if suppression.Status != "" && suppression.Status != "accepted" {
			return ""
		}
		reason = at("the report suppresses it", suppression.Justification)
	}
	return reason
}
