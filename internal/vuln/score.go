package vuln

import (
	"math"
	"strings"
)

// The CVSS library rounds some scores that end in exactly 0.05 down, through
// floating-point error, where FIRST's calculators round up. These two are ours.

func roundScore(tenths float64) float64 { return math.Round(tenths+1e-6) / 10 }

func temporal2(c CVSS) float64 {
	tenths := 10 * c.Score
	for name, weights := range map[string]map[string]float64{
		"E":  {"U": 0.85, "POC": 0.9, "F": 0.95},
		"RL": {"OF": 0.87, "TF": 0.9, "W": 0.95},
		"RC": {"UC": 0.9, "UR": 0.95},
	} {
		if weight, ok := weights[c.Metric(name)]; ok {
			tenths *= weight
		}
	}
	return roundScore(tenths)
}

// score4 follows section 8.2 of CVSS 4.0. Each group of metrics has a level, and
// the levels together have a score. That is lowered toward the score of each
// group's next level by how far the group is from the worst of its own.
func score4(c CVSS) float64 {
	// step counts from a metric's worst value, which is also its default.
	step := func(name, values string) int {
		value := c.Metric("M" + name)
		if value == "" {
			value = c.Metric(name)
		}
		return strings.Index(values, value)
	}
	av, pr, ui := step("AV", "NALP"), step("PR", "NLH"), step("UI", "NPA")
	complexity := step("AC", "LH") + step("AT", "NP")
	vc, vi, va := step("VC", "HLN"), step("VI", "HLN"), step("VA", "HLN")
	cr, ir, ar := step("CR", "HML"), step("IR", "HML"), step("AR", "HML")
	sc, si, sa := step("SC", "SHLN"), step("SI", "SHLN"), step("SA", "SHLN")
	if vc+vi+va == 6 && sc+si+sa == 9 {
		return 0
	}
	level := func(first, second bool) int {
		switch {
		case first:
			return 0
		case second:
			return 1
		}
		return 2
	}
	eq1 := level(av+pr+ui == 0, min(av, pr, ui) == 0 && av < 3)
	eq2 := min(complexity, 1)
	eq36 := 2*level(vc+vi == 0, min(vc, vi, va) == 0) + min(vc+cr, vi+ir, va+ar, 1)
	eq36 = min(eq36, 4) // the lowest EQ3 goes only with the lower EQ6
	eq4 := level(min(si, sa) == 0, min(sc, si, sa) == 1)
	eq5 := step("E", "APU")

	score := macroScores[eq1][eq2][eq36][eq4][eq5]
	drop, groups := 0.0, 0.0
	lower := func(next uint8, distance, depth int) {
		drop, groups = drop+(float64(score)-float64(next))*float64(distance)/float64(depth), groups+1
	}
	if eq1 < 2 {
		lower(macroScores[eq1+1][eq2][eq36][eq4][eq5], av+pr+ui-eq1, []int{1, 4}[eq1])
	}
	if eq2 < 1 {
		groups++ // its first level has one member
	}
	if eq36 < 4 {
		next := macroScores[eq1][eq2][[]int{1, 3, 3, 4}[eq36]][eq4][eq5]
		if eq36 == 0 {
			next = max(next, macroScores[eq1][eq2][2][eq4][eq5])
		}
		lower(next, vc+vi+va+cr+ir+ar-[]int{0, 3, 1, 3}[eq36], []int{7, 6, 8, 8}[eq36])
	}
	if eq4 < 2 {
		lower(macroScores[eq1][eq2][eq36][eq4+1][eq5], sc+si+sa-[]int{1, 3}[eq4], []int{6, 5}[eq4])
	}
	if eq5 < 2 {
		groups++ // each of its levels has one member
	}
	return roundScore(float64(score) - drop/max(groups, 1))
}

// macroScores holds FIRST's scores in tenths, by EQ1, EQ2, EQ3 with EQ6, EQ4 and EQ5.
var macroScores = [3][2][5][3][3]uint8{
	{
		{
			{{100, 98, 95}, {100, 93, 91}, {93, 89, 81}},
			{{99, 95, 92}, {96, 87, 81}, {90, 80, 68}},
			{{98, 95, 90}, {93, 89, 81}, {88, 78, 69}},
			{{95, 92, 84}, {92, 81, 65}, {80, 70, 48}},
			{{92, 82, 72}, {79, 69, 50}, {69, 55, 27}},
		},
		{
			{{99, 95, 92}, {95, 90, 84}, {92, 82, 72}},
			{{97, 92, 85}, {91, 83, 71}, {81, 71, 53}},
			{{95, 92, 85}, {92, 80, 70}, {84, 71, 50}},
			{{93, 85, 73}, {82, 72, 59}, {70, 52, 30}},
			{{86, 75, 52}, {71, 52, 29}, {63, 29, 17}},
		},
	},
	{
		{
			{{98, 94, 91}, {94, 86, 77}, {87, 74, 63}},
			{{95, 87, 81}, {89, 74, 64}, {75, 63, 49}},
			{{94, 88, 76}, {86, 74, 59}, {72, 57, 52}},
			{{89, 77, 67}, {76, 58, 50}, {57, 52, 25}},
			{{83, 70, 54}, {65, 58, 26}, {53, 21, 13}},
		},
		{
			{{95, 88, 76}, {90, 75, 61}, {77, 68, 52}},
			{{90, 76, 70}, {77, 62, 53}, {66, 59, 30}},
			{{89, 76, 62}, {74, 57, 47}, {61, 57, 24}},
			{{78, 67, 58}, {59, 57, 23}, {52, 29, 16}},
			{{71, 59, 30}, {58, 26, 15}, {23, 13, 6}},
		},
	},
	{
		{
			{{93, 86, 75}, {86, 74, 56}, {70, 52, 40}},
			{{87, 72, 58}, {74, 61, 34}, {54, 40, 22}},
			{{85, 74, 62}, {72, 55, 46}, {53, 34, 19}},
			{{75, 55, 51}, {57, 41, 19}, {36, 19, 8}},
			{{64, 51, 20}, {47, 21, 11}, {24, 9, 4}},
		},
		{
			{{88, 73, 60}, {73, 59, 41}, {54, 45, 20}},
			{{75, 53, 50}, {55, 40, 20}, {43, 22, 11}},
			{{75, 58, 40}, {61, 48, 20}, {46, 17, 8}},
			{{55, 45, 21}, {51, 18, 9}, {18, 7, 2}},
			{{53, 24, 14}, {24, 12, 5}, {10, 3, 1}},
		},
	},
}
