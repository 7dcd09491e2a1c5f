// Fakedump writes an invented Posts.xml of any size to standard output, for
// measuring the reader. Rows are about as long as Stack Overflow's. The layout
// is the hardest there is: every question comes before the first answer, and
// answers come in another order.
package main

import (
	"bufio"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"strings"
)

const (
	answersEach = 2
	rowBytes    = 1300
	// stride is a prime, so stepping by it visits every question once.
	stride = 2147483647
)

func main() {
	megabytes := flag.Int("mb", 1000, "size in megabytes, roughly")
	oneIn := flag.Int("security", 50, "one question in this many has a security tag")
	flag.Parse()

	bodies := inventBodies()
	out := bufio.NewWriterSize(os.Stdout, 1<<20)
	const common = `ViewCount="130" OwnerUserId="4" LastEditorUserId="8" LastEditDate="2019-03-05T19:51:01.263" ` +
		`LastActivityDate="2019-03-05T19:51:01.263" CommentCount="4" ContentLicense="CC BY-SA 4.0"`
	questions := *megabytes * 1e6 / rowBytes / (1 + answersEach)
	fmt.Fprint(out, "\uFEFF<?xml version=\"1.0\" encoding=\"utf-8\"?>\n<posts>\n")
	for q := range questions {
		tag := "python"
		if q%*oneIn == 0 {
			tag = "security"
		}
		fmt.Fprintf(out, `  <row Id="%d" PostTypeId="1" AcceptedAnswerId="%d" CreationDate="2019-01-27T20:09:32.720" Score="2" Body="%s" `+
			`Title="How do I keep the session safe?" Tags="&lt;http&gt;&lt;%s&gt;&lt;session&gt;" AnswerCount="%d" %s />`+"\n",
			q+1, questions*answersEach+q+1, bodies[q%len(bodies)], tag, answersEach, common)
	}
	for a := range questions * answersEach {
		q := int(int64(a) * stride % int64(questions))
		fmt.Fprintf(out, `  <row Id="%d" PostTypeId="2" ParentId="%d" CreationDate="2019-02-27T20:09:32.720" Score="1" Body="%s" %s />`+"\n",
			questions*(1+a/questions)+q+1, q+1, bodies[a%len(bodies)], common)
	}
	fmt.Fprintln(out, "</posts>")
	if err := out.Flush(); err != nil {
		log.Fatal(err)
	}
}

func inventBodies() []string {
	sentences := []string{
		"My page loads the list of orders from the server and shows it in a table.",
		"I call &lt;code&gt;load(&amp;quot;orders&amp;quot;)&lt;/code&gt; once, and it returns nothing.",
		"The &lt;a href=&quot;https://example.com/manual&quot;&gt;manual&lt;/a&gt; says that the default is fine.",
		"It works on my machine, but not after I deploy it.",
		"Is there a better way to do this?&lt;/p&gt;&#xA;&#xA;&lt;p&gt;",
		"&lt;pre&gt;&lt;code&gt;if (a &amp;lt; b) {&#xA;    return total;&#xA;}&#xA;&lt;/code&gt;&lt;/pre&gt;&#xA;",
		"An attacker could hijack the session by stealing the cookie.",
	}
	random := rand.New(rand.NewPCG(1, 2))
	bodies := make([]string, 1009)
	for i := range bodies {
		var body strings.Builder
		for range 2 + random.IntN(22) {
			body.WriteString(sentences[random.IntN(len(sentences))] + " ")
		}
		bodies[i] = "&lt;p&gt;" + body.String() + "&lt;/p&gt;&#xA;"
	}
	return bodies
}
