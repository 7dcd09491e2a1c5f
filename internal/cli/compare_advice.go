package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"synat/internal/advise"
	"synat/internal/eval"
	"synat/internal/label"
	"synat/internal/llm"
	"synat/internal/patch"
	"synat/internal/pipeline"
)

// withAdviser runs a function with an adviser on the knowledge base.
func (c *comparison) withAdviser(use func(advise.Adviser) error) error {
	extractor, err := c.choice.load()
	if err != nil {
		return err
	}
	base, err := openBase(c.cmd.Context(), *c.db, false)
	if err != nil {
		return err
	}
	return errors.Join(use(advise.Adviser{Extractor: extractor, Knowledge: base}), base.Close())
}

// adviceScores count the threads whose CWE is that of the first similar tree, of
// any of the first three, and of the first weakness.
type adviceScores struct {
	FirstTree     eval.Share `json:"first_tree"`
	AnyTree       eval.Share `json:"top_three_trees"`
	FirstWeakness eval.Share `json:"first_weakness"`
}

func (s *adviceScores) add(cwe string, advice *advise.Advice) {
	count := func(share *eval.Share, right bool) {
		if share.Gold++; right {
			share.Right++
		}
	}
	at := slices.IndexFunc(advice.Similar, func(m advise.Match) bool { return m.CWE == cwe && cwe != "" })
	count(&s.FirstTree, at == 0)
	count(&s.AnyTree, at >= 0)
	count(&s.FirstWeakness, len(advice.Weaknesses) > 0 && advice.Weaknesses[0].ID == cwe)
}

func (c *comparison) runAdvise(gold []label.Record, format string) error {
	gold = slices.DeleteFunc(gold, func(r label.Record) bool { return len(r.AchievedBy) == 0 })
	var scores struct {
		Labelled adviceScores `json:"with_cwe"`
		// All counts a thread without a CWE as a miss.
		All adviceScores `json:"all"`
	}
	err := c.withAdviser(func(adviser advise.Adviser) error {
		next := 0
		for advice, err := range pipeline.Map(c.cmd.Context(), flawless(gold), func(ctx context.Context, r label.Record) (advise.Advice, error) {
			if r.Foreign() {
				return advise.Advice{}, nil
			}
			return adviser.Advise(ctx, advise.Report{Thread: r.Thread})
		}) {
			if c.failed(err) {
				return c.err()
			}
			if scores.All.add(gold[next].CWE, &advice); gold[next].CWE != "" {
				scores.Labelled.add(gold[next].CWE, &advice)
			}
			next++
		}
		return nil
	})
	if err != nil || scores.Labelled.AnyTree.Gold == 0 {
		return cmp.Or(err, errors.New("no thread has both a tree and a CWE"))
	}
	if format == "json" {
		return cmp.Or(writeJSONLines(c.cmd.OutOrStdout(), []any{scores}), c.err())
	}
	row := func(s adviceScores, which string) string {
		return fmt.Sprintf("%10.1f %16.1f %15.1f  of %s %s\n", s.FirstTree.Accuracy(), s.AnyTree.Accuracy(), s.FirstWeakness.Accuracy(), counted(s.AnyTree.Gold, "thread"), which)
	}
	_, err = io.WriteString(c.cmd.OutOrStdout(), "first tree  top three trees  first weakness  has the CWE\n"+
		row(scores.Labelled, "with a tree and a CWE")+row(scores.All, "with a tree"))
	return cmp.Or(err, c.err())
}

// A fixResult is how one exercise went with one kind of prompt.
type fixResult struct {
	Program string `json:"program"`
	Trees   bool   `json:"trees"`
	Patches int    `json:"patches"`
	// Applied counts the distinct patches that apply.
	Applied int `json:"applied"`
	// FixedAt is the number of the first patch that passes the test, or 0.
	FixedAt int `json:"fixed_at"`
}

func (c *comparison) runFix(format string) error {
	if err := checkPatches(*c.patches); err != nil {
		return err
	}
	client, err := c.choice.endpoint.client(c.choice.endpoint.config.Model)
	if err != nil {
		return err
	}
	var results []fixResult
	status := statusLine{cmd: c.cmd}
	err = c.withAdviser(func(adviser advise.Adviser) error {
		for _, exercise := range patch.Exercises() {
			status.show(exercise.Report.ID)
			both, err := c.tryExercise(client, adviser, exercise)
			if err != nil {
				return fmt.Errorf("program %s: %w", exercise.Report.ID, err)
			}
			results = append(results, both...)
		}
		return nil
	})
	status.above(func() {})
	switch {
	case pipeline.Fatal(err):
		c.failed(err)
		return c.err()
	case err != nil:
		return err
	case format == "json":
		return writeJSONLines(c.cmd.OutOrStdout(), results)
	}
	return writeFixRates(c.cmd.OutOrStdout(), results)
}

func (c *comparison) tryExercise(client *llm.Client, adviser advise.Adviser, exercise patch.Exercise) (results []fixResult, err error) {
	ctx := c.cmd.Context()
	advice, err := adviser.Advise(ctx, exercise.Report)
	if err != nil {
		return nil, err
	}
	err = exercise.Run(ctx, func(checker patch.Checker) error {
		task := exercise.Task
		for _, task.Advice = range []*advise.Advice{nil, &advice} {
			candidates, err := patch.Propose(ctx, client, task, *c.patches)
			if err == nil {
				err = checker.Try(ctx, candidates)
			}
			if err != nil {
				return err
			}
			result := fixResult{Program: task.Report.ID, Trees: task.Advice != nil, Patches: len(candidates), FixedAt: patch.FixAt(candidates)}
			result.Applied = len(slices.DeleteFunc(candidates, func(c patch.Candidate) bool { return c.Diff == "" }))
			results = append(results, result)
		}
		return nil
	})
	return results, err
}

// fixRanks returns the K at which to report: the paper's, up to the number of patches.
func fixRanks(patches int) []int {
	return append(slices.DeleteFunc([]int{1, 5, 10}, func(k int) bool { return k >= patches }), patches)
}

func writeFixRates(w io.Writer, results []fixResult) error {
	var out strings.Builder
	ranks, programs := fixRanks(results[0].Patches), len(results)/2
	fmt.Fprintf(&out, "%-13s %8s", counted(programs, "program"), "applied")
	for _, k := range ranks {
		fmt.Fprintf(&out, " %7s", fmt.Sprint("Fix@", k))
	}
	for _, name := range []string{"without trees", "with trees"} {
		applied, fixed := 0, make([]int, len(ranks))
		for _, r := range results {
			if r.Trees != (name == "with trees") {
				continue
			}
			applied += r.Applied
			for i, k := range ranks {
				if r.FixedAt > 0 && r.FixedAt <= k {
					fixed[i]++
				}
			}
		}
		fmt.Fprintf(&out, "\n%-13s %8s", name, fmt.Sprintf("%d/%d", applied, programs*results[0].Patches))
		for _, n := range fixed {
			fmt.Fprintf(&out, " %7s", fmt.Sprintf("%d/%d", n, programs))
		}
	}
	_, err := fmt.Fprintln(w, out.String())
	return err
}
