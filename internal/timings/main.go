//go:build unix

// Timings prints how long each feature takes through the command line, the Go
// API and HTTP, on one item, on a usual input and on ten times that.
//
//	SYNAT_TESTDATA=DIR go run ./internal/timings [-work DIR] [-synat PROGRAM] [PATTERN]
//
// PATTERN is a regular expression for the names of the cells to fill, which are
// FEATURE/WAY/SIZE, as in "extract/cli/one", "rank.*/usual" or "/http/tenfold".
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

// A size is one of the table's three columns.
type size int

const (
	one size = iota
	usual
	tenfold
)

func (s size) String() string { return [...]string{"one", "usual", "tenfold"}[s] }

// of returns the number of items, given that of the usual input.
func (s size) of(usual int) int { return [...]int{1, usual, 10 * usual}[s] }

func main() {
	log.SetFlags(0)
	if len(os.Args) == 4 && os.Args[1] == apiChild {
		if err := callAPI(os.Args[2], os.Args[3]); err != nil {
			log.Fatal(err)
		}
		return
	}
	work := flag.String("work", "", "keep the inputs and knowledge bases in this `folder`, and reuse them")
	program := flag.String("synat", "", "time this `program`, not a fresh build")
	flag.Parse()
	if err := run(*work, *program, flag.Arg(0)); err != nil {
		log.Fatal(err)
	}
}

func run(work, program, pattern string) error {
	wanted, err := regexp.Compile(pattern)
	if err != nil {
		return err
	}
	if work == "" {
		if work, err = os.MkdirTemp("", "synat-timings"); err != nil {
			return err
		}
		defer os.RemoveAll(work)
	} else if err := os.MkdirAll(work, 0o750); err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	if program == "" {
		program = filepath.Join(work, "synat")
		build := exec.CommandContext(ctx, "go", "build", "-o", program, "synat/cmd/synat")
		build.Stderr = os.Stderr
		if err := build.Run(); err != nil {
			return fmt.Errorf("go build: %w", err)
		}
	}
	return printTable(lab{ctx: ctx, program: program, work: work, data: os.Getenv("SYNAT_TESTDATA")}, wanted)
}

func printTable(l lab, wanted *regexp.Regexp) error {
	fmt.Printf("Wall time / CPU time / peak memory, on %d cores.\n\n", runtime.GOMAXPROCS(0))
	fmt.Println("| feature | usual input | one | usual | tenfold | CPU, tenfold ÷ usual |\n|---|---|---|---|---|---|")
	var failures []error
	matched := false
	for _, r := range rows() {
		var cells [3]string
		var costs [3]cost
		for l.size = one; l.size <= tenfold && l.ctx.Err() == nil; l.size++ {
			name := r.name + "/" + l.size.String()
			if !wanted.MatchString(name) || r.input == "" && l.size > one {
				continue
			}
			c, err := median(r, l)
			switch {
			case errors.Is(err, errNoData):
				cells[l.size] = err.Error()
			case err != nil:
				cells[l.size], failures = "failed", append(failures, fmt.Errorf("%s: %w", name, err))
			default:
				cells[l.size], costs[l.size] = c.String(), c
			}
		}
		growth := ""
		if costs[usual].cpu > 0 && costs[tenfold].cpu > 0 {
			growth = fmt.Sprintf("%.1f", costs[tenfold].cpu.Seconds()/costs[usual].cpu.Seconds())
		}
		if cells != [3]string{} {
			matched = true
			fmt.Printf("| %s | %s | %s | %s |\n", r.name, r.input, strings.Join(cells[:], " | "), growth)
		}
	}
	if !matched {
		return fmt.Errorf("no cell is named like %q", wanted)
	}
	return errors.Join(append(failures, l.ctx.Err())...)
}

// median repeats a cell that is quick enough for noise to matter.
func median(r row, l lab) (cost, error) {
	var costs []cost
	for len(costs) < 1 || len(costs) < 3 && costs[0].wall < 100*time.Millisecond {
		fresh := l
		c := r.measure(&fresh)
		if fresh.err != nil {
			return cost{}, fresh.err
		}
		costs = append(costs, c)
	}
	slices.SortFunc(costs, func(a, b cost) int { return int(a.wall - b.wall) })
	return costs[len(costs)/2], nil
}

// A cost has the wall time of the command, call or requests alone, and the CPU
// time and peak memory of the whole process.
type cost struct {
	wall, cpu time.Duration
	peak      int64
}

func (c cost) String() string {
	return fmt.Sprintf("%s / %s / %s MB", brief(c.wall), brief(c.cpu), humanize.Comma(c.peak/1e6))
}

func brief(d time.Duration) string {
	switch ms := d.Seconds() * 1000; {
	case ms < 10:
		return fmt.Sprintf("%.1f ms", ms)
	case ms < 1000:
		return fmt.Sprintf("%.0f ms", ms)
	}
	return fmt.Sprintf("%.1f s", d.Seconds())
}
