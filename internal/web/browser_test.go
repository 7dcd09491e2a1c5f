package web

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"testing"
)

const browserTests = "testdata/browser"

// TestBrowser drives real servers in Chromium. 'make browser' installs what it needs from npm.
func TestBrowser(t *testing.T) {
	chromium, err := exec.LookPath("chromium")
	if _, missing := os.Stat(browserTests + "/node_modules"); err != nil || missing != nil {
		t.Skip("needs chromium, and 'make browser'")
	}
	// Go keeps a test's result until a file that the test itself looked at changes.
	for _, name := range []string{"flows.test.js", "browser.js"} {
		must(os.Stat(browserTests + "/" + name))
	}
	elsewhere := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<!doctype html>") }))
	defer elsewhere.Close()
	world := must(json.Marshal(map[string]string{
		"full": fullSite(t).url, "reviewed": newSite(t, Options{}, sniffed, alike, guessed).url, "empty": newSite(t, Options{}).url,
		"locked": newSite(t, Options{Token: token}, guessed).url, "token": token, "elsewhere": elsewhere.URL,
		"sniffed": idOf(sniffed), "guessed": idOf(guessed), "attacked": idOf(attacked()), "crowd": idOf(crowd()[0]), "hostile": hostile,
	}))
	node := exec.CommandContext(t.Context(), "node", "--test", "--test-reporter=spec", "flows.test.js")
	node.Dir, node.Env = browserTests, append(os.Environ(), "CHROMIUM="+chromium, "WORLD="+string(world))
	node.Stdout, node.Stderr = t.Output(), t.Output()
	if err := node.Run(); err != nil {
		t.Fatal(err)
	}
}
