package cli

import (
	"errors"

	"github.com/spf13/cobra"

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
	cmd.Flags().StringVar(&choice.name, "extractor", "keywords", "what finds the events: model, or the keywords baseline")
	cmd.Flags().StringVar(&choice.folder, "model", "", "use the model in this `folder`, not the embedded one")
	return &choice
}

func (c *extractorChoice) load() (label.Extractor, error) {
	switch c.name {
	case "model":
		return nil, errors.New("this build has no model: use --extractor keywords")
	case "keywords":
		if c.folder != "" {
			return nil, usageErrorf("--model does not go with --extractor keywords")
		}
		return keywords.Extractor{}, nil
	}
	return nil, usageErrorf("unknown extractor %q: use model or keywords", c.name)
}
