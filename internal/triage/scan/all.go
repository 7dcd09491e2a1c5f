package scan

import (
	"context"
	"fmt"
	"iter"

	"synat/internal/input"
)

// ReadAll reads each file as a report, and passes on the errors and warnings with
// the file's name. Even an unknown file in a folder fails: it may be the report
// that mattered. If ctx ends, there are no reports.
func ReadAll(ctx context.Context, files iter.Seq2[*input.File, error], fail, warn func(error)) (reports []*Report) {
	for f, err := range files {
		if ctx.Err() != nil {
			return nil
		}
		if err != nil {
			fail(err)
			continue
		}
		r, err := Read(f)
		if err != nil {
			fail(fmt.Errorf("%s: %w", f.Name, err))
			continue
		}
		for _, err := range r.Errors {
			fail(fmt.Errorf("%s: %w", f.Name, err))
		}
		for _, warning := range r.Warnings {
			warn(fmt.Errorf("%s: %w", f.Name, warning))
		}
		reports = append(reports, r)
	}
	return reports
}
