package embedded

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"synat/internal/extract"
	"synat/internal/hub"
	"synat/internal/nn"
	"synat/internal/wordpiece"
)

// A reference is what Hugging Face's tokeniser makes of a text, and the start of
// the last word's vector from its 32-bit ONNX export of all-MiniLM-L6-v2.
type reference struct {
	Text   string
	Tokens []int32
	Last   []float64
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func references(t *testing.T) (list []reference) {
	if err := json.Unmarshal(must(os.ReadFile("testdata/huggingface.json")), &list); err != nil || len(list) == 0 {
		t.Fatal("no references: ", err)
	}
	return list
}

func TestTokensAreHuggingFaces(t *testing.T) {
	v := must(wordpiece.Parse(string(vocabulary)))
	for _, want := range references(t) {
		got := []int32{v.Start}
		for _, word := range wordpiece.Words(want.Text) {
			got = v.Append(got, word.Text)
			if again := wordpiece.Words(want.Text[word.Start:word.End]); len(again) != 1 || again[0].Text != word.Text {
				t.Errorf("the offsets of %q hold %v", word.Text, again)
			}
		}
		if got = append(got, v.Separator); !slices.Equal(got, want.Tokens) {
			t.Errorf("%q:\n got %v\nwant %v", want.Text, got, want.Tokens)
		}
	}
}

func TestEncoderIsHuggingFaces(t *testing.T) {
	if os.Getenv("SYNAT_TEST_DOWNLOADS") == "" {
		t.Skip("set SYNAT_TEST_DOWNLOADS to fetch the 90 MB base encoder")
	}
	dir := must(hub.Fetch(t.Context(), "sentence-transformers/all-MiniLM-L6-v2", extract.WeightsFile))
	checkpoint := must(nn.ReadTensors(must(os.ReadFile(dir + "/" + extract.WeightsFile))))
	// The word embeddings are rounded to bytes at either precision.
	for precision, tolerance := range map[nn.Precision]float64{nn.Exact: 0.02, nn.Fast: 0.15} {
		var params nn.Params
		encoder := params.Encoder(nn.Shape{Vocabulary: 30522, Positions: 512, Width: 384, Inner: 1536, Layers: 6, Heads: 12}, precision)
		if err := encoder.Import(checkpoint); err != nil {
			t.Fatal(err)
		}
		nn.NewOptimiser(&params, 0, rand.New(rand.NewPCG(1, 1)))
		var gap, size float64
		for _, want := range references(t) {
			got := new(nn.Tape).Encode(encoder, want.Tokens).Row(len(want.Tokens) - 2)
			for i, x := range want.Last {
				gap, size = gap+math.Pow(float64(got[i])-x, 2), size+x*x
			}
		}
		relative := math.Sqrt(gap / size)
		t.Logf("precision %d: relative error %.4f", precision, relative)
		if !(relative < tolerance) {
			t.Fail()
		}
	}
}
