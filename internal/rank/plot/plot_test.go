package plot

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestTextStaysText(t *testing.T) {
	const hostile = `</text><script>`
	axis, series := Axis{Label: hostile}, Series{Name: hostile}
	for _, svg := range []string{Chart{hostile, axis, axis, []Series{series, series}}.SVG(), Matrix{Title: hostile}.SVG()} {
		if strings.Contains(svg, "<script") || strings.Contains(svg, "NaN") || !strings.Contains(svg, "&lt;script") {
			t.Error(svg)
		}
	}
}

func TestPointsLieWithinTheAxes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		axis := Axis{Log: rapid.Bool().Draw(t, "log"), Whole: rapid.Bool().Draw(t, "whole"), Floating: rapid.Bool().Draw(t, "floating")}
		values := rapid.SliceOf(rapid.Map(rapid.IntRange(1, 1e8), func(n int) float64 { return float64(n) / 1e4 })).Draw(t, "values")
		s := newScale(axis, values, 0, 100)
		for _, v := range append(values, s.ticks...) {
			if at := s.at(v); !(at > -0.01 && at < 100.01) || len(s.ticks) > 10 {
				t.Fatalf("%v is drawn at %v, among the ticks %v", v, at, s.ticks)
			}
		}
	})
}
