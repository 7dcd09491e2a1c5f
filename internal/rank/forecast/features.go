package forecast

import "math"

// A topic is a group of features that one reason speaks for.
type topic int

const (
	baseline topic = iota // the same for all flaws of a day
	aboutExploits
	aboutAge
	aboutText
	aboutSeverity
	aboutProduct
	aboutWeakness
	aboutEPSS
	topics
)

// A feature is one input of the regression. Its values are scaled so that a
// step of 1 is a large one, which lets most priors share a spread.
type feature struct {
	topic topic
	prior prior
	value func(*facts) float64
}

// spread is small because one listing appears in up to eight snapshots, which
// overstates the evidence for every weight.
const spread = 0.1

func about(mean float64) prior { return prior{mean, spread} }

// features lists the inputs. The priors' means are round guesses. They carry a
// base with no history, and evidence that is too newly dated to have one.
func features() []feature {
	return []feature{
		{baseline, prior{-9.5, 10}, func(*facts) float64 { return 1 }},
		// Windows that KEV's end cuts short hold fewer listings, nearly in proportion.
		{baseline, prior{0.85, 0.03}, func(f *facts) float64 { return math.Log(f.window / Horizon) }},
		// This keeps the mere arrival of EPSS in a base from raising all chances.
		{baseline, prior{0, 0.3}, func(f *facts) float64 { return flag(f.epssExists) }},

		{aboutExploits, about(0.5), func(f *facts) float64 { return flag(f.armed) }},
		{aboutExploits, about(0.5), func(f *facts) float64 { return flag(f.armed) * math.Exp(-f.armedFor/365) }},
		{aboutExploits, about(2), func(f *facts) float64 { return flag(f.reported) }},
		{aboutExploits, about(1), func(f *facts) float64 { return flag(f.metasploit) }},
		{aboutExploits, about(0.5), func(f *facts) float64 { return flag(f.nuclei) }},
		{aboutExploits, about(0), func(f *facts) float64 { return flag(f.exploitDB) }},
		{aboutExploits, about(0.5), func(f *facts) float64 { return logCount(f.pocs) }},
		{aboutExploits, about(0), func(f *facts) float64 { return logCount(f.recentPoCs) }},

		{aboutAge, about(-0.3), func(f *facts) float64 { return math.Log((f.age + 10) / 1000) }},
		{aboutAge, about(0), func(f *facts) float64 { return f.age / 3650 }},

		{aboutText, about(0.5), func(f *facts) float64 { return 3 * f.resemblance }},
		{aboutText, about(0), func(f *facts) float64 { return logCount(f.words) - 3 }},

		{aboutSeverity, about(0.3), func(f *facts) float64 { return (f.score - unscored.score) / 2 }},
		{aboutSeverity, about(0), func(f *facts) float64 { return f.local }},
		{aboutSeverity, about(0), func(f *facts) float64 { return f.unaided }},
		{aboutSeverity, about(0), func(f *facts) float64 { return f.reads }},
		{aboutSeverity, about(0), func(f *facts) float64 { return f.total }},
		{aboutSeverity, about(0), func(f *facts) float64 { return f.scope }},

		{aboutProduct, about(0), func(f *facts) float64 { return f.groups[byVendor].size / 3 }},
		{aboutProduct, about(0), func(f *facts) float64 { return f.groups[byVendor].listedLift }},
		{aboutProduct, about(0), func(f *facts) float64 { return logCount(f.groups[byVendor].recentListings) }},
		{aboutProduct, about(0), func(f *facts) float64 { return f.groups[byProduct].size / 3 }},
		{aboutProduct, about(0), func(f *facts) float64 { return f.groups[byProduct].listedLift }},
		{aboutProduct, about(0), func(f *facts) float64 { return f.groups[byProduct].armedLift }},
		{aboutProduct, about(0), func(f *facts) float64 { return logCount(f.groups[byProduct].recentListings) }},
		{aboutProduct, about(0), func(f *facts) float64 { return f.groups[byBatch].size }},

		{aboutWeakness, about(0), func(f *facts) float64 { return f.groups[byWeakness].listedLift }},
		{aboutWeakness, about(0), func(f *facts) float64 { return f.groups[byWeakness].armedLift }},

		// The place in EPSS's order, since each of its models has its own scale.
		{aboutEPSS, about(0.3), func(f *facts) float64 { return flag(f.epss > 0) * (-math.Log(f.epssAbove+0.002) - 1) / 2 }},
	}
}

func logCount(n int) float64 {
	if n == 0 {
		return 0
	}
	return math.Log(float64(1 + n))
}
