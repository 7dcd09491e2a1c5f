package main

import (
	"os"
	"os/exec"
	"runtime/debug"
	"strings"
	"testing"
)

func TestTheCommandsPageIsCurrent(t *testing.T) {
	page, err := os.ReadFile("../../docs/commands.md")
	if err != nil || string(page) != reference(commands()) {
		t.Errorf("docs/commands.md is out of date: run 'make docs' (%v)", err)
	}
}

func TestManPagesShowEveryFlagAndExample(t *testing.T) {
	if _, err := exec.LookPath("mandoc"); err != nil {
		t.Skip("needs mandoc")
	}
	words := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	for _, cmd := range commands() {
		mandoc := exec.Command("mandoc", "-T", "utf8", "-O", "width=1000", "-W", "error")
		mandoc.Stdin = strings.NewReader(manPage(cmd))
		out, err := mandoc.CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v\n%s", pageName(cmd), err, out)
		}
		// Bold is a letter, a backspace and the letter again.
		var shown []rune
		for _, r := range string(out) {
			if shown = append(shown, r); r == '\b' {
				shown = shown[:len(shown)-2]
			}
		}
		want := []string{cmd.Long, cmd.Example}
		for _, o := range options(cmd) {
			want = append(want, o.name+" "+o.usage)
		}
		for _, text := range want {
			if !strings.Contains(words(string(shown)), words(text)) {
				t.Errorf("%s lacks %q", pageName(cmd), text)
			}
		}
	}
}

func TestNoticesCoverEveryLinkedModule(t *testing.T) {
	text, err := notices()
	if err != nil {
		t.Fatal(err)
	}
	// This test links all that the program does.
	info, ok := debug.ReadBuildInfo()
	if !ok || len(info.Deps) == 0 {
		t.Fatal("the test does not know its modules")
	}
	want := []string{"Go standard library: LICENSE", "Mozilla Public License Version 2.0", "github.com/inconshreveable/mousetrap@"}
	for _, module := range info.Deps {
		want = append(want, module.Path+"@"+module.Version+": ")
	}
	for _, name := range want {
		if !strings.Contains(text, name) {
			t.Errorf("the notices lack %q", name)
		}
	}
}
