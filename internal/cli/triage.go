package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"synat/internal/input"
	"synat/internal/triage"
	"synat/internal/triage/report"
	"synat/internal/triage/scan"
)

// A triaging is one run of the triage command.
type triaging struct {
	batch
	triage.Options
	out    *output
	choice *extractorChoice

	ignore, failOn []string
	top            int
	format         report.Format
	thresholds     []triage.Threshold
	unread         []string
	// inputs are the files that the output must not replace.
	inputs []string
}

func triageCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "triage REPORT...",
		Short: "Turn scanner reports into an ordered list of fixes",
		Long: `Turn scanner reports into one list with a row for each upgrade. Known exploited
flaws come first, then the rest by the forecast. With nothing imported, the
reports' own facts give the order.

It reads Trivy, Grype, osv-scanner and govulncheck JSON, SARIF, CycloneDX, CSV
with a CVE column (Nessus, OpenVAS, Qualys, a spreadsheet) and lists of ids. A
report that is cut off or unknown gives exit status 1, never a clean result.

An ignore file has one rule a line, and all but the id is optional:

  CVE-2021-44228 package:log4j-core version:2.14.1 until:2027-03-31 # the reason`,
		Example: `  trivy image --format json alpine:3.12 | synat triage -
  synat triage grype.json nessus.csv -o fixes.html
  synat triage reports/ --ignore ignore.txt --fail-on kev,critical`,
	}
	t := &triaging{batch: batch{cmd: cmd}, out: outputFlag(cmd), choice: extractorFlags(cmd)}
	flags := cmd.Flags()
	var names []string
	for _, format := range report.Formats() {
		names = append(names, format.Name)
	}
	chosenFormat, db := formatFlag(cmd, t.out, names...), baseFlag(cmd)
	flags.StringArrayVar(&t.ignore, "ignore", nil, "set aside the findings that the rules in this `file` name")
	flags.StringSliceVar(&t.failOn, "fail-on", nil, "exit with status 3 if a finding meets one of these `thresholds`: "+triage.Thresholds)
	flags.StringVar((*string)(&t.Exposure), "exposure", "", "whether the assets are `public` or internal, for BOD 26-04 deadlines")
	flags.IntVar(&t.top, "top", 0, "show only the first `n` fixes (0 is all)")
	flags.IntVar(&t.Trees, "trees", 50, "give the first `n` fixes their attack trees")
	cmd.PreRunE = func(*cobra.Command, []string) error {
		t.format = report.Formats()[slices.Index(names, chosenFormat())]
		return t.check()
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		defer spareMemory(60)()
		// Triage needs no knowledge base, and starts none.
		base, err := openBase(cmd.Context(), *db, false)
		switch {
		case errors.Is(err, errNoBase):
			if *db != "" {
				warn(cmd, "warning: %v", err)
			}
			return t.run(args)
		case err != nil:
			return err
		}
		t.Knowledge, t.inputs = base, []string{base.Path()}
		return errors.Join(t.run(args), base.Close())
	}
	return cmd
}

func (t *triaging) check() error {
	switch t.Exposure = triage.Exposure(strings.ToLower(string(t.Exposure))); {
	case t.Exposure != "" && t.Exposure != triage.Public && t.Exposure != triage.Internal:
		return usageErrorf("unknown exposure %q: use public or internal", t.Exposure)
	case t.top < 0 || t.Trees < 0:
		return usageErrorf("--top and --trees can't be negative")
	}
	for _, text := range t.failOn {
		threshold, err := triage.ParseThreshold(text)
		if err != nil {
			return usageErrorf("%w", err)
		}
		t.thresholds = append(t.thresholds, threshold)
	}
	return nil
}

func (t *triaging) run(args []string) error {
	args, err := inputsOf(t.cmd, args)
	if err != nil {
		return err
	}
	if err := t.readRules(); err != nil {
		return err
	}
	reports := t.readReports(input.Open(args, t.cmd.InOrStdin()))
	if len(reports) == 0 {
		return cmp.Or(t.err(), errors.New("found no report to read"))
	}
	if t.Today = time.Now(); t.Trees > 0 {
		if t.Extractor, err = t.choice.load(); err != nil {
			return err
		}
		defer t.choice.sumUp()
	}
	plan, err := triage.Triage(t.cmd.Context(), reports, t.Options)
	if err != nil {
		return err
	}
	if plan.Unread = t.unread; 0 < t.Trees && t.Trees < min(len(plan.Fixes), cmp.Or(t.top, len(plan.Fixes))) {
		plan.Notes = append(plan.Notes, fmt.Sprintf("The first %d fixes have attack trees. For all, use --trees %d.", t.Trees, len(plan.Fixes)))
	}
	if err := t.out.write(t.cmd, slices.Concat(args, t.ignore, t.inputs), func(w io.Writer) error { return t.format.Write(w, plan, t.top) }); err != nil {
		return err
	}
	if t.format.RowsOnly || t.out.path != "" {
		for _, line := range append([]string{report.Summary(plan, t.top)}, plan.Notes...) {
			warn(t.cmd, "%s", line)
		}
	}
	return cmp.Or(t.err(), t.gate(plan))
}

func (t *triaging) readRules() error {
	for f, err := range input.Open(t.ignore, t.cmd.InOrStdin()) {
		if err != nil {
			return err
		}
		rules, err := triage.ReadRules(f)
		if err != nil {
			return err
		}
		t.Rules = append(t.Rules, rules...)
	}
	return nil
}

func (t *triaging) readReports(files iter.Seq2[*input.File, error]) []*scan.Report {
	fail := func(err error) {
		t.failed(err)
		t.unread = append(t.unread, err.Error())
	}
	return scan.ReadAll(t.cmd.Context(), files, fail, func(err error) { warn(t.cmd, "%v", err) })
}

func (t *triaging) gate(plan *triage.Plan) (failure error) {
	for _, threshold := range t.thresholds {
		met, unchecked, err := plan.Met(threshold)
		switch {
		case met > 0:
			return statusError{fmt.Errorf("--fail-on %s is met by %s", threshold, counted(met, "finding")), statusThreshold}
		case err != nil:
			failure = cmp.Or(failure, err)
		case unchecked > 0:
			warn(t.cmd, "warning: --fail-on %s has no data to check %s", threshold, counted(unchecked, "finding"))
		}
	}
	return failure
}
