package report

import (
	"fmt"
	"slices"
	"strings"

	"synat/internal/rank"
	"synat/internal/rank/backtest"
	"synat/internal/rank/forecast"
	"synat/internal/rank/plot"
)

// Backtest lays out the results of a back-test.
func Backtest(s *backtest.Summary) *Report {
	var days []string
	for _, t := range s.Trials {
		days = append(days, t.AsOf.String())
	}
	return &Report{
		Title:    "Back-test as of " + strings.Join(days, ", "),
		Sections: []Section{trials(s), results(s), leads(s), curves(s), calibration(s)},
	}
}

func trials(summary *backtest.Summary) Section {
	s := Section{Heading: "What was tested"}
	s.say("Each method ranked the CVEs that were published and not in KEV, from only what was dated by the cut-off.")
	s.row("cut-off", "candidates", "entered KEV", "within days", "EPSS of")
	for _, t := range summary.Trials {
		epss := t.EPSSDay.String()
		if t.EPSSDay == 0 {
			epss = "none"
			s.say("There are no EPSS scores from %s or before, so the methods that need them are left out.", t.AsOf)
		}
		if t.Days < forecast.Horizon {
			s.say("KEV ends %d days after %s, so fewer CVEs were listed than a year's forecast expects.", t.Days, t.AsOf)
		}
		if t.Caveat != "" {
			s.say("At %s %s.", t.AsOf, t.Caveat)
		}
		s.row(t.AsOf.String(), count(t.Candidates), count(len(t.Listed)), count(t.Days), epss)
	}
	return s
}

func interval(e backtest.Estimate, scale float64, sign string, digits int) string {
	return fmt.Sprintf("%"+sign+".*f [%.*f, %.*f]", digits, scale*e.Value, digits, scale*e.Low, digits, scale*e.High)
}

func figures(method rank.Method, f backtest.Figures, sign string) []string {
	return []string{string(method), interval(f.AveragePrecision, 1, sign, 4), interval(f.AUC, 1, sign, 3),
		interval(f.Recall1, 100, sign, 1), interval(f.Recall5, 100, sign, 1)}
}

func figureNames() []string {
	return []string{"method", "average precision", "ROC-AUC", "recall in top 1%", "recall in top 5%"}
}

func results(summary *backtest.Summary) Section {
	s := Section{Heading: "Results"}
	s.say("Recall is in percent. Brackets hold 95%% bootstrap intervals.")
	s.row(figureNames()...)
	for _, r := range summary.Results {
		s.row(figures(r.Method, r.Figures, "")...)
	}
	return s
}

func leads(summary *backtest.Summary) Section {
	s := Section{Heading: "The forecast's lead"}
	s.say("Where an interval holds 0, the test does not tell the two methods apart.")
	s.row(figureNames()...)
	for _, r := range summary.Results {
		if r.Lead != nil {
			s.row(figures(r.Method, *r.Lead, "+")...)
		}
	}
	return s
}

func curves(summary *backtest.Summary) Section {
	s := Section{Heading: "Effort and coverage"}
	s.say("Effort is the share of candidates fixed, from the top. Coverage is the share of the later KEV entries among them.")
	s.row("method", "coverage at 0.1%", "at 1%", "at 10%", "effort for 50%", "for 80%")
	effort := plot.Axis{Label: "effort", Log: true, Percent: true}
	coverage := plot.Chart{Title: "Coverage by effort", X: effort, Y: plot.Axis{Label: "coverage", Percent: true}}
	efficiency := plot.Chart{Title: "Efficiency by effort", X: effort, Y: plot.Axis{Label: "fixes that entered KEV", Percent: true}}
	for _, r := range summary.Results {
		style := plot.Dashed
		if slices.Contains(rank.Methods(), r.Method) {
			style = plot.Line
		}
		covered, efficient := plot.Series{Name: string(r.Method), Style: style}, plot.Series{Name: string(r.Method), Style: style}
		row := []string{string(r.Method)}
		for _, p := range r.Curve {
			covered.Add(p.Effort, p.Coverage)
			efficient.Add(p.Effort, p.Efficiency)
			if slices.Contains([]float64{0.001, 0.01, 0.1}, p.Effort) {
				row = append(row, percent(p.Coverage))
			}
		}
		coverage.Series, efficiency.Series = append(coverage.Series, covered), append(efficiency.Series, efficient)
		s.row(append(row, percent(r.Effort50), percent(r.Effort80))...)
	}
	s.Plots = []Plot{coverage, efficiency}
	return s
}

func calibration(summary *backtest.Summary) Section {
	s := Section{Heading: "Calibration of the forecast"}
	s.row("chance", "candidates", "expected in KEV", "entered KEV")
	for _, b := range slices.Backward(summary.Calibration) {
		s.row(fmt.Sprintf("%.3g%% to %.3g%%", 100*b.From, 100*b.To), count(b.Candidates), fmt.Sprintf("%.1f", b.Expected), count(b.Listed))
	}
	return s
}
