package synat_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"strings"

	"synat"
)

func Example() {
	extractor, err := synat.New()
	if err != nil {
		log.Fatal(err)
	}
	result, err := extractor.Extract(context.Background(), synat.Thread{
		Question: "An attacker can steal the session cookie through XSS.",
	})
	if err != nil {
		log.Fatal(err)
	}
	for _, tree := range result.Trees {
		evidence := tree.Goal.Evidence[0]
		fmt.Printf("%s, from bytes %d to %d\n", evidence.Span.Text, evidence.Span.Start, evidence.Span.End)
		for _, method := range tree.Goal.Children {
			fmt.Println("by", method.Evidence[0].Span.Text)
		}
	}
	// Output:
	// steal, from bytes 16 to 21
	// by XSS
}

func ExampleExtractor_ExtractAll() {
	lines := strings.NewReader(`{"id": "a", "question": "They hijack the session by sniffing the cookie."}
{"id": "b", "question": 7}
{"id": "c", "question": "Wie kann ich das Passwort ändern, wenn ich nicht angemeldet bin?"}
{"id": "d", "question": "How do I centre a heading?"}`)
	for result, err := range synat.Keywords().ExtractAll(context.Background(), synat.Read("threads.jsonl", lines)) {
		switch {
		case errors.Is(err, synat.ErrNotEnglish):
			fmt.Println(result.Thread.ID, "needs translating")
		case err != nil:
			fmt.Println(err)
		default:
			fmt.Println(result.Thread.ID, "trees:", len(result.Trees))
		}
	}
	// Output:
	// a trees: 1
	// threads.jsonl: line 2: "question" is a JSON number, and should be a string
	// c needs translating
	// d trees: 0
}

func ExampleOpen() {
	for thread, err := range synat.Open("examples/session-hijack.md") {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(thread.Title)
	}
	// Output: Can someone hijack a session if only the login page uses HTTPS?
}

func ExampleFromMarkdown() {
	fmt.Println(synat.FromMarkdown("Send `id=2` to https://shop.example/cart:\n```\nGET /cart?id=2\n```"))
	// Output:
	// Send id=2 to [LINK]:
	// [CODE]
}

func ExampleWrite() {
	tree := synat.Tree{ID: "safe", Goal: &synat.Node{ID: "n1", Label: "Open the safe", Gate: synat.Or, Children: []*synat.Node{
		{ID: "n2", Label: "Pick the lock"},
		{ID: "n3", Label: "Learn the combination"},
	}}}
	if err := synat.Write(os.Stdout, "json", tree); err != nil {
		log.Fatal(err)
	}
	// Output: {"version":1,"id":"safe","goal":{"id":"n1","label":"Open the safe","gate":"or","children":[{"id":"n2","label":"Pick the lock"},{"id":"n3","label":"Learn the combination"}]}}
}
