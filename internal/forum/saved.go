package forum

import (
	"cmp"
	"encoding/json"
	"fmt"
)

// EachOf passes on every element of a JSON list, and returns the first error.
func EachOf(list []byte, add func([]byte) error) error {
	var elements []json.RawMessage
	err := json.Unmarshal(list, &elements)
	for _, element := range elements {
		err = cmp.Or(err, add(element))
	}
	return err
}

// Strays is the error for replies that were saved without what they reply to.
func Strays(replies string, threads int, example string) error {
	return fmt.Errorf("the %s to %s came without it (threads like that: %d); name the files of both in one command", replies, example, threads)
}
