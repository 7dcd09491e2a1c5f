package eval

import (
	"encoding/json"
	"strconv"
)

// A Count is what precision and recall are worked out from. Its figures are
// percentages, not rounded, and 0 where there is nothing to divide by.
type Count struct{ Hit, Gold, Predicted int }

func (c *Count) add(hit, gold, predicted int) {
	c.Hit += hit
	c.Gold += gold
	c.Predicted += predicted
}

// Precision is the share of predictions that are right.
func (c Count) Precision() float64 { return percent(c.Hit, c.Predicted) }

// Recall is the share of the gold labels that were found.
func (c Count) Recall() float64 { return percent(c.Hit, c.Gold) }

// F1 is the harmonic mean of precision and recall.
func (c Count) F1() float64 { return percent(2*c.Hit, c.Gold+c.Predicted) }

// MarshalJSON writes the figures to one decimal place.
func (c Count) MarshalJSON() ([]byte, error) {
	return json.Marshal(struct {
		Precision json.Number `json:"precision"`
		Recall    json.Number `json:"recall"`
		F1        json.Number `json:"f1"`
		Gold      int         `json:"gold"`
	}{rounded(c.Precision()), rounded(c.Recall()), rounded(c.F1()), c.Gold})
}

// A Share counts the right answers to a question asked once of each thread.
type Share struct{ Right, Gold int }

func (s *Share) add(right bool) {
	s.Right += one(right)
	s.Gold++
}

// Accuracy is the percentage of right answers.
func (s Share) Accuracy() float64 { return percent(s.Right, s.Gold) }

// MarshalJSON writes the accuracy to one decimal place.
func (s Share) MarshalJSON() ([]byte, error) {
	return json.Marshal(struct {
		Accuracy json.Number `json:"accuracy"`
		Gold     int         `json:"gold"`
	}{rounded(s.Accuracy()), s.Gold})
}

// SureLinks counts the predicted links that carry no mark of doubt.
type SureLinks struct{ Right, Sure, Predicted int }

// Precision is the percentage of sure links that are right.
func (l SureLinks) Precision() float64 { return percent(l.Right, l.Sure) }

// Share is the percentage of predicted links that are sure.
func (l SureLinks) Share() float64 { return percent(l.Sure, l.Predicted) }

// MarshalJSON writes the figures to one decimal place.
func (l SureLinks) MarshalJSON() ([]byte, error) {
	return json.Marshal(struct {
		Precision json.Number `json:"precision"`
		Share     json.Number `json:"share"`
		Predicted int         `json:"predicted"`
	}{rounded(l.Precision()), rounded(l.Share()), l.Predicted})
}

func percent(part, whole int) float64 {
	if whole == 0 {
		return 0
	}
	return float64(100*part) / float64(whole)
}

func rounded(x float64) json.Number { return json.Number(strconv.FormatFloat(x, 'f', 1, 64)) }

func one(yes bool) int {
	if yes {
		return 1
	}
	return 0
}
