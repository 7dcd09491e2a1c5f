package label

import (
	"context"

	"synat/internal/thread"
)

// An Extractor labels threads. It is safe for concurrent use.
type Extractor interface {
	// Extract labels one plain-text thread. A thread with no attack is no
	// error: its record has no events. The gates never form a cycle.
	Extract(ctx context.Context, t thread.Thread) (Record, error)
	// Version changes whenever the same thread could get other labels.
	Version() string
}
