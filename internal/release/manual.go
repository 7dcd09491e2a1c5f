package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// An option is a flag as a manual gives it.
type option struct{ name, usage string }

func options(cmd *cobra.Command) (all []option) {
	cmd.Flags().AddFlagSet(cmd.InheritedFlags())
	cmd.Flags().AddFlagSet(cmd.LocalFlags())
	cmd.Flags().VisitAll(func(f *pflag.Flag) {
		value, usage := pflag.UnquoteUsage(f)
		name := strings.TrimSpace("--" + f.Name + " " + value)
		if f.Shorthand != "" {
			name = "-" + f.Shorthand + ", " + name
		}
		if !slices.Contains([]string{"", "0", "0s", "false", "[]"}, f.DefValue) {
			usage += " (default " + f.DefValue + ")"
		}
		if !f.Hidden {
			all = append(all, option{name, usage})
		}
	})
	return all
}

// paragraphs splits a command's description. One that is indented is a table,
// and has to keep its layout.
func paragraphs(cmd *cobra.Command) []string {
	return strings.Split(strings.TrimSpace(cmp.Or(cmd.Long, cmd.Short+".")), "\n\n")
}

func isTable(paragraph string) bool { return strings.HasPrefix(paragraph, " ") }

func usageLine(cmd *cobra.Command) string {
	if !cmd.Runnable() {
		return cmd.CommandPath() + " COMMAND"
	}
	return cmd.UseLine()
}

// manPage writes roff itself, since cobra's generator reads descriptions as
// Markdown, which runs their tables together.
func manPage(cmd *cobra.Command) string {
	escape := strings.NewReplacer(`\`, `\e`, "-", `\-`, "'", `\(aq`, "\n.", "\n\\&.").Replace
	var page strings.Builder
	fmt.Fprintf(&page, ".TH %s 1 \"\" synat \"synat manual\"\n.nh\n.ad l\n", escape(strings.ToUpper(pageName(cmd))))
	fmt.Fprintf(&page, ".SH NAME\n%s \\- %s\n.SH SYNOPSIS\n.B %s\n.SH DESCRIPTION\n", escape(pageName(cmd)), escape(cmd.Short), escape(usageLine(cmd)))
	for i, paragraph := range paragraphs(cmd) {
		if i > 0 {
			page.WriteString(".PP\n")
		}
		if isTable(paragraph) {
			fmt.Fprintf(&page, ".nf\n%s\n.fi\n", escape(paragraph))
		} else {
			fmt.Fprintf(&page, "\\&%s\n", escape(paragraph))
		}
	}
	list := func(heading string, entries []option) {
		if len(entries) > 0 {
			fmt.Fprintf(&page, ".SH %s\n", heading)
		}
		for _, entry := range entries {
			fmt.Fprintf(&page, ".TP\n\\fB%s\\fR\n\\&%s\n", escape(entry.name), escape(entry.usage))
		}
	}
	var below []option
	for _, sub := range subcommands(cmd) {
		below = append(below, option{pageName(sub) + "(1)", sub.Short})
	}
	list("COMMANDS", below)
	list("OPTIONS", options(cmd))
	if cmd.Example != "" {
		fmt.Fprintf(&page, ".SH EXAMPLES\n.nf\n%s\n.fi\n", escape(cmd.Example))
	}
	if cmd.HasParent() {
		fmt.Fprintf(&page, ".SH SEE ALSO\n.BR %s (1)\n", escape(pageName(cmd.Parent())))
	}
	return page.String()
}

// reference returns the page of all commands, in Markdown.
func reference(all []*cobra.Command) string {
	escape := strings.NewReplacer("|", `\|`, "<", `\<`, "*", `\*`, "$", `\$`, "~", `\~`).Replace
	code := func(text string) string {
		return "```\n" + strings.ReplaceAll("\n"+text, "\n  ", "\n")[1:] + "\n```\n\n"
	}
	var page strings.Builder
	page.WriteString("# Commands\n\n`make docs` writes this page from the commands' own help.\n\n")
	for _, cmd := range all {
		if cmd.HasParent() {
			fmt.Fprintf(&page, "## %s\n\n%s", cmd.CommandPath(), code(usageLine(cmd)))
		}
		for _, paragraph := range paragraphs(cmd) {
			if isTable(paragraph) {
				page.WriteString(code(paragraph))
			} else {
				page.WriteString(escape(paragraph) + "\n\n")
			}
		}
		if cmd.Example != "" {
			page.WriteString(code(cmd.Example))
		}
		var below, flags string
		for _, sub := range subcommands(cmd) {
			below += fmt.Sprintf("| [%s](#%s) | %s |\n", sub.Name(), pageName(sub), escape(sub.Short))
		}
		for _, o := range options(cmd) {
			flags += fmt.Sprintf("| `%s` | %s |\n", strings.ReplaceAll(o.name, "|", `\|`), escape(o.usage))
		}
		page.WriteString(table("command", "job", below) + table("flag", "meaning", flags))
	}
	return strings.TrimSuffix(page.String(), "\n")
}

func table(left, right, rows string) string {
	if rows == "" {
		return ""
	}
	return fmt.Sprintf("| %s | %s |\n|---|---|\n%s\n", left, right, rows)
}
