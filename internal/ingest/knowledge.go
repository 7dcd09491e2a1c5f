package ingest

import "synat/internal/input"

func (r *run) knowledge(s *source, f *input.File) (known bool, err error) { return false, nil }

func (r *run) derive() error { return nil }
