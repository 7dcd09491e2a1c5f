package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

// choiceFlag adds a flag that takes one of some values, the first by default.
func choiceFlag[T ~string](cmd *cobra.Command, value *T, name, usage string, values ...T) {
	c := choice[T]{value: value}
	for _, v := range values {
		c.names = append(c.names, string(v))
	}
	*value = values[0]
	cmd.Flags().Var(c, name, usage)
	// This fails only for a flag that does not exist.
	_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(c.names, cobra.ShellCompDirectiveNoFileComp))
}

type choice[T ~string] struct {
	value *T
	names []string
}

func (c choice[T]) String() string { return string(*c.value) }
func (c choice[T]) Type() string   { return strings.Join(c.names, "|") }

func (c choice[T]) Set(name string) error {
	if name = strings.ToLower(name); !slices.Contains(c.names, name) {
		return fmt.Errorf("use one of %s", strings.Join(c.names, ", "))
	}
	*c.value = T(name)
	return nil
}
