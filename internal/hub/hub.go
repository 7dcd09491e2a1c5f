// Package hub fetches the files of a pretrained model from Hugging Face.
package hub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"synat/internal/draft"
	"synat/internal/fetch"
)

// maxFile is well above the weights of any encoder that a processor can train.
const maxFile = 2 << 30

// Fetch returns a folder that holds the named files of a model. The name is a
// folder already, or OWNER/MODEL on the hub, which is downloaded once into the
// user's cache. HF_ENDPOINT and HF_TOKEN are read as the hub's own clients do.
func Fetch(ctx context.Context, name string, files ...string) (string, error) {
	if info, err := os.Stat(name); err == nil && info.IsDir() {
		return name, nil
	}
	if !regexp.MustCompile(`^\w[\w.-]*/\w[\w.-]*$`).MatchString(name) {
		return "", fmt.Errorf("%s is neither a folder nor a model's name, OWNER/MODEL", name)
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(cache, "synat", "encoders", name)
	options := fetch.Options{Origin: strings.TrimRight(cmp.Or(os.Getenv("HF_ENDPOINT"), "https://huggingface.co"), "/"), Whole: maxFile}
	if token := os.Getenv("HF_TOKEN"); token != "" {
		options.Header = http.Header{"Authorization": {"Bearer " + token}}
	}
	client := fetch.NewClient(options)
	for _, file := range files {
		path := filepath.Join(dir, file)
		if _, err := os.Stat(path); err == nil {
			continue
		}
		if err := download(ctx, client, options.Origin+"/"+name+"/resolve/main/"+file, path); err != nil {
			return "", fmt.Errorf("fetching %s of %s: %w", file, name, err)
		}
	}
	return dir, nil
}

func download(ctx context.Context, client *http.Client, url, path string) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	resp, err := client.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return errors.New(fetch.Status(resp))
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		return err
	}
	return draft.Write(path, 0o600, func(w io.Writer) error {
		_, err := io.Copy(w, resp.Body)
		return err
	})
}
