package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"

	"github.com/spf13/cobra"

	"synat/internal/eval"
	"synat/internal/label"
	"synat/internal/llm"
	"synat/internal/prompted"
	"synat/internal/safe"
)

const noComparison = "none"

// A comparison is one run of eval --compare.
type comparison struct {
	batch
	name    string
	choice  *extractorChoice
	against []string
	db      *string
	patches *int
}

func comparisonFlags(cmd *cobra.Command, choice *extractorChoice) *comparison {
	c := &comparison{batch: batch{cmd: cmd}, choice: choice, db: baseFlag(cmd), patches: patchesFlag(cmd)}
	choiceFlag(cmd, &c.name, "compare", "run one of the comparisons above", noComparison, "scope", "template", "k", "extractor", "fix", "advise")
	cmd.Flags().StringSliceVar(&c.against, "against", nil, "with --compare scope, the `names` of more LLMs at the same endpoint")
	return c
}

func (c *comparison) check(paths []string) error {
	unless := func(fits bool, other string, flags ...string) error {
		if fits {
			return nil
		}
		return needs(c.cmd, other, flags...)
	}
	advises := c.name == "fix" || c.name == "advise"
	switch {
	case c.name == "fix" && len(paths) > 0:
		return usageErrorf("--compare fix takes no labelled threads")
	case c.name != "fix" && len(paths) == 0:
		return usageErrorf("name a file of labelled threads")
	}
	return cmp.Or(
		unless(c.name == "scope", "--compare scope", "against"), unless(c.name == "fix", "--compare fix", "patches"),
		unless(advises, "--compare fix or advise", "db"),
		unless(advises || c.name == noComparison, "a run without --compare "+c.name, "extractor", "scope"))
}

func (c *comparison) run(paths []string, format string) error {
	if c.name == "fix" {
		return c.runFix(format)
	}
	gold := c.records(paths...)
	if len(gold) == 0 {
		return cmp.Or(c.err(), errors.New("the input holds no labelled threads"))
	}
	if c.name == "advise" {
		return c.runAdvise(gold, format)
	}
	variants, err := c.variants()
	if err != nil {
		return err
	}
	status := statusLine{cmd: c.cmd}
	for i := range variants {
		if c.score(&variants[i], gold, &status); c.fatal != nil || c.cmd.Context().Err() != nil {
			return c.err()
		}
	}
	if format == "json" {
		return cmp.Or(writeJSONLines(c.cmd.OutOrStdout(), variants), c.err())
	}
	return cmp.Or(writeVariants(c.cmd.OutOrStdout(), variants), c.err())
}

// A variant is one row of a comparison.
type variant struct {
	Name string `json:"variant"`
	eval.Report
	// Unanswered threads got no usable reply. They count as having no events,
	// so that every variant is scored on the same threads.
	Unanswered int `json:"unanswered"`

	extractor label.Extractor
}

func (c *comparison) variants() (variants []variant, err error) {
	add := func(name string, extractor label.Extractor) {
		variants = append(variants, variant{Name: name, extractor: extractor})
	}
	model, err := loadModel(c.choice.folder)
	if err != nil {
		return nil, err
	}
	scoped, err := c.choice.loadScoped(model)
	if err != nil {
		return nil, err
	}
	add("model", model)
	switch c.name {
	case "scope":
		add("scope by "+cmp.Or(scoped.Client.Model(), "the LLM"), scoped)
		for _, name := range c.against {
			if scoped.Client, err = c.choice.endpoint.client(name); err != nil {
				return nil, err
			}
			add("scope by "+name, scoped)
		}
	case "template":
		for _, scoped.Template = range prompted.Templates {
			add(string(scoped.Template), scoped)
		}
	case "k":
		for scoped.K = 1; scoped.K <= 10; scoped.K++ {
			add(fmt.Sprintf("K=%d", scoped.K), scoped)
		}
	case "extractor":
		mixed, err := c.choice.loadMixed(model)
		if err != nil {
			return nil, err
		}
		direct, err := c.choice.loadDirect() // last, so that its tally is the one shown
		if err != nil {
			return nil, err
		}
		add("llm", direct)
		add("mixed", mixed)
	}
	return variants, nil
}

func (c *comparison) score(v *variant, gold []label.Record, status *statusLine) {
	defer status.above(func() {})
	for t, err := range trials(c.cmd.Context(), v.extractor, flawless(gold)) {
		if llm.FailedAlone(err) {
			v.Unanswered++
			status.above(func() { warn(c.cmd, "%s: %v", v.Name, err) })
		} else if c.failed(err) {
			continue
		}
		t.addTo(&v.Report)
		status.show(fmt.Sprintf("%s: %d of %d threads", v.Name, v.Threads, len(gold)))
	}
}

// flawless yields some items as a stream that has no errors.
func flawless[T any](items []T) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for _, item := range items {
			if !yield(item, nil) {
				return
			}
		}
	}
}

func writeVariants(w io.Writer, variants []variant) error {
	width := 16
	for _, v := range variants {
		width = max(width, len(safe.Clip(v.Name, 60)))
	}
	var out strings.Builder
	fmt.Fprintf(&out, "%-*s  scope: P     R    F1  event F1  relation F1   AHD  TEDS  unanswered\n", width, counted(variants[0].Threads, "thread"))
	for _, v := range variants {
		scope := "-     -     -"
		if v.Scope != (eval.Count{}) {
			scope = fmt.Sprintf("%5.1f %5.1f %5.1f", v.Scope.Precision(), v.Scope.Recall(), v.Scope.F1())
		}
		fmt.Fprintf(&out, "%-*s  %20s %9.1f %12.1f %5.1f %5.1f %11d\n",
			width, safe.Clip(v.Name, 60), scope, v.Event.F1(), v.Relation.F1(), v.AHD.Percent(), v.TEDS.Percent(), v.Unanswered)
	}
	_, err := io.WriteString(w, out.String())
	return err
}
