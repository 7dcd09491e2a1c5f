package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"synat/internal/advise"
	"synat/internal/input"
	"synat/internal/kb"
	"synat/internal/patch"
	"synat/internal/pipeline"
	"synat/internal/source"
	"synat/internal/thread"
	"synat/internal/vuln"
)

// An advising is one run of the advise command.
type advising struct {
	batch
	adviser advise.Adviser
	format  string
	db      *string
	choice  *extractorChoice
	patches *patching
	// base is nil if there is none.
	base *kb.Base
}

func adviseCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "advise INPUT...",
		Short: "Find similar attacks and their mitigations for a report or CVE",
		Long: `Show a flaw's attack tree, the most similar trees in the knowledge base, and their
mitigations with CWE's and CAPEC's, ranked. That needs no LLM.

An INPUT is a report's file, - for standard input, a CVE id, or a description.

With --code, an LLM is sent the report, the advice and those files, and asked for
patches. Your files are never changed. Nothing is run without --check, which runs
the patched code in a temporary copy of --root, with your rights.`,
		Example: `  synat advise CVE-2021-44228
  synat advise "An attacker can read any file by putting ../ in the name"
  synat advise issue.md --llm http://localhost:8080/v1 --code app.py --check "pytest -q" --diffs fixes`,
	}
	a := &advising{batch: batch{cmd: cmd}, db: baseFlag(cmd), choice: extractorFlags(cmd), patches: patchingFlags(cmd)}
	jsonFlag(cmd, &a.format)
	cmd.Flags().IntVar(&a.adviser.Trees, "trees", advise.DefaultTrees, "show `n` similar trees")
	cmd.Flags().IntVar(&a.adviser.Mitigations, "mitigations", advise.DefaultMitigations, "list `n` mitigations")
	cmd.RunE = a.run
	return cmd
}

func (a *advising) run(cmd *cobra.Command, args []string) (err error) {
	if min(a.adviser.Trees, a.adviser.Mitigations) < 1 || max(a.adviser.Trees, a.adviser.Mitigations) > 100 {
		return usageErrorf("--trees and --mitigations must be from 1 to 100")
	}
	if args, err = inputsOf(cmd, args); err != nil {
		return usageErrorf("name a report, a CVE id or a description")
	}
	if slices.Contains(args, "") {
		return usageErrorf("an input is empty: name a report, a CVE id or a description")
	}
	if err := a.patches.prepare(a.choice.endpoint); err != nil {
		return err
	}
	if a.adviser.Extractor, err = a.choice.load(); err != nil {
		return err
	}
	defer a.choice.sumUp()
	switch a.base, err = openBase(cmd.Context(), *a.db, false); {
	case errors.Is(err, errNoBase) && *a.db == "":
		warn(cmd, "%v", err)
	case err != nil:
		return err
	default:
		defer a.base.Close()
		a.adviser.Knowledge = a.base
	}
	reports := a.reports(args)
	if a.patches.wanted() {
		return a.fix(reports)
	}
	return a.adviseAll(reports)
}

func (a *advising) adviseAll(reports iter.Seq2[advise.Report, error]) error {
	written := 0
	for advice, err := range pipeline.MapOn(a.cmd.Context(), pipeline.Workers(a.adviser.Extractor), reports, a.adviser.Advise) {
		if a.failed(err) {
			continue
		}
		if err := a.write(adviceReport{Advice: advice}, written > 0); err != nil {
			return err
		}
		written++
	}
	if written == 0 {
		return cmp.Or(a.err(), errors.New("the input holds no report"))
	}
	return a.err()
}

func (a *advising) fix(reports iter.Seq2[advise.Report, error]) error {
	var tasks []patch.Task
	for report, err := range reports {
		if err != nil {
			return err
		}
		if tasks = append(tasks, patch.Task{Report: report}); len(tasks) > 1 {
			break
		}
	}
	if len(tasks) != 1 {
		return usageErrorf("--code takes one report")
	}
	advice, err := a.adviser.Advise(a.cmd.Context(), tasks[0].Report)
	if err != nil {
		return err
	}
	// The advice is worth having even if the patches fail.
	report := adviceReport{Advice: advice}
	tasks[0].Advice = &advice
	err = a.patches.run(tasks[0], &report)
	return cmp.Or(a.write(report, false), err)
}

// reports yields what the arguments name: files and ids, or else one description.
func (a *advising) reports(args []string) iter.Seq2[advise.Report, error] {
	return func(yield func(advise.Report, error) bool) {
		if !slices.ContainsFunc(args, isFile) && slices.ContainsFunc(args, isProse) {
			t := thread.Thread{ID: "description", Question: strings.Join(args, " ")}
			yield(advise.Report{Thread: t}, nil)
			return
		}
		for _, arg := range args {
			if !isFile(arg) && isFlawID(arg) {
				if !yield(a.lookUp(a.cmd.Context(), arg)) {
					return
				}
				continue
			}
			for t, err := range source.Threads(input.Open([]string{arg}, a.cmd.InOrStdin())) {
				if !yield(advise.Report{Thread: t}, err) {
					return
				}
			}
		}
	}
}

func isFile(arg string) bool {
	_, err := os.Stat(arg)
	return err == nil || arg == "-"
}

func isFlawID(arg string) bool {
	return vuln.IsCVE(vuln.NormalizeID(arg)) || regexp.MustCompile(`^(?i:CVE|GHSA|GO|PYSEC|RUSTSEC|OSV)-[\w-]+$`).MatchString(arg)
}

// isProse tells words from a mistyped file name, which must not be advised on.
func isProse(arg string) bool {
	path := regexp.MustCompile(`^\S*(/\S*|\\\S*|\.\w+)$|^(\S+ ){0,3}\S+\.(?i:md|txt|jsonl?|html?|gz)$`)
	return strings.TrimSpace(arg) != "" && !isFlawID(arg) && !path.MatchString(arg)
}

func (a *advising) lookUp(ctx context.Context, id string) (advise.Report, error) {
	v, err := vuln.Vulnerability{}, kb.ErrNotFound
	if a.base != nil {
		v, err = a.base.Vulnerability(ctx, id)
	}
	if errors.Is(err, kb.ErrNotFound) {
		err = fmt.Errorf("%s is %w: add it with 'synat sync' or 'synat import', or give its description", vuln.NormalizeID(id), kb.ErrNotFound)
	}
	if err != nil {
		return advise.Report{}, err
	}
	return advise.ReportOf(&v)
}
