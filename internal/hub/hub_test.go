package hub_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"synat/internal/hub"
)

func TestAModelIsFetchedOnce(t *testing.T) {
	requests := 0
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if requests++; r.URL.Path != "/owner/model/resolve/main/vocab.txt" {
			http.NotFound(w, r)
		}
		fmt.Fprint(w, r.Header.Get("Authorization"))
	}))
	defer server.Close()
	for _, name := range []string{"XDG_CACHE_HOME", "HOME", "LocalAppData"} {
		t.Setenv(name, t.TempDir())
	}
	t.Setenv("HF_ENDPOINT", server.URL)
	t.Setenv("HF_TOKEN", "secret")
	for range 2 {
		dir, err := hub.Fetch(t.Context(), "owner/model", "vocab.txt")
		if data, _ := os.ReadFile(filepath.Join(dir, "vocab.txt")); err != nil || string(data) != "Bearer secret" || requests != 1 {
			t.Fatalf("got %q and %v after %d requests", data, err, requests)
		}
	}
	if _, err := hub.Fetch(t.Context(), "owner/other", "vocab.txt"); err == nil || !strings.Contains(err.Error(), "vocab.txt of owner/other: 404") {
		t.Errorf("got %v", err)
	}
}
