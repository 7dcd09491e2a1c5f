package train

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"synat/internal/draft"
	"synat/internal/extract"
	"synat/internal/nn"
)

// CheckFolder refuses a folder in which Save would replace files that are not a model's.
func CheckFolder(dir string) error {
	if config, err := os.ReadFile(filepath.Join(dir, extract.ConfigFile)); err == nil && extract.IsConfig(config) {
		return nil
	}
	for _, name := range []string{extract.ConfigFile, extract.WeightsFile, extract.VocabularyFile} {
		if _, err := os.Lstat(filepath.Join(dir, name)); err == nil {
			return fmt.Errorf("%s holds a %s that is not part of a synat model: choose another folder", dir, name)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return draft.Failure(dir, err)
		}
	}
	return nil
}

// Save writes a model into a folder. All files are written before any is
// replaced, so that a full disk leaves the old model whole.
func Save(dir string, model *extract.Model) error {
	files, err := model.Files()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return err
	}
	write := func(name string, data []byte, rest func() error) error {
		return draft.Write(filepath.Join(dir, name), 0o644, func(w io.Writer) error {
			if _, err := w.Write(data); err != nil {
				return draft.Failure(filepath.Join(dir, name), err)
			}
			return rest()
		})
	}
	return write(extract.ConfigFile, files.Config, func() error {
		return write(extract.VocabularyFile, files.Vocabulary, func() error {
			return draft.WriteFile(filepath.Join(dir, extract.WeightsFile), files.Weights, 0o644)
		})
	})
}

// CheckpointFile lies in the output folder while a run is unfinished.
const CheckpointFile = "checkpoint"

// fingerprint tells this run from any with other options, threads or start.
func (r *Run) fingerprint() ([]byte, error) {
	hash := sha256.New()
	err := json.NewEncoder(hash).Encode([]any{r.Options, r.model.Version(), r.model.Config, r.threads})
	return hash.Sum(nil), err
}

// SaveCheckpoint writes all that Resume needs to go on as if never stopped.
func (r *Run) SaveCheckpoint(dir string) error {
	fingerprint, err := r.fingerprint()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return err
	}
	return draft.Write(filepath.Join(dir, CheckpointFile), 0o644, func(w io.Writer) error {
		if err := r.optimiser.Checkpoint().Write(w); err != nil {
			return err
		}
		_, err := w.Write(fingerprint)
		return err
	})
}

// Resume takes up the folder's checkpoint, and reports whether there was one.
func (r *Run) Resume(dir string) (bool, error) {
	path := filepath.Join(dir, CheckpointFile)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	fingerprint, err := r.fingerprint()
	if err != nil {
		return false, err
	}
	state, ours := bytes.CutSuffix(data, fingerprint)
	if !ours {
		return false, fmt.Errorf("%s is from a run with other threads or options: repeat that command, or delete the file to start again", path)
	}
	tensors, err := nn.ReadTensors(state)
	if err == nil {
		err = r.optimiser.Restore(tensors)
	}
	if err != nil {
		return false, fmt.Errorf("%s: %w", path, err)
	}
	return true, nil
}
