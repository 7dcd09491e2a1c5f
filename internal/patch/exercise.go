package patch

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/txtar"

	"synat/internal/advise"
	"synat/internal/thread"
)

// Each archive starts with a report. Its files are the program, its test, and
// the program with a fix.
//
//go:embed exercises/*.txtar
var archives embed.FS

const program = "app.py"

// An Exercise is a small Python program with one flaw, and a test that fails
// until it is fixed. The test checks the program's proper work too.
type Exercise struct {
	Task
	test File
	// Fixed is the program with a fix, which no model is shown.
	Fixed string
}

// Exercises returns the programs on which Fix@K is measured.
func Exercises() (all []Exercise) {
	entries, _ := archives.ReadDir("exercises") // embedded, so it is there
	for _, entry := range entries {
		data, _ := archives.ReadFile(path.Join("exercises", entry.Name()))
		archive := txtar.Parse(data)
		title, text, _ := strings.Cut(strings.TrimSpace(string(archive.Comment)), "\n\n")
		report := thread.Thread{ID: strings.TrimSuffix(entry.Name(), ".txtar"), Title: title, Question: strings.Join(strings.Fields(text), " ")}
		all = append(all, Exercise{
			Task:  Task{Report: advise.Report{Thread: report}, Files: []File{{program, string(archive.Files[0].Data)}}},
			test:  File{archive.Files[1].Name, string(archive.Files[1].Data)},
			Fixed: string(archive.Files[2].Data),
		})
	}
	return all
}

// Run hands a function the exercise's checker, once its test is seen to fail.
func (e Exercise) Run(ctx context.Context, use func(Checker) error) error {
	python := "python3"
	if _, err := exec.LookPath(python); err != nil {
		python = "python"
	}
	if _, err := exec.LookPath(python); err != nil {
		return errors.New("the exercises need Python 3, which is not on the PATH")
	}
	folder, err := os.MkdirTemp("", "synat-exercise-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	if err := write(folder, []File{e.Files[0], e.test}); err != nil {
		return err
	}
	checker := Checker{Root: folder, Command: python + " -S -m unittest -q test_app", Timeout: 30 * time.Second}
	if err := checker.Confirm(ctx); err != nil {
		return fmt.Errorf("exercise %s: %w", e.Report.ID, err)
	}
	return use(checker)
}
