// Package embedded holds the model that ships inside the binary. This folder is
// the output of 'synat train'; docs/model.md gives the command.
package embedded

import (
	_ "embed" // Byte slices, unlike an embed.FS, are read without a copy.

	"synat/internal/extract"
)

var (
	//go:embed config.json
	config []byte
	//go:embed model.safetensors
	weights []byte
	//go:embed vocab.txt
	vocabulary []byte
)

// Model returns a new copy of the embedded model.
func Model() (*extract.Model, error) {
	return extract.Open(extract.Files{Config: config, Weights: weights, Vocabulary: vocabulary})
}

// Version returns the model's version, without the cost of opening it.
func Version() string { return extract.Files{Config: config}.Version() }
