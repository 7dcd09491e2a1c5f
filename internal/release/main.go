// Release writes the files that are made from the program itself.
//
//	go run ./internal/release extras DIR   man pages, completions and third-party notices
//	go run ./internal/release commands     the text of docs/commands.md
package main

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"synat/internal/cli"
)

func main() {
	log.SetFlags(0)
	var err error
	switch args := os.Args[1:]; {
	case len(args) == 2 && args[0] == "extras":
		err = writeExtras(args[1])
	case len(args) == 1 && args[0] == "commands":
		_, err = fmt.Print(reference(commands()))
	default:
		err = errors.New("usage: release extras DIR | release commands")
	}
	if err != nil {
		log.Fatal(err)
	}
}

// commands lists the root and all below it, as the help does.
func commands() []*cobra.Command {
	root := cli.Command()
	root.InitDefaultCompletionCmd()
	root.InitDefaultVersionFlag()
	all := []*cobra.Command{root}
	var descend func(*cobra.Command)
	descend = func(parent *cobra.Command) {
		for _, cmd := range subcommands(parent) {
			all = append(all, cmd)
			descend(cmd)
		}
	}
	descend(root)
	return all
}

func subcommands(parent *cobra.Command) (shown []*cobra.Command) {
	if parent.Name() == "completion" {
		return nil // Their help is cobra's own, and docs/install.md covers them.
	}
	for _, cmd := range parent.Commands() {
		if cmd.IsAvailableCommand() {
			shown = append(shown, cmd)
		}
	}
	return shown
}

// pageName returns, for example, "synat-review-edit".
func pageName(cmd *cobra.Command) string { return strings.ReplaceAll(cmd.CommandPath(), " ", "-") }

func writeExtras(dir string) error {
	all := commands()
	var bash, zsh, fish, powershell bytes.Buffer
	root := all[0]
	text, err := notices()
	if err := errors.Join(err, root.GenBashCompletionV2(&bash, true), root.GenZshCompletion(&zsh),
		root.GenFishCompletion(&fish, true), root.GenPowerShellCompletionWithDesc(&powershell)); err != nil {
		return err
	}
	files := map[string][]byte{
		"THIRD-PARTY-NOTICES":    []byte(text),
		"completions/synat.bash": bash.Bytes(),
		"completions/_synat":     zsh.Bytes(),
		"completions/synat.fish": fish.Bytes(),
		"completions/synat.ps1":  powershell.Bytes(),
	}
	for _, cmd := range all {
		var page bytes.Buffer
		packer := gzip.NewWriter(&page)
		if _, err := fmt.Fprint(packer, manPage(cmd)); errors.Join(err, packer.Close()) != nil {
			return fmt.Errorf("%s could not be compressed", pageName(cmd))
		}
		files["man/man1/"+pageName(cmd)+".1.gz"] = page.Bytes()
	}
	for name, data := range files {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, data, 0o644)); err != nil {
			return err
		}
	}
	return nil
}
