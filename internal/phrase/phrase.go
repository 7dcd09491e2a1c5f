// Package phrase words events and mitigations as the labels of a tree.
package phrase

import (
	"strings"

	"synat/internal/label"
	"synat/internal/thread"
)

// Event returns an event's label.
func Event(_ *thread.Thread, e label.Event) string {
	text := e.Trigger.Text
	if e.Target != nil {
		text += " " + e.Target.Text
	}
	if e.Instrument != nil {
		text += " using " + e.Instrument.Text
	}
	return text
}

// Advice returns a mitigation's label.
func Advice(_ *thread.Thread, span thread.Span) string { return span.Text }

// A Key is the same for two mentions of one action.
type Key struct{ Action, Target, Instrument string }

// KeyOf returns an event's key.
func KeyOf(t *thread.Thread, e label.Event) Key { return Key{Action: strings.ToLower(Event(t, e))} }

// Vaguer lists the keys of mentions that say the same in less detail.
func (k Key) Vaguer() []Key { return nil }
