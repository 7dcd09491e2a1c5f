package llm

import (
	"crypto/sha256"
	"encoding/hex"
	"os"
	"path/filepath"

	"synat/internal/draft"
)

// cacheFile returns where the reply to a request is kept, or "".
func (c *Client) cacheFile(r Request) string {
	if c.config.Cache == "" {
		return ""
	}
	sum := sha256.Sum256([]byte(c.Identity() + "\n" + JSON(r)))
	return filepath.Join(c.config.Cache, hex.EncodeToString(sum[:1]), hex.EncodeToString(sum[1:]))
}

func readCache(file string) (string, bool) {
	data, err := os.ReadFile(file)
	return string(data), err == nil
}

// writeCache only warns of a failure, since the reply is in hand and paid for.
func (c *Client) writeCache(file, reply string) {
	if file == "" {
		return
	}
	err := os.MkdirAll(filepath.Dir(file), 0o700)
	if err == nil {
		err = draft.WriteFile(file, []byte(reply), 0o600)
	}
	if err != nil {
		c.cacheFault.Do(func() { c.config.Note("the LLM's replies are not being kept: " + err.Error()) })
	}
}
