package thread_test

import (
	"strings"
	"testing"
	"unicode/utf8"

	"synat/internal/thread"
)

var long = strings.Repeat("ab ", 14)

var htmlCases = map[string]string{
	"<p>One\ntwo.</p><p>Three<br>four</p>":                                "One two.\nThree\nfour",
	"Run<pre><code>a\n<b>b</b></code></pre>then":                          "Run\n[CODE]\nthen",
	"Use <code>&lt;img src=x&gt;</code>, not <code>" + long + "</code>.":  "Use <img src=x>, not [CODE].",
	`<a href="https://a.example">this</a> or https://a.example/x_(y)?z.`:  "this or [LINK].",
	"<ul><li>a<li>b</ul><table><tr><td>c<td>d</table>":                    "a\nb\nc d",
	"<script>if (a<b) c</script><style>p{}</style><!-- x -->a&nbsp;&amp;": "a &",
	"a&#x0E;b <i>c</i>d": "a b cd",
}

var markdownCases = map[string]string{
	"# Title\n\n**Bold** and _slanted_\nnext line\n\n1. one\n2. two\n\n> quoted": "Title\nBold and slanted\nnext line\none\ntwo\nquoted",
	"Run\n```sh\nls\n\nls\n```\nor\n\n    ls\n":                                  "Run\n[CODE]\nor\n[CODE]",
	"`a_*b*` and `" + long + "`":                                                 "a_*b* and [CODE]",
	"[words](https://a.example) <https://a.example> ![shot](a.png)":              "words [LINK]",
	"<script>alert(1)\n\nThen it **runs**.":                                      "<script>alert(1)\nThen it runs.",
	`"><img src=x onerror=alert(1)>`:                                             `"><img src=x onerror=alert(1)>`,
	"<details><summary>More</summary>a<br>b</details>":                           "More\na\nb",
	"<!-- Describe\n\nthe bug -->\nIt leaks.":                                    "It leaks.",
	"a\\*b &lt;c&gt; {F123} user=███;":                                           "a*b <c> user=;",
	"token " + strings.Repeat("x", 70):                                           "token [CODE]",
	strings.Repeat("字", 80):                                                      strings.Repeat("字", 80),
}

func TestMarkupBecomesPlainText(t *testing.T) {
	for source, want := range htmlCases {
		if got := thread.FromHTML(source); got != want {
			t.Errorf("FromHTML(%q) = %q, want %q", source, got, want)
		}
	}
	for source, want := range markdownCases {
		if got := thread.FromMarkdown(source); got != want {
			t.Errorf("FromMarkdown(%q) = %q, want %q", source, got, want)
		}
	}
}

func TestHostileMarkupKeepsItsProse(t *testing.T) {
	const prose = "Steal the key."
	if got := thread.FromHTML(strings.Repeat("<div><b>", 100_000) + prose); got != prose {
		t.Errorf("deep HTML gave %.80q", got)
	}
	// Each of these would keep the Markdown parser busy for minutes.
	for _, piece := range []string{"> ", "- ", "[a](", "a_ *b ", "[a]: b\n"} {
		got := thread.FromMarkdown(strings.Repeat(piece, 50_000) + "\n```\nls\n```\n" + prose)
		if !strings.HasSuffix(got, "[CODE]\n"+prose) {
			t.Errorf("many of %q gave %.80q", piece, got)
		}
	}
}

func FuzzMarkup(f *testing.F) {
	for _, cases := range []map[string]string{htmlCases, markdownCases} {
		for source := range cases {
			f.Add(source)
		}
	}
	f.Fuzz(func(t *testing.T, source string) {
		for _, text := range []string{thread.FromText(source), thread.FromHTML(source), thread.FromMarkdown(source)} {
			untidy := text != strings.TrimSpace(text) || strings.Contains(text, "\n\n") || strings.Contains(text, "  ")
			if untidy || strings.Contains(text, "\x1b") || utf8.ValidString(source) && !utf8.ValidString(text) {
				t.Fatalf("%q gave %q", source, text)
			}
		}
	})
}

func TestForeignNeedsEvidenceOfAnotherLanguage(t *testing.T) {
	for text, want := range map[string]bool{
		"":                              false,
		"XSS param q. Payload: [CODE]":  false,
		"Let α, β, γ, δ satisfy αβ ≠ 1": false,
		"mov al, 1 inc al shl al, 2 xor al, al push al pop al":                               false,
		"The page shows Пароль неверен, and the error is the same for all of them.":          false,
		"Ein Angreifer kann das Cookie stehlen, wenn die Seite nicht verschlüsselt ist.":     true,
		"Un attaquant peut voler le cookie et se connecter avec une session qui est valide.": true,
		"Un atacante puede robar la cookie de sesión con una inyección para entrar.":         true,
		"Злоумышленник может украсть cookie через XSS.":                                      true,
		"攻击者可以通过跨站脚本窃取会话":                                                                    true,
	} {
		if got := (&thread.Thread{Question: text}).Foreign(); got != want {
			t.Errorf("Foreign(%q) = %v", text, got)
		}
	}
}

func BenchmarkFromMarkdown(b *testing.B) {
	source := strings.Repeat("An attacker can **steal** the `sid` cookie at https://a.example/x.\n\n```\nGET /\n```\n", 40)
	b.SetBytes(int64(len(source)))
	for b.Loop() {
		thread.FromMarkdown(source)
	}
}
