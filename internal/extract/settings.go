package extract

import (
	"fmt"
	"math"
	"reflect"

	"synat/internal/label"
	"synat/internal/logistic"
)

// Settings turn probabilities into decisions. All but Topic lie between 0 and 1.
type Settings struct {
	// A thread is read if some sentence's score reaches Thread; then each
	// sentence that reaches Sentence is in scope.
	Thread   float64 `json:"thread"`
	Sentence float64 `json:"sentence"`
	// Focus is the share of a sentence's words that the lower layers have to
	// expect in spans, for the upper layers to read it.
	Focus float64 `json:"focus"`

	// The least probability at which each kind of thing is reported.
	Event      float64 `json:"event"`
	Target     float64 `json:"target"`
	Instrument float64 `json:"instrument"`
	Link       float64 `json:"link"`
	Sibling    float64 `json:"sibling"`
	Mitigation float64 `json:"mitigation"`
	// And is the probability above which two steps are both needed.
	And float64 `json:"and"`
	// Tree is the probability that a thread has a tree, above which its best link
	// is taken even if it is below Link, and below half of which none is.
	Tree float64 `json:"tree"`
	// Topic is the evidence of being about security, in log-odds, that a thread
	// needs for a tree. Cause and effect in any text looks like an attack's steps.
	Topic float64 `json:"topic"`

	// The weight of the state's scorer against the tags and pointers, by decision.
	EventMix    float64 `json:"event_mix"`
	ArgumentMix float64 `json:"argument_mix"`
	LinkMix     float64 `json:"link_mix"`
	// StemMix is the weight of the stems against the encoder, for the classes.
	StemMix float64 `json:"stem_mix"`
	// Repeats is how much an action's other mentions add to its surest one.
	Repeats float64 `json:"repeats"`
	// Ends is the power to which a link's score counts the probabilities of its events.
	Ends float64 `json:"ends"`
}

func (s Settings) check() error {
	for field, value := range reflect.ValueOf(s).Fields() {
		if x := value.Float(); field.Name != "Topic" && (x < 0 || x > 1) {
			return fmt.Errorf("the setting %s is %g, and must be from 0 to 1", field.Tag.Get("json"), x)
		}
	}
	return nil
}

// DefaultSettings are where tuning starts.
var DefaultSettings = Settings{
	Thread: 0.25, Sentence: 0.11, Focus: 0.04,
	Event: 0.4, Target: 0.25, Instrument: 0.3, Link: 0.2, Sibling: 0.35, Mitigation: 0.4, And: 0.5, Tree: 0.6, Topic: 3,
	EventMix: 0.3, ArgumentMix: 0.3, LinkMix: 0.5, StemMix: 0.5, Repeats: 0.7, Ends: 0.7,
}

// Calibration holds, for each kind of prediction, the curve from its raw score
// to the chance that it is right.
type Calibration struct {
	Event      Curve `json:"event"`
	Link       Curve `json:"link"`
	Gate       Curve `json:"gate"`
	Mitigation Curve `json:"mitigation"`
	CWE        Curve `json:"cwe"`
	Stride     Curve `json:"stride"`
}

// A Curve is a line in log-odds. The zero Curve changes nothing.
type Curve struct {
	// Steeper is the slope less 1.
	Steeper float64 `json:"steeper"`
	Shift   float64 `json:"shift"`
}

// doubtBelow is the confidence under which a prediction is marked as doubtful.
const doubtBelow = 0.55

func (c Curve) belief(score float64) label.Belief {
	chance := logistic.Chance((1+c.Steeper)*logistic.Odds(score) + c.Shift)
	chance = min(max(math.Round(100*chance)/100, 0.01), 0.99)
	return label.Belief{Confidence: chance, Doubtful: chance < doubtBelow}
}

func mix(a, b, shareOfB float64) float64 { return a + shareOfB*(b-a) }
