package cli

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"synat/internal/forum"
	"synat/internal/source"
	"synat/internal/stackexchange"
	"synat/internal/thread"
)

const sourcesHelp = `An INPUT is a file, a folder, an archive, - for standard input, or a live source:

  a Stack Exchange dump     Posts.xml, or the .7z as downloaded
  saved from Stack Exchange API replies, or a Data Explorer CSV
  saved from GitHub         issues and comments from the API or gh; GH Archive hours
  stackexchange:SITE        the live API; STACKEXCHANGE_KEY raises its quota
  github:OWNER/REPO         the live API; GITHUB_TOKEN raises its quota
  threads of your own       JSON Lines, text, Markdown or saved pages

Of a whole Stack Exchange site, only questions with a security tag, no negative
score and an accepted answer are read, unless the site is itself about security.
--all turns these defaults off. STACKEXCHANGE_API_URL and GITHUB_API_URL name
other servers.`

// sourceFlags choose among the threads of extract's and mine's inputs.
type sourceFlags struct {
	cmd          *cobra.Command
	filter       forum.Filter
	site         string
	since, until string
	minScore     int
	accepted     bool
}

func addSourceFlags(cmd *cobra.Command) *sourceFlags {
	s, flags := &sourceFlags{cmd: cmd}, cmd.Flags()
	flags.StringSliceVar(&s.filter.Tags, "tag", nil, "read only threads with any of these `tags`, or GitHub labels")
	flags.StringVar(&s.since, "since", "", "read only threads begun from this `date` on: YYYY, YYYY-MM or YYYY-MM-DD")
	flags.StringVar(&s.until, "until", "", "read only threads begun up to the end of this `date`")
	flags.IntVar(&s.minScore, "min-score", 0, "read only questions with at least this `score`")
	flags.BoolVar(&s.accepted, "accepted", false, "read only questions with an accepted answer; --accepted=false lifts that default")
	flags.BoolVar(&s.filter.All, "all", false, "read all of a Stack Exchange site, without the default filters")
	flags.StringVar(&s.site, "site", "", "Stack Exchange `site` of files whose path names none, for the threads' addresses")
	return s
}

// newRun checks the flags and the inputs' names. Notes go to note.
func (s *sourceFlags) newRun(inputs []string, note func(string)) (*forum.Run, error) {
	run := &forum.Run{
		Filter: s.filter, Site: s.site, Note: note,
		StackExchange: forum.Service{URL: os.Getenv("STACKEXCHANGE_API_URL"), Token: strings.TrimSpace(os.Getenv("STACKEXCHANGE_KEY"))},
		GitHub:        forum.Service{URL: os.Getenv("GITHUB_API_URL"), Token: strings.TrimSpace(os.Getenv("GITHUB_TOKEN"))},
	}
	if s.cmd.Flags().Changed("min-score") {
		run.Filter.MinScore = &s.minScore
	}
	if s.cmd.Flags().Changed("accepted") {
		run.Filter.Accepted = &s.accepted
	}
	for i, tag := range run.Filter.Tags {
		run.Filter.Tags[i] = strings.TrimSpace(tag)
	}
	var err error
	run.Filter.Since, run.Filter.Until, err = thread.Period(s.since, s.until)
	if s.site != "" {
		err = cmp.Or(err, stackexchange.CheckSite(s.site))
	}
	for _, input := range inputs {
		err = cmp.Or(err, source.Check(input))
	}
	return run, asUsage(err)
}

// leftOut says what the filters kept from being read, or is empty.
func leftOut(run *forum.Run) string {
	total, reasons := run.Dropped()
	if total == 0 {
		return ""
	}
	text := fmt.Sprintf("The filters left out %s: %s.", counted(total, "thread"), reasons)
	if run.Defaulted.Load() {
		text += " --all turns off those that are on by default."
	}
	return text
}
