package cli

import (
	"bufio"
	"cmp"
	"errors"
	"io"

	"github.com/spf13/cobra"

	"synat/internal/input"
	"synat/internal/llm"
	"synat/internal/prompted"
	"synat/internal/source"
)

// addScopeExamples adds the flag with which train writes a file for fine-tuning
// an LLM to its output, in place of a model.
func addScopeExamples(cmd *cobra.Command, path *string) {
	on := cmd.Flags().Bool("scope-examples", false, "train nothing: make the output a chat JSONL file that fine-tunes an LLM for --scope llm")
	prompt, train := scopePromptFlags(cmd), cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if !*on {
			if err := needs(cmd, "--scope-examples", "template", "sentences"); err != nil {
				return err
			}
			return train(cmd, args)
		}
		if err := checkScopePrompt(prompt); err != nil {
			return err
		}
		run := batch{cmd: cmd}
		err := (&output{*path}).write(cmd, args, func(w io.Writer) error { return run.writeScopeExamples(w, prompt, args) })
		return cmp.Or(err, run.err())
	}
}

func (b *batch) writeScopeExamples(w io.Writer, prompt *prompted.ScopePrompt, paths []string) error {
	out, written := bufio.NewWriter(w), 0
	for record, err := range source.Records(input.Open(paths, b.cmd.InOrStdin())) {
		if b.cmd.Context().Err() != nil {
			return b.err()
		}
		if b.failed(err) {
			continue
		}
		for _, messages := range prompt.Conversations(&record) {
			out.WriteString(llm.JSON(map[string]any{"messages": messages}) + "\n")
			written++
		}
	}
	if written == 0 {
		return cmp.Or(b.err(), errors.New("the input holds no labelled threads"))
	}
	warn(b.cmd, "wrote %s; use the tuned model with --scope llm --shots 0 --template %s --sentences %d", counted(written, "example"), prompt.Template, prompt.K)
	return out.Flush()
}
