package eval_test

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"synat/internal/eval"
	"synat/internal/input"
	"synat/internal/keywords"
	"synat/internal/label"
	"synat/internal/source"
	"synat/internal/thread"
)

func TestStems(t *testing.T) {
	got := eval.Stems(&thread.Span{Text: "The user's Sessions, uses_ring authentication attack RÉSUMÉS"})
	if want := []string{"authen", "ring", "résumé", "sessio", "use", "user"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func event(id, at int, trigger, target string) label.Event {
	e := label.Event{ID: id, Trigger: thread.Span{Part: thread.Question, Start: at, End: at + 1, Text: trigger}}
	if target != "" {
		e.Target = &thread.Span{Text: target}
	}
	return e
}

func TestPairPrefersPlaceThenTargetThenOrder(t *testing.T) {
	gold := []label.Event{event(1, 0, "steal", "key"), event(2, 1, "steal", "cookie"), event(3, 2, "read", "mail"), event(4, 3, "forge", "")}
	predicted := []label.Event{
		event(1, 10, "stealing", "cookies"), event(2, 11, "steals", "key"), event(3, 0, "take", ""),
		event(4, 12, "read", "file"), event(5, 13, "forged", "a"), event(6, 14, "forges", "b"),
	}
	want := []eval.Match{{Gold: 0, Predicted: 2}, {Gold: 1, Predicted: 0}, {Gold: 3, Predicted: 4}}
	if got := eval.Pair(gold, predicted); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestRelationsWholeTreesAndSureLinks(t *testing.T) {
	events := []label.Event{event(1, 0, "a", ""), event(2, 1, "b", ""), event(3, 2, "c", "")}
	record := func(id string, gates ...label.Gate) label.Record {
		return label.Record{Thread: thread.Thread{ID: id}, Events: events, AchievedBy: gates}
	}
	both := label.Gate{Event: 1, Ways: [][]int{{2, 3}}}
	scores := eval.Score(
		[]label.Record{record("same", both), record("other gate", both), record("missing", both), record("none")},
		[]label.Record{
			record("same", label.Gate{Event: 1, Ways: [][]int{{3, 2}}}),
			record("other gate", label.Gate{Event: 1, Ways: [][]int{{2}, {3}}, Links: map[int]label.Belief{3: {Doubtful: true}}}),
			record("none", label.Gate{Event: 2, Ways: [][]int{{1}}}),
		})
	got := []any{scores.Event, scores.AchievedBy, scores.And, scores.Or, scores.Tree, scores.WholeTree, scores.SureLinks}
	want := []any{
		eval.Count{Hit: 9, Gold: 12, Predicted: 9}, eval.Count{Hit: 4, Gold: 6, Predicted: 5}, eval.Count{Hit: 1, Gold: 3, Predicted: 1},
		eval.Count{Predicted: 1}, eval.Count{Hit: 2, Gold: 3, Predicted: 3},
		eval.Share{Right: 1, Gold: 3}, eval.SureLinks{Right: 3, Sure: 4, Predicted: 5},
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestHalvesRoundToEven(t *testing.T) {
	got, _ := json.Marshal(eval.Count{Hit: 1, Gold: 16, Predicted: 80})
	if want := `{"precision":1.2,"recall":6.2,"f1":2.1,"gold":16}`; string(got) != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestFiguresEqualTheReferenceScorers(t *testing.T) {
	data := os.Getenv("SYNAT_TESTDATA")
	if _, err := exec.LookPath("python3"); data == "" || err != nil {
		t.Skip("needs SYNAT_TESTDATA and python3")
	}
	for _, name := range []string{"dev", "dev-human", "written"} {
		var gold, baseline, shuffled []label.Record
		random := rand.New(rand.NewPCG(1, 2))
		for record, err := range source.Records(input.Open([]string{filepath.Join(data, "data", "threads", name+".jsonl.gz")}, nil)) {
			if err != nil {
				t.Fatal(err)
			}
			guess, _ := keywords.Extractor{}.Extract(t.Context(), record.Thread)
			gold, baseline, shuffled = append(gold, record), append(baseline, guess), append(shuffled, muddle(record, random))
		}
		for _, predicted := range [][]label.Record{baseline, shuffled[5:]} {
			printed, err := exec.Command("python3", filepath.Join(data, "labelling", "score.py"), save(t, gold), save(t, predicted)).Output()
			if err != nil {
				t.Fatal(err)
			}
			ours, _ := json.Marshal(eval.Score(gold, predicted))
			got, want := figures(t, ours), figures(t, printed)
			delete(got, "whole_tree")
			delete(got, "sure_links")
			if !reflect.DeepEqual(got, want) {
				t.Errorf("%s:\n got %v\nwant %v", name, got, want)
			}
		}
	}
}

// muddle moves and swaps triggers, so that pairing meets many ties.
func muddle(record label.Record, random *rand.Rand) label.Record {
	events := slices.Clone(record.Events)
	for i := range events {
		switch random.IntN(4) {
		case 0:
			events[i].Trigger = record.Events[random.IntN(len(events))].Trigger
		case 1:
			events[i].Trigger.Part, events[i].Target = thread.Title, nil
		}
	}
	random.Shuffle(len(events), reflect.Swapper(events))
	record.Events = events
	return record
}

func save(t *testing.T, records []label.Record) string {
	var lines bytes.Buffer
	for _, record := range records {
		if err := record.Write(&lines); err != nil {
			t.Fatal(err)
		}
	}
	path := filepath.Join(t.TempDir(), "labels.jsonl")
	if err := os.WriteFile(path, lines.Bytes(), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func figures(t *testing.T, data []byte) (all map[string]map[string]float64) {
	if err := json.Unmarshal(data, &all); err != nil {
		t.Fatal(err)
	}
	return all
}

func TestTwoSitesMayUseOneID(t *testing.T) {
	gold := []label.Record{{Thread: thread.Thread{Source: "a", ID: "1"}, CWE: "CWE-79"}, {Thread: thread.Thread{Source: "b", ID: "1"}, CWE: "CWE-89"}}
	if got := eval.Score(gold, gold).CWE; got.Right != 2 {
		t.Errorf("against themselves, the labels score %+v", got)
	}
}
