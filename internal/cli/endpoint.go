package cli

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"synat/internal/llm"
)

// An endpoint holds the flags that name an LLM. The key is no flag, since other
// users can read a command line.
type endpoint struct {
	cmd     *cobra.Command
	config  llm.Config
	clients map[string]*llm.Client
}

func endpointFlags(cmd *cobra.Command) *endpoint {
	e, flags := &endpoint{cmd: cmd, clients: map[string]*llm.Client{}}, cmd.Flags()
	flags.StringVar(&e.config.URL, "llm", "", "`URL` of an OpenAI-compatible API (default $SYNAT_LLM_URL); its key is $SYNAT_LLM_KEY")
	flags.StringVar(&e.config.Model, "llm-model", "", "`name` of the LLM (default $SYNAT_LLM_MODEL, else the only one served)")
	flags.IntVar(&e.config.Jobs, "llm-jobs", llm.DefaultJobs, "send at most `n` requests at once")
	flags.DurationVar(&e.config.Timeout, "llm-timeout", llm.DefaultTimeout, "longest wait for one reply")
	flags.IntVar(&e.config.MaxTokens, "llm-max-tokens", llm.DefaultMaxTokens, "a reply has at most `n` tokens")
	flags.StringVar(&e.config.Cache, "llm-cache", "", "keep replies in this `folder`, or off (default $SYNAT_LLM_CACHE, else in your cache folder)")
	return e
}

// client returns the client of a model, or of the default one.
func (e *endpoint) client(model string) (client *llm.Client, err error) {
	if client := e.clients[model]; client != nil {
		return client, nil
	}
	config := e.config
	config.URL = strings.TrimSpace(cmp.Or(config.URL, os.Getenv("SYNAT_LLM_URL")))
	config.Model, config.Key = cmp.Or(model, os.Getenv("SYNAT_LLM_MODEL")), strings.TrimSpace(os.Getenv("SYNAT_LLM_KEY"))
	config.Note = func(note string) { warn(e.cmd, "%s", note) }
	switch {
	case config.URL == "":
		return nil, usageErrorf("this needs an LLM: name its endpoint with --llm URL or SYNAT_LLM_URL")
	case config.Jobs < 1 || config.Jobs > 256:
		return nil, usageErrorf("--llm-jobs must be from 1 to 256")
	case config.Timeout <= 0 || config.MaxTokens <= 0:
		return nil, usageErrorf("--llm-timeout and --llm-max-tokens must be above 0")
	case config.Check() != nil:
		return nil, asUsage(config.Check())
	}
	if config.Cache, err = cacheFolder(config.Cache); err != nil {
		return nil, err
	}
	if client, err = llm.Connect(e.cmd.Context(), config); err == nil {
		e.clients[model] = client
	}
	return client, err
}

func cacheFolder(flag string) (string, error) {
	if folder := cmp.Or(flag, os.Getenv("SYNAT_LLM_CACHE")); strings.EqualFold(folder, "off") {
		return "", nil
	} else if folder != "" {
		return folder, nil
	}
	folder, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("name a folder for the LLM's replies with --llm-cache: %w", err)
	}
	return filepath.Join(folder, "synat", "llm"), nil
}

func (e *endpoint) sumUp() {
	if len(e.clients) == 0 && e.config.URL != "" {
		warn(e.cmd, "no prompt was sent: --llm only names the endpoint for --scope llm, --extractor llm or mixed, and --code")
	}
	for _, client := range e.clients {
		u := client.Usage()
		warn(e.cmd, "LLM %s: %s, %d more from the cache; %d tokens in, %d out",
			client.Model(), counted(u.Requests, "request"), u.Cached, u.PromptTokens, u.CompletionTokens)
	}
}
