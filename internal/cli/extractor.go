package cli

import (
	"github.com/spf13/cobra"

	"synat/internal/embedded"
	"synat/internal/extract"
	"synat/internal/keywords"
	"synat/internal/label"
)

// An extractorChoice holds the flags that choose the extractor, for every
// command that labels threads.
type extractorChoice struct {
	name   string
	folder string
}

func extractorFlags(cmd *cobra.Command) *extractorChoice {
	var choice extractorChoice
	cmd.Flags().StringVar(&choice.name, "extractor", "model", "what finds the events: model, or the keywords baseline")
	cmd.Flags().StringVar(&choice.folder, "model", "", "use the model in this `folder`, not the embedded one")
	return &choice
}

func (c *extractorChoice) load() (label.Extractor, error) {
	switch c.name {
	case "model":
		return loadModel(c.folder)
	case "keywords":
		if c.folder != "" {
			return nil, usageErrorf("--model does not go with --extractor keywords")
		}
		return keywords.Extractor{}, nil
	}
	return nil, usageErrorf("unknown extractor %q: use model or keywords", c.name)
}

// loadModel returns the model in a folder, or the embedded one if none is named.
func loadModel(folder string) (*extract.Model, error) {
	if folder == "" {
		return embedded.Model()
	}
	return extract.Load(folder)
}
