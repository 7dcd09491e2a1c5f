package train

import (
	"archive/zip"
	"encoding/json"
	"reflect"
	"testing"

	"synat/internal/extract"
	"synat/internal/label"
	"synat/internal/thread"
)

const toyText = "to steal the cookie they must guess the key and replay the token . so rotate it"

// The folder holds a model of the toy grammar, from the release that wrote format 1.
func TestAReleasedModelStillWorksAndLearns(t *testing.T) {
	folder := must(zip.OpenReader("testdata/format-1.zip"))
	defer folder.Close()
	check := func(files extract.Files) {
		t.Helper()
		got := must(must(extract.Open(files)).Extract(t.Context(), thread.Thread{Question: toyText}))
		want := []label.Pair{{Kind: label.AchievedBy, A: 1, B: 2}, {Kind: label.AchievedBy, A: 1, B: 3}, {Kind: label.And, A: 2, B: 3}}
		if !reflect.DeepEqual(got.Relations(), want) || got.CWE != "CWE-1" || len(got.Mitigations) != 1 || got.Events[0].Target.Text != "cookie" {
			t.Errorf("got %+v", got)
		}
	}
	files := must(extract.ReadFiles(folder))
	check(files)
	check(trained(t, must(extract.Open(files)), options(600)))
}

// Users edit config.json, and no checksum covers it.
func FuzzAnyConfigIsRefusedOrWorks(f *testing.F) {
	folder := must(zip.OpenReader("testdata/format-1.zip"))
	defer folder.Close()
	files := must(extract.ReadFiles(folder))
	f.Add(files.Config)
	f.Fuzz(func(t *testing.T, config []byte) {
		model, err := extract.Open(extract.Files{Config: config, Weights: files.Weights, Vocabulary: files.Vocabulary})
		if err != nil {
			return
		}
		record := must(model.Extract(t.Context(), thread.Thread{Question: toyText}))
		if _, err := json.Marshal(record); err != nil {
			t.Fatal(err)
		}
	})
}
