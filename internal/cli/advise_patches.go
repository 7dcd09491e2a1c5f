package cli

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"synat/internal/llm"
	"synat/internal/patch"
	"synat/internal/pipeline"
)

// patching holds the flags with which advise asks for patches.
type patching struct {
	cmd     *cobra.Command
	code    []string
	count   *int
	folder  string
	checker patch.Checker

	files  []patch.File
	client *llm.Client
}

func patchingFlags(cmd *cobra.Command) *patching {
	p, flags := &patching{cmd: cmd, count: patchesFlag(cmd)}, cmd.Flags()
	flags.StringArrayVar(&p.code, "code", nil, "ask the LLM for patches to this `file`; may be repeated")
	flags.StringVar(&p.folder, "diffs", "", "save each patch that applies as a file in this `folder`")
	flags.StringVar(&p.checker.Root, "root", ".", "the project's `folder`: diffs start from it, and --check copies it")
	flags.StringVar(&p.checker.Command, "check", "", "try each patch with this shell `command`, which must fail until the flaw is fixed")
	flags.DurationVar(&p.checker.Timeout, "check-timeout", patch.DefaultTimeout, "longest run of the check")
	return p
}

func patchesFlag(cmd *cobra.Command) *int {
	return cmd.Flags().Int("patches", 5, "ask the LLM for `K` patches")
}

func checkPatches(k int) error {
	if k < 1 || k > 100 {
		return usageErrorf("--patches must be from 1 to 100")
	}
	return nil
}

func (p *patching) wanted() bool { return len(p.code) > 0 }

// prepare checks the flags and reads the code, before anything is paid for.
func (p *patching) prepare(e *endpoint) (err error) {
	if !p.wanted() {
		return needs(p.cmd, "--code", "patches", "diffs", "root", "check", "check-timeout")
	}
	if p.checker.Timeout <= 0 {
		return usageErrorf("--check-timeout must be above 0")
	}
	if err := checkPatches(*p.count); err != nil {
		return err
	}
	if p.files, err = patch.ReadFiles(p.checker.Root, p.code); err != nil {
		return err
	}
	p.client, err = e.client(e.config.Model)
	return err
}

// run adds the patches to a report, as far as it gets.
func (p *patching) run(task patch.Task, report *adviceReport) error {
	ctx, checks := p.cmd.Context(), p.checker.Command != ""
	if checks {
		if err := p.checker.Confirm(ctx); err != nil {
			return err
		}
	}
	task.Files = p.files
	candidates, err := patch.Propose(ctx, p.client, task, *p.count)
	if pipeline.Fatal(err) || llm.FailedAlone(err) {
		err = fmt.Errorf("%w\nRun the same command again to resume: cached replies are not asked for again", err)
	}
	if checks {
		err = errors.Join(err, p.checker.Try(ctx, candidates))
	}
	// With a sample or a check missing, Fix@K is unknown.
	if checks && err == nil {
		report.FixAt = map[int]int{}
		for _, k := range fixRanks(len(candidates)) {
			report.FixAt[k] = min(patch.FixAt(candidates[:k]), 1)
		}
	}
	for _, c := range candidates {
		path, failed := p.save(c)
		report.Patches, err = append(report.Patches, patchReport{c, path}), errors.Join(err, failed)
	}
	return err
}

// save names a diff by its content, so that it never replaces another.
func (p *patching) save(c patch.Candidate) (string, error) {
	if p.folder == "" || c.Diff == "" {
		return "", nil
	}
	sum := sha256.Sum256([]byte(c.Diff))
	out := output{filepath.Join(p.folder, fmt.Sprintf("%d-%x.diff", c.Number, sum[:4]))}
	if _, err := os.Lstat(out.path); !errors.Is(err, fs.ErrNotExist) {
		return out.path, err
	}
	if err := os.MkdirAll(p.folder, 0o750); err != nil {
		return "", err
	}
	return out.path, out.write(p.cmd, nil, func(w io.Writer) error {
		_, err := io.WriteString(w, c.Diff)
		return err
	})
}
