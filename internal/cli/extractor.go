package cli

import (
	"github.com/spf13/cobra"

	"synat/internal/embedded"
	"synat/internal/extract"
	"synat/internal/keywords"
	"synat/internal/label"
	"synat/internal/llm"
	"synat/internal/prompted"
)

// An extractorChoice holds the flags that choose the extractor, for every
// command that labels threads.
type extractorChoice struct {
	cmd                 *cobra.Command
	name, folder, scope string
	endpoint            *endpoint
	prompt              *prompted.ScopePrompt
	shots               int
	examples            string
	unsure              float64

	// What has been loaded, for sumUp.
	direct *prompted.Direct
	mixed  *prompted.Mixed
}

func extractorFlags(cmd *cobra.Command) *extractorChoice {
	c, flags := &extractorChoice{cmd: cmd, endpoint: endpointFlags(cmd), prompt: scopePromptFlags(cmd)}, cmd.Flags()
	choiceFlag(cmd, &c.name, "extractor", "what finds the events; mixed asks the LLM where the model is unsure", "model", "keywords", "llm", "mixed")
	flags.StringVar(&c.folder, "model", "", "use the model in this `folder`, not the embedded one")
	choiceFlag(cmd, &c.scope, "scope", "what picks the sentences that the model reads", "model", "llm")
	flags.IntVar(&c.shots, "shots", 5, "show the LLM `n` examples")
	flags.StringVar(&c.examples, "examples", "", "take the LLM's examples from the start of this `file` of labelled threads")
	flags.Float64Var(&c.unsure, "unsure", 0.6, "with --extractor mixed, send the threads whose mean `confidence` is below this")
	return c
}

func scopePromptFlags(cmd *cobra.Command) *prompted.ScopePrompt {
	var prompt prompted.ScopePrompt
	choiceFlag(cmd, &prompt.Template, "template", "wording of the LLM's scope prompt", prompted.Templates...)
	cmd.Flags().IntVar(&prompt.K, "sentences", 5, "the LLM's scope has at most `K` sentences")
	return &prompt
}

func checkScopePrompt(prompt *prompted.ScopePrompt) error {
	if prompt.K < 1 || prompt.K > 100 {
		return usageErrorf("--sentences must be from 1 to 100")
	}
	return nil
}

// load returns the extractor. A command that uses one defers sumUp.
func (c *extractorChoice) load() (label.Extractor, error) {
	if err := c.check(); err != nil {
		return nil, err
	}
	switch c.name {
	case "keywords":
		return keywords.Extractor{}, nil
	case "llm":
		return c.loadDirect()
	}
	// The weights and their working space would else be matched by as much garbage.
	spareMemory(40)
	model, err := loadModel(c.folder)
	switch {
	case err != nil:
		return nil, err
	case c.name == "mixed":
		return c.loadMixed(model)
	case c.scope == "llm":
		return c.loadScoped(model)
	}
	return model, nil
}

// check refuses flags that would have no effect, as the user must expect one.
func (c *extractorChoice) check() error {
	switch {
	case c.folder != "" && c.name != "model" && c.name != "mixed":
		return usageErrorf("--model does not go with --extractor %s", c.name)
	case c.scope == "llm" && c.name != "model":
		return usageErrorf("--scope llm does not go with --extractor %s", c.name)
	}
	if c.name != "mixed" {
		if err := needs(c.cmd, "--extractor mixed", "unsure"); err != nil {
			return err
		}
	}
	if c.scope == "llm" {
		return nil
	}
	if c.name == "model" || c.name == "keywords" {
		if err := needs(c.cmd, "--scope llm, or --extractor llm or mixed", "shots", "examples"); err != nil {
			return err
		}
	}
	return needs(c.cmd, "--scope llm", "template", "sentences")
}

// needs returns an error if any of some flags is set, since it needs another.
func needs(cmd *cobra.Command, other string, flags ...string) error {
	for _, flag := range flags {
		if cmd.Flags().Changed(flag) {
			return usageErrorf("--%s needs %s", flag, other)
		}
	}
	return nil
}

func (c *extractorChoice) loadScoped(model *extract.Model) (prompted.Scoped, error) {
	if err := checkScopePrompt(c.prompt); err != nil {
		return prompted.Scoped{}, err
	}
	client, examples, err := c.connect()
	c.prompt.Examples = examples
	return prompted.Scoped{Model: model, Scoper: prompted.Scoper{Client: client, ScopePrompt: *c.prompt}}, err
}

func (c *extractorChoice) loadDirect() (*prompted.Direct, error) {
	client, examples, err := c.connect()
	c.direct = &prompted.Direct{Client: client, Examples: examples}
	return c.direct, err
}

func (c *extractorChoice) loadMixed(model *extract.Model) (*prompted.Mixed, error) {
	if !(c.unsure >= 0 && c.unsure <= 1) {
		return nil, usageErrorf("--unsure must be from 0 to 1")
	}
	direct, err := c.loadDirect()
	c.mixed = &prompted.Mixed{Local: model, LLM: direct, Below: c.unsure}
	return c.mixed, err
}

// connect returns the LLM and the examples to show it.
func (c *extractorChoice) connect() (*llm.Client, []label.Record, error) {
	examples := prompted.Examples()
	if c.examples != "" {
		reading := batch{cmd: c.cmd}
		if examples = reading.records(c.examples); reading.err() != nil {
			return nil, nil, reading.err()
		}
	}
	if c.shots < 0 || c.shots > len(examples) && c.cmd.Flags().Changed("shots") {
		return nil, nil, usageErrorf("--shots must be from 0 to %d, the number of examples", len(examples))
	}
	client, err := c.endpoint.client(c.endpoint.config.Model)
	return client, examples[:min(c.shots, len(examples))], err
}

// sumUp says what was sent to an LLM, and what of its replies was dropped.
func (c *extractorChoice) sumUp() {
	if c.mixed != nil {
		if sent, threads := c.mixed.Sent(); threads > 0 {
			warn(c.cmd, "the model was unsure of %d of %s, which went to the LLM", sent, counted(threads, "thread"))
		}
	}
	if c.direct != nil {
		if t := c.direct.Tally(); t != (prompted.Tally{}) {
			warn(c.cmd, "dropped %d of the LLM's %s as not in the thread, and %d of its %s",
				t.DroppedSpans, counted(t.Spans, "span"), t.DroppedLinks, counted(t.Links, "link"))
		}
	}
	c.endpoint.sumUp()
}

// loadModel returns the model in a folder, or the embedded one if none is named.
func loadModel(folder string) (*extract.Model, error) {
	if folder == "" {
		return embedded.Model()
	}
	return extract.Load(folder)
}
