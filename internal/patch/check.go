package patch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
)

// DefaultTimeout is how long one run of a check may take.
const DefaultTimeout = 5 * time.Minute

// A Checker runs a command in fresh copies of a project. That keeps the
// project's files as they are, but is no sandbox: the patched code runs with
// the user's rights.
type Checker struct {
	// Root is the project's folder.
	Root string
	// Command is for the system's shell. It must fail until the flaw is fixed.
	Command string
	Timeout time.Duration
}

// An Outcome is how one run of a check ended.
type Outcome struct {
	Passed   bool `json:"passed"`
	TimedOut bool `json:"timed_out,omitempty"`
	// Output is the end of what the command printed.
	Output string `json:"output,omitempty"`

	unknown bool
}

// Confirm makes sure that the check fails on the code as it is. If it did not,
// any patch would seem a fix.
func (c Checker) Confirm(ctx context.Context) error {
	switch outcome, err := c.run(ctx, nil); {
	case err != nil:
		return err
	case outcome.Passed:
		return errors.New("the check passes without any patch, so it can't tell a fix: give one that fails on the flaw")
	case outcome.unknown:
		return fmt.Errorf("the check can't be run: %q", outcome.Output)
	}
	return nil
}

// Try runs the check on each candidate that has a diff, and sets its Check.
func (c Checker) Try(ctx context.Context, candidates []Candidate) error {
	for i, candidate := range candidates {
		if candidate.changed != nil {
			outcome, err := c.run(ctx, candidate.changed)
			if err != nil {
				return err
			}
			candidates[i].Check = &outcome
		}
	}
	return nil
}

func (c Checker) run(ctx context.Context, changed []File) (Outcome, error) {
	scratch, err := os.MkdirTemp("", "synat-check-")
	if err != nil {
		return Outcome{}, err
	}
	defer removeCopy(scratch)
	if err := copyProject(ctx, c.Root, scratch); err != nil {
		return Outcome{}, fmt.Errorf("copying %s: %w", c.Root, err)
	}
	if err := write(scratch, changed); err != nil {
		return Outcome{}, err
	}
	limited, cancel := context.WithTimeout(ctx, cmp.Or(c.Timeout, DefaultTimeout))
	defer cancel()
	var output tail
	cmd := shell(limited, c.Command)
	cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = scratch, &output, &output, time.Second
	// The patched code is a model's, which has read strangers' text. A secret is
	// known by its name, or as the password in an address.
	secret := regexp.MustCompile(`(?i)^[^=]*(KEY|TOKEN|SECRET|PASS|CREDENTIAL|COOKIE|AUTH(_|=|ORIZ)|SYNAT_LLM)|://[^/\s]*:[^/\s]*@|\bpassword=`)
	cmd.Env = slices.DeleteFunc(cmd.Environ(), secret.MatchString)
	if err := cmd.Start(); err != nil {
		return Outcome{}, fmt.Errorf("starting the check: %w", err)
	}
	_ = cmd.Wait() // the state says all
	killAll(cmd)
	status := cmd.ProcessState.ExitCode()
	return Outcome{
		Passed: status == 0, TimedOut: status != 0 && limited.Err() != nil, unknown: neverRan(status),
		Output: strings.TrimSpace(strings.ToValidUTF8(string(output), "")),
	}, ctx.Err()
}

// write puts files into a folder, and through no link that leads out of it.
func write(folder string, files []File) error {
	root, err := os.OpenRoot(folder)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, file := range files {
		if err := root.WriteFile(filepath.FromSlash(file.Path), []byte(file.Text), 0o600); err != nil {
			return err
		}
	}
	return nil
}

// A tail keeps the end of what is written to it.
type tail []byte

func (t *tail) Write(p []byte) (int, error) {
	const kept = 2000
	*t = append(*t, p...)
	*t = (*t)[max(0, len(*t)-kept):]
	return len(p), nil
}

// FixAt returns the number of the first candidate that passed its check, or 0.
// The paper's Fix@K is 1 for every K from there on.
func FixAt(candidates []Candidate) int {
	return 1 + slices.IndexFunc(candidates, func(c Candidate) bool { return c.Check != nil && c.Check.Passed })
}
