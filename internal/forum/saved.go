package forum

import "fmt"

// Strays is the error for replies that were saved without what they reply to.
func Strays(replies string, threads int, example string) error {
	return fmt.Errorf("the %s to %s came without it (threads like that: %d); name the files of both in one command", replies, example, threads)
}
