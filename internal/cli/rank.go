package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/spf13/cobra"

	"synat/internal/input"
	"synat/internal/kb"
	"synat/internal/rank"
	"synat/internal/rank/cluster"
	"synat/internal/rank/report"
	"synat/internal/rank/textrank"
	"synat/internal/vuln"
)

// rankFlags are the flags of rank that are not yet part of its query.
type rankFlags struct {
	kb.RankQuery
	asOf, format string
	evidence     []string
	report       bool
	model        string
	output       *output
}

func rankCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "rank [ID...]",
		Short: "Order vulnerabilities by how likely they are to be exploited",
		Long: `Rank the vulnerabilities of the knowledge base, or those named; - reads ids from
standard input. The methods:

  forecast  the chance of being in CISA's KEV a year from now, learned from your data
  textrank  how much the description resembles the others that are ranked
  cluster   the share of similar CVSS vectors that have an exploit
  cvss      the base score
  epss      FIRST's chance of exploitation in 30 days

textrank and cluster do not predict exploitation: 'synat backtest' compares them all.`,
		Example: `  synat rank --skip-kev
  synat rank CVE-2024-3400 CVE-2023-4863
  synat rank --as-of 2025-01-05 --top 0 --format csv
  synat rank --method textrank --year 2014
  synat rank --method cluster --report --format html -o clusters.html`,
	}
	f := rankFlags{output: outputFlag(cmd)}
	flags := cmd.Flags()
	choiceFlag(cmd, &f.Method, "method", "how to score", rank.Methods()...)
	chosenFormat := formatFlag(cmd, f.output, "text", "csv", "json", "html")
	flags.StringVar(&f.asOf, "as-of", "", "use only what is dated by this `day`, as YYYY-MM-DD")
	flags.IntVar(&f.Year, "year", 0, "only CVEs whose id has this `year`")
	flags.StringVar(&f.Product, "product", "", "only this vendor, product or both, by `name`")
	flags.BoolVar(&f.Unlisted, "skip-kev", false, "leave out what is in KEV already")
	flags.IntVar(&f.Limit, "top", 20, "show the first `n`; 0 is all, the default with ids")
	evidenceFlag(cmd, &f.evidence)
	choiceFlag(cmd, &f.TextRank.Similarity, "similarity", "for textrank", textrank.Jaccard, textrank.TFIDF, textrank.Embedding)
	flags.StringVar(&f.model, "model", "", "for embedding similarity: use the model in this `folder`")
	flags.BoolVar(&f.TextRank.Exact, "exact", false, "for textrank: compare every pair however many there are")
	flags.BoolVar(&f.Threads, "threads", false, "for textrank: add the text of mined threads that name a CVE")
	flags.IntVar(&f.K, "clusters", 0, "for cluster: their `number` (default the best)")
	flags.IntVar(&f.CVSSVersion, "cvss-version", 0, "for cluster: only this major `version` (default 2, 3 and 4)")
	flags.BoolVar(&f.report, "report", false, "for cluster: analyse the clusters in place of ranking")
	cmd.PreRunE = func(cmd *cobra.Command, args []string) error {
		f.format = chosenFormat()
		return f.check(cmd, args)
	}
	return withBase(cmd, func(cmd *cobra.Command, base *kb.Base, args []string) (err error) {
		if f.report {
			return f.clusterReport(cmd, base)
		}
		if f.IDs, err = readIDs(args, cmd.InOrStdin()); err != nil {
			return err
		}
		if f.TextRank.Similarity == textrank.Embedding {
			model, err := loadModel(f.model)
			if err != nil {
				return err
			}
			f.TextRank.Embed = model.Embed
		}
		return f.rank(cmd, base)
	})
}

func (f *rankFlags) check(cmd *cobra.Command, args []string) (err error) {
	given := cmd.Flags().Changed
	for method, names := range map[rank.Method][]string{
		rank.TextRank: {"similarity", "model", "exact", "threads"}, rank.Cluster: {"clusters", "cvss-version", "report"},
	} {
		if i := slices.IndexFunc(names, given); i >= 0 && f.Method != method {
			return usageErrorf("--%s needs --method %s", names[i], method)
		}
	}
	f.report = f.report || f.format == "html" && f.Method == rank.Cluster
	switch {
	case f.Limit < 0:
		return usageErrorf("--top must be 0 or more")
	case given("year") && (f.Year < 1999 || f.Year > 9999):
		return usageErrorf("--year must be that of a CVE id, such as 2024")
	case given("product") && strings.TrimSpace(f.Product) == "":
		return usageErrorf("--product needs a name")
	case f.K < 0 || f.K > cluster.MaxK:
		return usageErrorf("--clusters must be from 1 to %d", cluster.MaxK)
	case given("cvss-version") && vuln.BaseMetrics(f.CVSSVersion) == nil:
		return usageErrorf("--cvss-version must be 2, 3 or 4")
	case f.format == "html" && !f.report:
		return usageErrorf("--format html is for --method cluster --report")
	case f.report && f.format == "csv":
		return usageErrorf("a report is written as text, json or html")
	case f.report && (len(args) > 0 || slices.ContainsFunc([]string{"year", "product", "skip-kev", "top"}, given)):
		return usageErrorf("a report covers all vulnerabilities: limit it with --as-of or --cvss-version")
	}
	if len(args) > 0 && !given("top") {
		f.Limit = 0
	}
	if given("as-of") {
		if f.AsOf, err = parseAsOf(f.asOf); err != nil {
			return err
		}
	}
	f.Evidence, err = parseKinds(f.evidence)
	return err
}

func parseAsOf(text string) (time.Time, error) {
	day, err := rank.ParseAsOf(text)
	if err != nil {
		return day, usageErrorf("--as-of %w", err)
	}
	return day, nil
}

func evidenceFlag(cmd *cobra.Command, names *[]string) {
	cmd.Flags().StringSliceVar(names, "evidence", nil, fmt.Sprintf("score from only these `kinds`, among %v", vuln.Kinds()))
}

func parseKinds(names []string) (kinds []vuln.Kind, err error) {
	for _, name := range names {
		kind := vuln.Kind(strings.ToLower(strings.TrimSpace(name)))
		if !slices.Contains(vuln.Kinds(), kind) {
			return nil, usageErrorf("unknown kind of evidence %q: the kinds are %v", name, vuln.Kinds())
		}
		kinds = append(kinds, kind)
	}
	return kinds, nil
}

// readIDs returns the ids that are named, or nil without arguments.
func readIDs(args []string, stdin io.Reader) (ids []string, err error) {
	for _, arg := range args {
		if arg == "-" {
			if arg, err = readList(stdin); err != nil {
				return nil, err
			}
		}
		for id := range strings.FieldsFuncSeq(arg, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`,;"`, r) }) {
			ids = append(ids, vuln.NormalizeID(id))
		}
	}
	if len(args) > 0 && len(ids) == 0 {
		return nil, errors.New("the list of ids is empty")
	}
	return ids, nil
}

// maxList holds every CVE id ten times over.
const maxList = 64 << 20

func readList(stdin io.Reader) (string, error) {
	var list strings.Builder
	for f, err := range input.ReadAtMost(input.StdinName, stdin, maxList) {
		if err == nil {
			_, err = f.WriteTo(&list)
		}
		if err != nil {
			return "", err
		}
		list.WriteByte('\n')
	}
	return list.String(), nil
}

func (f *rankFlags) rank(cmd *cobra.Command, base *kb.Base) error {
	ctx, stderr := cmd.Context(), cmd.ErrOrStderr()
	var facts kb.RankFacts
	err := f.output.write(cmd, []string{base.Path()}, func(w io.Writer) (err error) {
		write, flush := rankingWriter(w, f.Method, f.format)
		if facts, err = base.EachRanked(ctx, f.RankQuery, write); err != nil {
			return err
		}
		return flush()
	})
	if err != nil {
		return err
	}
	if facts.Total > 0 && facts.Caveat != "" {
		warn(cmd, "warning: %s", facts.Caveat)
	}
	if facts.Total > 0 && f.format == "text" {
		fmt.Fprintf(stderr, "%d of %d by %s, as of %s\n", min(cmp.Or(f.Limit, facts.Total), facts.Total), facts.Total, f.Method, facts.Day)
	}
	unranked, err := base.Unrankable(ctx, f.IDs, f.AsOf)
	for _, cause := range unranked {
		warn(cmd, "%v", cause)
	}
	switch {
	case err != nil:
		return err
	case len(unranked) > 0:
		return fmt.Errorf("%s could not be ranked", counted(len(unranked), "id"))
	case facts.Total == 0:
		return errors.New("no vulnerability in the knowledge base matches; 'synat sync' and 'synat import' add them")
	}
	return nil
}

func (f *rankFlags) clusterReport(cmd *cobra.Command, base *kb.Base) error {
	studies, err := base.Clusters(cmd.Context(), f.RankQuery)
	if err != nil {
		return err
	}
	return f.output.write(cmd, []string{base.Path()}, func(w io.Writer) error {
		return writeAnalysis(w, f.format, report.Clusters(studies), studies...)
	})
}
