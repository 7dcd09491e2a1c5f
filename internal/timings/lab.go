//go:build unix

package main

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"runtime/debug"
	"strings"
	"syscall"
	"time"
)

// A lab prepares and measures one cell. After a failure its methods do nothing,
// and err says why.
type lab struct {
	ctx                 context.Context
	program, work, data string
	size                size
	err                 error
}

func (l *lab) check(err error) (ok bool) {
	l.err = cmp.Or(l.err, err)
	return l.err == nil
}

// run runs a program to its end. Meanwhile, if set, is called once it has started.
func (l *lab) run(stdout io.Writer, meanwhile func(*os.Process), program string, args ...string) cost {
	if l.err != nil {
		return cost{}
	}
	forgetPeak()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(l.ctx, program, args...)
	cmd.Stdout, cmd.Stderr = stdout, &stderr
	start := time.Now()
	if !l.check(cmd.Start()) {
		return cost{}
	}
	if meanwhile != nil {
		meanwhile(cmd.Process)
	}
	if err := cmd.Wait(); err != nil {
		l.check(fmt.Errorf("%s: %w: %.500s", args[0], err, stderr.Bytes()))
		return cost{}
	}
	state := cmd.ProcessState
	peak := int64(state.SysUsage().(*syscall.Rusage).Maxrss) //nolint:unconvert // It has 32 bits on some systems.
	if runtime.GOOS != "darwin" {
		peak *= 1024
	}
	return cost{time.Since(start), state.UserTime() + state.SystemTime(), peak}
}

// forgetPeak is needed on Linux, where a child's peak memory starts at its parent's.
func forgetPeak() {
	debug.FreeOSMemory()
	_ = os.WriteFile("/proc/self/clear_refs", []byte("5"), 0) // Other systems lack the file.
}

// cli times a command.
func (l *lab) cli(args ...string) cost { return l.run(nil, nil, l.program, args...) }

// field returns the first value of a name in a command's JSON, about the base.
func (l *lab) field(name string, args ...string) string {
	var out bytes.Buffer
	l.run(&out, nil, l.program, append(args, "--format=json", "--db", l.base())...)
	found := regexp.MustCompile(`"` + name + `":"([^"]+)"`).FindSubmatch(out.Bytes())
	if found == nil {
		l.check(fmt.Errorf("%s gave no %s", args[0], name))
		return ""
	}
	return string(found[1])
}

// naming puts the id of a tree in place of TREE.
func (l *lab) naming(text string) string {
	if !strings.Contains(text, "TREE") {
		return text
	}
	return strings.ReplaceAll(text, "TREE", l.field("id", "review", "--limit=1"))
}

// api times a call of the Go API, in a process of its own.
func (l *lab) api(call, input string) cost {
	self, err := os.Executable()
	l.check(err)
	var out strings.Builder
	c := l.run(&out, nil, self, apiChild, call, input)
	c.wall, err = time.ParseDuration(out.String())
	l.check(err)
	return c
}

// A request with a body is a POST.
type request struct {
	path string
	body []byte
}

// uploads returns a request for each file in a folder.
func (l *lab) uploads(path, folder string) (requests []request) {
	files, err := os.ReadDir(folder)
	l.check(err)
	for _, file := range files {
		body, err := os.ReadFile(filepath.Join(folder, file.Name()))
		l.check(err)
		requests = append(requests, request{path, body})
	}
	return requests
}

// http times requests to a server that has just started, and so has cached nothing.
func (l *lab) http(base string, requests ...request) cost {
	banner, stdout, err := os.Pipe()
	if !l.check(err) {
		return cost{}
	}
	defer banner.Close()
	defer stdout.Close()
	var wall time.Duration
	var failure error
	c := l.run(stdout, func(server *os.Process) {
		defer func() { _ = server.Signal(os.Interrupt) }() // It may have failed already.
		_ = stdout.Close()                                 // So that a server's death ends the read.
		line, _ := bufio.NewReader(banner).ReadString('\n')
		address := strings.TrimSpace(line[strings.LastIndex(line, " ")+1:])
		start := time.Now()
		for _, r := range requests {
			failure = cmp.Or(failure, r.send(l.ctx, address))
		}
		wall = time.Since(start)
	}, l.program, "serve", "--addr=127.0.0.1:0", "--db", base)
	l.check(failure)
	c.wall = wall
	return c
}

func (r request) send(ctx context.Context, address string) error {
	method := http.MethodGet
	if r.body != nil {
		method = http.MethodPost
	}
	ask, err := http.NewRequestWithContext(ctx, method, address+r.path, bytes.NewReader(r.body))
	if err != nil {
		return err
	}
	ask.Header.Set("Content-Type", "application/json") // An upload is known by its content.
	reply, err := http.DefaultClient.Do(ask)
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	if reply.StatusCode != http.StatusOK {
		cause, _ := io.ReadAll(io.LimitReader(reply.Body, 500))
		return fmt.Errorf("%s: %s: %s", r.path, reply.Status, cause)
	}
	_, err = io.Copy(io.Discard, reply.Body)
	return err
}
