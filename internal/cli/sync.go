package cli

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"synat/internal/fetch"
	"synat/internal/ingest"
	"synat/internal/kb"
)

func syncCommand() *cobra.Command {
	var list strings.Builder
	for _, p := range ingest.Publishers() {
		fmt.Fprintf(&list, "\n  %-10s  %s", p.Name, p.Address)
	}
	cmd := &cobra.Command{
		Use:   "sync [FEED...]",
		Short: "Download the feeds and catalogues that have changed",
		Long: `Download feeds and catalogues from their publishers into the knowledge base.
Only what has changed is fetched. A failed or shrunken download leaves the old
data whole. With no FEED, all but cve and osv are taken:
` + list.String() + `

osv needs an ecosystem, as in osv:Go. epss:DATE takes a past day's scores.

This product uses data from the NVD but is not endorsed or certified by the NVD.`,
		Example: "  synat sync\n  synat sync kev epss osv:PyPI\n  synat sync --mirror https://mirror.example.org/feeds",
	}
	mirror := cmd.Flags().String("mirror", "", "`address` of a folder with the publishers' files under their own names (default $SYNAT_MIRROR)")
	addresses := cmd.Flags().StringToString("url", nil, "another address for a feed, as `FEED=URL`")
	replace := cmd.Flags().Bool("replace", false, "download everything again, and take it even if older or smaller")
	var feeds []ingest.Feed
	cmd.PreRunE = func(_ *cobra.Command, args []string) (err error) {
		feeds, err = ingest.Feeds(args, cmp.Or(*mirror, os.Getenv("SYNAT_MIRROR")), *addresses)
		return asUsage(err)
	}
	return ingesting(cmd, func(base *kb.Base, _ []string, o ingest.Options) (ingest.Summary, error) {
		client := fetch.NewClient(fetch.Options{MaxWait: 5 * time.Minute, Waiting: func(reason string, wait time.Duration) {
			warn(cmd, "%s; trying again in %v", reason, wait)
		}})
		o.Replace = *replace
		return ingest.Sync(cmd.Context(), base, client, feeds, o)
	})
}
