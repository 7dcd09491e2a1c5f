package cli

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"synat/internal/safe"
)

// warn prints one line to standard error. It may quote mined text.
func warn(cmd *cobra.Command, format string, args ...any) {
	fmt.Fprintln(cmd.ErrOrStderr(), "synat:", safe.Line(withoutPasswords(fmt.Sprintf(format, args...))))
}

// withoutPasswords hides the user and password of each address. An error may
// quote one that was typed in the wrong place, and logs are widely read.
func withoutPasswords(message string) string {
	return credentials().ReplaceAllString(message, "://***@")
}

// Digits and a slash after the colon are a port and a path.
var credentials = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`://[^\s/:]*:\d*([^\d\s/]\S*)?@`) })

// counted returns "1 tree" or "2 trees".
func counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// joinNotes puts those of some notes that say anything on one safe line.
func joinNotes(notes ...string) string {
	return safe.Line(strings.Join(slices.DeleteFunc(notes, func(note string) bool { return note == "" }), " · "))
}
