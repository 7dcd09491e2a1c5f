package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/user"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"synat/internal/input"
	"synat/internal/kb"
	"synat/internal/review"
	"synat/internal/tree"
	"synat/internal/treeio"
)

func reviewCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "review",
		Short: "List the trees that await review; accept, reject, edit, merge or split them",
		Long: `List the trees that await review, the most readable first. The subcommands
record each step with its reviewer, and any step can be undone.`,
		Example: "  synat review --cwe 79\n  synat review accept 3f9a1c07b2de\n  synat review undo",
		Args:    cobra.NoArgs,
	}
	query := queryFlags(cmd)
	query.Waiting = true
	cmd.AddCommand(
		decideCommand("accept ID...", "Accept trees, or the duplicates that have joined them", (*kb.Base).Accept),
		decideCommand("reject ID...", "Reject trees; of an accepted tree, only the duplicates that await review", (*kb.Base).Reject),
		decideCommand("split ID...", "Take parts out of the trees that they were merged into", (*kb.Base).Split),
		editCommand(), mergeCommand(), undoCommand(), historyCommand(),
	)
	return listing(cmd, query, "no tree awaits review")
}

// A reviewFunc takes one step of review.
type reviewFunc func(*kb.Base, context.Context, kb.Request) (kb.Review, error)

// reviewing makes a command take a step on each tree that its arguments name,
// and print what it did. A tree that fails doesn't stop the others.
func reviewing(cmd *cobra.Command, trees func(args []string) []string, step reviewFunc) *cobra.Command {
	var request kb.Request
	var format string
	cmd.Flags().StringVar(&request.Revision, "revision", "", "fail unless the tree is still at this `revision`, from 'synat show'")
	cmd.Flags().StringVar(&request.Reviewer, "reviewer", "", "`name` for the history (default $SYNAT_REVIEWER, else your login name)")
	cmd.Flags().StringVar(&request.Note, "note", "", "`reason` for the history")
	jsonFlag(cmd, &format)
	return withBase(cmd, func(cmd *cobra.Command, base *kb.Base, args []string) error {
		ids := trees(args)
		if len(ids) > 1 && request.Revision != "" {
			return usageErrorf("--revision goes with one tree")
		}
		request.Reviewer = cmp.Or(request.Reviewer, os.Getenv("SYNAT_REVIEWER"), loginName())
		failures := 0
		for _, request.Tree = range ids {
			done, err := step(base, cmd.Context(), request)
			switch {
			case err != nil && len(ids) == 1:
				return err
			case err != nil:
				warn(cmd, "%v", err)
				failures++
			case done.ID == 0:
				warn(cmd, "%s %s: nothing to change", done.Action, done.Tree)
			default:
				if err := printReviews(cmd, format, done); err != nil {
					return err
				}
			}
		}
		if failures > 0 {
			return fmt.Errorf("%d of %d trees were not reviewed", failures, len(ids))
		}
		return nil
	})
}

func loginName() string {
	if current, err := user.Current(); err == nil {
		return current.Username
	}
	return ""
}

func everyTree(args []string) []string { return args }
func firstTree(args []string) []string { return append(args, "")[:1] }

func decideCommand(use, short string, step reviewFunc) *cobra.Command {
	return reviewing(&cobra.Command{Use: use, Short: short, Args: cobra.MinimumNArgs(1)}, everyTree, step)
}

func undoCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "undo [ID]", Short: "Take back the last step on a tree, or your own last step", Args: cobra.MaximumNArgs(1)}
	return reviewing(cmd, firstTree, (*kb.Base).Undo)
}

func mergeCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "merge ID OTHER...", Short: "Merge other trees into one, which keeps its id and goal", Args: cobra.MinimumNArgs(2)}
	return reviewing(cmd, firstTree, func(base *kb.Base, ctx context.Context, r kb.Request) (kb.Review, error) {
		return base.Merge(ctx, r, cmd.Flags().Args()[1:]...)
	})
}

func editCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "edit ID",
		Short: "Change a tree's labels, gates, nodes or class",
		Long: `Change a tree. The changes are made in order, all or none. NODE is an id from
'synat show'.

Write a label as "trigger | target | instrument", in the thread's own words, to
correct the event that training will learn. A new node whose words are in the
thread gets them as its evidence.`,
		Example: `  synat review edit 3f9a --label 'n2=Sniff Wi-Fi traffic' --gate n1=and
  synat review edit 3f9a --add 'n1=guess | session id' --mitigate 'n2=Use HTTPS'
  synat show 3f9a -o tree.json; $EDITOR tree.json; synat review edit 3f9a --file tree.json`,
		Args: cobra.ExactArgs(1),
	}
	var changes []review.Change
	for op, usage := range map[review.Op]string{
		review.Relabel:   "`NODE=LABEL` rewords a node",
		review.Add:       "`NODE=LABEL` adds a method under a node",
		review.Mitigate:  "`NODE=LABEL` adds a mitigation to a node",
		review.SetGate:   "`NODE=GATE` makes a node's gate and, or or",
		review.Move:      "`NODE=PARENT` moves a node under another",
		review.Remove:    "remove this `NODE` and all below it",
		review.SetCWE:    "set the weakness `id`",
		review.SetStride: "set the STRIDE `class`",
	} {
		cmd.Flags().Func(string(op), usage, func(value string) error {
			change := review.Change{Op: op, Value: value}
			if strings.Contains(usage, "NODE") {
				change.Node, change.Value, _ = strings.Cut(strings.TrimPrefix(value, "#"), "=")
			}
			changes = append(changes, change)
			return nil
		})
	}
	file := cmd.Flags().String("file", "", "take the whole tree from this JSON or ADTool `file`")
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if (len(changes) > 0) == (*file != "") {
			return usageErrorf("give either changes, such as --label, or --file")
		}
		return nil
	}
	return reviewing(cmd, firstTree, func(base *kb.Base, ctx context.Context, r kb.Request) (kb.Review, error) {
		if *file == "" {
			return base.Edit(ctx, r, changes...)
		}
		whole, err := readOneTree(cmd, *file)
		if err != nil {
			return kb.Review{}, err
		}
		r.Revision = cmp.Or(r.Revision, whole.Facts.Revision)
		return base.Rewrite(ctx, r, whole)
	})
}

func readOneTree(cmd *cobra.Command, path string) (tree.Tree, error) {
	var trees []tree.Tree
	for file, err := range input.Open([]string{path}, cmd.InOrStdin()) {
		if err != nil {
			return tree.Tree{}, err
		}
		for t, err := range treeio.Read(file) {
			if err != nil {
				return tree.Tree{}, err
			}
			trees = append(trees, t)
		}
	}
	if len(trees) != 1 {
		return tree.Tree{}, fmt.Errorf("%s holds %s, and an edit takes one", path, counted(len(trees), "tree"))
	}
	return trees[0], nil
}

func historyCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "history [ID]", Short: "List the reviews of a tree, or of all, the newest first", Args: cobra.MaximumNArgs(1)}
	var format string
	jsonFlag(cmd, &format)
	limit := cmd.Flags().Int("limit", 20, "list at most `n` reviews; 0 is all")
	return withBase(cmd, func(cmd *cobra.Command, base *kb.Base, args []string) error {
		history, err := base.History(cmd.Context(), firstTree(args)[0], *limit)
		if err == nil && len(history) == 0 {
			warn(cmd, "nothing has been reviewed")
		}
		return cmp.Or(err, printReviews(cmd, format, history...))
	})
}

func printReviews(cmd *cobra.Command, format string, reviews ...kb.Review) error {
	if format == "json" {
		return writeJSONLines(cmd.OutOrStdout(), reviews)
	}
	return writeReviews(cmd.OutOrStdout(), reviews)
}

func writeReviews(w io.Writer, reviews []kb.Review) error {
	for _, r := range reviews {
		what := r.Action + " " + r.Tree
		if r.Undone {
			what += " (undone)"
		}
		if _, err := fmt.Fprintf(w, "%4d  %s  %s\n", r.ID, r.Time.Local().Format(time.DateTime), joinNotes(what, r.Detail, r.Reviewer, r.Note)); err != nil {
			return err
		}
	}
	return nil
}
