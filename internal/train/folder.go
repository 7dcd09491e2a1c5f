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

// Save writes a model into a folder. The file with the checksum goes last.
func Save(dir string, model *extract.Model) error {
	files, err := model.Files()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return err
	}
	write := func(name string, data []byte) error { return draft.WriteFile(filepath.Join(dir, name), data, 0o644) }
	return errors.Join(write(extract.WeightsFile, files.Weights), write(extract.VocabularyFile, files.Vocabulary), write(extract.ConfigFile, files.Config))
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
