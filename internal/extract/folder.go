package extract

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"

	"synat/internal/nn"
	"synat/internal/scope"
	"synat/internal/svm"
	"synat/internal/wordpiece"
)

// The files of a model folder. A Hugging Face encoder has files of the same names.
const (
	ConfigFile     = "config.json"
	WeightsFile    = "model.safetensors"
	VocabularyFile = "vocab.txt"
)

// format changes whenever the same weights would come to mean something else.
// Format 1 is format 2 with the zero Design.
const format = 2

// revision changes whenever this code would make other labels of the same folder.
// It is part of a model's version, by which workers are refused and threads mined again.
const revision = 1

const scopeTensor = "scope"

var stemTensors = [classKinds]string{strideClass: "stems.stride", cweClass: "stems.cwe"}

// Files are the contents of a model folder.
type Files struct{ Config, Weights, Vocabulary []byte }

// ReadFiles reads the three files of a model or of a pretrained encoder.
func ReadFiles(folder fs.FS) (files Files, err error) {
	var errs [3]error
	files.Config, errs[0] = fs.ReadFile(folder, ConfigFile)
	files.Weights, errs[1] = fs.ReadFile(folder, WeightsFile)
	files.Vocabulary, errs[2] = fs.ReadFile(folder, VocabularyFile)
	for _, err := range errs {
		if err != nil {
			return files, err
		}
	}
	return files, nil
}

// Version names the model. The config's checksum makes it cover the other files too.
func (f Files) Version() string {
	return fmt.Sprintf("model-%.6x", sha256.Sum256(fmt.Appendf(nil, "%d %s", revision, f.Config)))
}

func (f Files) checksum() uint32 {
	table := crc32.MakeTable(crc32.Castagnoli)
	return crc32.Update(crc32.Checksum(f.Weights, table), table, f.Vocabulary)
}

type savedConfig struct {
	Format int `json:"synat_model"`
	// Checksum is the CRC-32C of the weights and then the vocabulary.
	Checksum uint32 `json:"checksum"`
	Config
}

// IsConfig reports whether a config.json is that of a model folder.
func IsConfig(file []byte) bool {
	var saved savedConfig
	return json.Unmarshal(file, &saved) == nil && saved.Format != 0
}

// Load reads a model folder.
func Load(dir string) (*Model, error) {
	files, err := ReadFiles(os.DirFS(dir))
	var m *Model
	if err == nil {
		m, err = Open(files)
	}
	if err != nil {
		return nil, fmt.Errorf("model %s: %w", dir, err)
	}
	return m, nil
}

// Open makes a model of files, whose memory it goes on using.
func Open(files Files) (*Model, error) {
	saved := savedConfig{Config: Config{Settings: DefaultSettings}}
	if err := json.Unmarshal(files.Config, &saved); err != nil {
		return nil, fmt.Errorf("%s: %w", ConfigFile, err)
	}
	switch {
	case saved.Format == 0:
		return nil, fmt.Errorf("%s was not written by 'synat train'", ConfigFile)
	case saved.Format < 0 || saved.Format > format:
		return nil, fmt.Errorf("%s has format %d, and this synat reads formats up to %d", ConfigFile, saved.Format, format)
	case saved.Checksum != files.checksum():
		return nil, fmt.Errorf("%s or %s is damaged: the checksum in %s does not match", WeightsFile, VocabularyFile, ConfigFile)
	}
	m, tensors, err := assemble(saved.Config, files)
	if err != nil {
		return nil, err
	}
	m.version = files.Version()
	m.Scorer, err = tensors.Floats(scopeTensor, scope.Size)
	for kind, name := range stemTensors {
		if _, ok := tensors[name]; ok && err == nil {
			m.stems[kind], err = tensors.Int8s(name, svm.Size(m.classCount(kind)))
		}
	}
	if err := errors.Join(err, m.net.params.Load(tensors)); err != nil {
		return nil, fmt.Errorf("%s: %w", WeightsFile, err)
	}
	return m, nil
}

// New starts a model on the lowest layers of a pretrained, uncased BERT encoder,
// or on all if layers is 0. It has to be trained, and given a Scorer, before it can be used.
func New(base string, files Files, layers int, cwes []string) (*Model, error) {
	var pretrained struct {
		nn.Shape
		Type       string `json:"model_type"`
		Activation string `json:"hidden_act"`
	}
	if err := json.Unmarshal(files.Config, &pretrained); err != nil {
		return nil, fmt.Errorf("%s: %w", ConfigFile, err)
	}
	if pretrained.Type != "bert" || pretrained.Activation != "gelu" {
		return nil, fmt.Errorf("%s: the encoder must be a BERT with GELU, not %q with %q", ConfigFile, pretrained.Type, pretrained.Activation)
	}
	if layers < 0 || layers > pretrained.Layers {
		return nil, fmt.Errorf("it has %d layers, so %d can't be kept", pretrained.Layers, layers)
	}
	pretrained.Layers = cmp.Or(layers, pretrained.Layers)
	design := Design{FocusLayer: pretrained.Layers / 3, EventHeads: 4}
	m, tensors, err := assemble(Config{Encoder: pretrained.Shape, Design: design, Base: base, CWEs: cwes, Settings: DefaultSettings}, files)
	if err != nil {
		return nil, err
	}
	if err := m.net.encoder.Import(tensors); err != nil {
		return nil, fmt.Errorf("%s: %w", WeightsFile, err)
	}
	return m, nil
}

func assemble(config Config, files Files) (*Model, nn.Tensors, error) {
	if err := cmp.Or(config.Encoder.Check(), config.check(config.Encoder), config.Settings.check()); err != nil {
		return nil, nil, fmt.Errorf("%s: %w", ConfigFile, err)
	}
	m := &Model{Config: config, vocabularyFile: string(files.Vocabulary), net: newNetwork(config)}
	var err error
	if m.vocabulary, err = wordpiece.Parse(m.vocabularyFile); err != nil {
		return nil, nil, fmt.Errorf("%s: %w", VocabularyFile, err)
	}
	if m.vocabulary.Size > config.Encoder.Vocabulary {
		return nil, nil, fmt.Errorf("%s has %d tokens, and the encoder %d", VocabularyFile, m.vocabulary.Size, config.Encoder.Vocabulary)
	}
	tensors, err := nn.ReadTensors(files.Weights)
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", WeightsFile, err)
	}
	return m, tensors, nil
}

// Files returns the model as Open reads it.
func (m *Model) Files() (files Files, err error) {
	tensors := m.net.params.Save()
	tensors.SetFloats(scopeTensor, 1, m.Scorer)
	for kind, name := range stemTensors {
		if m.stems[kind] != nil {
			tensors.SetInt8s(name, svm.Rows, m.stems[kind])
		}
	}
	if files.Weights, err = tensors.Bytes(); err != nil {
		return files, err
	}
	files.Vocabulary = []byte(m.vocabularyFile)
	files.Config, err = json.MarshalIndent(savedConfig{format, files.checksum(), m.Config}, "", "  ")
	files.Config = append(files.Config, '\n')
	return files, err
}
