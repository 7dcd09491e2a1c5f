package main

import (
	"context"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const noticesHead = `Third-party notices for synat

The embedded model is fine-tuned from sentence-transformers/all-MiniLM-L12-v2,
which is under the Apache License, Version 2.0: see LICENSE for its text.

The program holds the Go standard library and the Go modules below, unchanged.
'go mod download MODULE@VERSION' fetches the source of each, which includes those
under the Mozilla Public License.
`

var licenceFile = regexp.MustCompile(`(?i)(^|-)(licen[cs]e|copying|notice|patents)([-_][\w-]+)?(\.(md|txt|rst|mit))?$`)

// notices gathers the terms of all that is compiled into any release.
func notices() (string, error) {
	files, err := licenceFiles()
	if err != nil {
		return "", err
	}
	var text strings.Builder
	text.WriteString(noticesHead)
	for _, module := range slices.Sorted(maps.Keys(files)) {
		if len(files[module]) == 0 {
			return "", fmt.Errorf("%s has no licence file", module)
		}
		for _, name := range slices.Sorted(maps.Keys(files[module])) {
			terms, err := os.ReadFile(files[module][name])
			if err != nil {
				return "", err
			}
			fmt.Fprintf(&text, "\n%s\n%s: %s\n%[1]s\n\n%[4]s\n", strings.Repeat("=", 80), module, name, strings.TrimRight(string(terms), "\r\n"))
		}
	}
	return text.String(), nil
}

// licenceFiles returns the paths of each module's licences, by their names in it.
func licenceFiles() (map[string]map[string]string, error) {
	const list = `{{if .Standard}}Go standard library	{{.Root}}	{{.Root}}
{{else if not .Module.Main}}{{.Module.Path}}@{{.Module.Version}}	{{.Module.Dir}}	{{.Dir}}{{end}}`
	files := map[string]map[string]string{}
	for _, system := range []string{"linux", "darwin", "windows"} {
		cmd := exec.CommandContext(context.Background(), "go", "list", "-deps", "-f", list, "synat/cmd/synat")
		cmd.Env, cmd.Stderr = append(os.Environ(), "CGO_ENABLED=0", "GOARCH=amd64", "GOOS="+system), os.Stderr
		out, err := cmd.Output()
		if err != nil {
			return nil, fmt.Errorf("go list: %w", err)
		}
		for _, line := range slices.Compact(strings.Split(strings.TrimSpace(string(out)), "\n")) {
			fields := strings.Split(line, "\t")
			module, root := fields[0], fields[1]
			if files[module] == nil {
				files[module] = map[string]string{}
			}
			// A package may have terms of its own, beside its module's.
			for dir := fields[2]; strings.HasPrefix(dir, root); dir = filepath.Dir(dir) {
				entries, err := os.ReadDir(dir)
				if err != nil {
					return nil, err
				}
				for _, entry := range entries {
					if path := filepath.Join(dir, entry.Name()); !entry.IsDir() && licenceFile.MatchString(entry.Name()) {
						files[module][filepath.ToSlash(path[len(root)+1:])] = path
					}
				}
			}
		}
	}
	return files, nil
}
