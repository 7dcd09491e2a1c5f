package cli

import (
	"fmt"
	"os"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"synat/internal/safe"
)

// logEvery is how often progress goes to a log, which can't rewrite a line.
const logEvery = 30 * time.Second

// A statusLine shows the progress of work whose length is unknown.
type statusLine struct {
	cmd *cobra.Command

	mu     sync.Mutex
	width  int // of the text on the terminal
	logged time.Time
}

func (s *statusLine) show(text string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	stderr := s.cmd.ErrOrStderr()
	if file, ok := stderr.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		// A line that wraps could not be rewritten.
		if columns, _, err := term.GetSize(int(file.Fd())); err == nil && columns > 1 {
			text = safe.Clip(text, columns-1)
		}
		fmt.Fprintf(stderr, "\r%-*s", s.width, safe.Line(text))
		s.width = utf8.RuneCountInString(text)
	} else if s.logged.IsZero() {
		s.logged = time.Now()
	} else if time.Since(s.logged) >= logEvery {
		s.logged = time.Now()
		warn(s.cmd, "%s", text)
	}
}

// above wipes the line, and lets a message be printed in its place.
func (s *statusLine) above(message func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.width > 0 {
		fmt.Fprintf(s.cmd.ErrOrStderr(), "\r%*s\r", s.width, "")
		s.width = 0
	}
	message()
}
