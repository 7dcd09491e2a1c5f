package prompted

import (
	"synat/internal/label"
	"synat/internal/thread"
)

// Examples returns five short threads, written for this purpose, with their
// labels: an OR, no attack, an AND, a chain, and one means to two ends.
func Examples() []label.Record {
	return []label.Record{
		example(thread.Thread{
			Title:    "Is a session cookie enough for my shop?",
			Question: "The shop runs on PHP. I fear that someone could hijack a session, either through XSS or by sniffing the traffic with Wireshark.",
			Answer:   "Both do happen. Set the HttpOnly flag and serve every page over HTTPS.",
		}, directReply{
			Events:      []replyEvent{{1, 3, "hijack", "session", ""}, {2, 3, "XSS", "", ""}, {3, 3, "sniffing", "traffic", "Wireshark"}},
			AchievedBy:  []replyGate{{1, [][]int{{2}, {3}}}},
			Mitigations: []replyMitigation{{5, "Set the HttpOnly flag", 2}, {5, "serve every page over HTTPS", 3}},
			CWE:         79, Stride: "spoofing",
		}),
		example(thread.Thread{
			Title:    "Certificate error after renewal",
			Question: "Since Monday nginx won't start. It says that the key does not match.",
			Answer:   "Point it at the new key file.",
		}, directReply{}),
		example(thread.Thread{
			Title:    "Risk of keeping the key beside the backups",
			Question: "To read the customer records, a thief would have to copy the backup and also guess the passphrase. Is that safe enough?",
			Answer:   "It depends on your users. Use a random key from a vault.",
		}, directReply{
			Events:      []replyEvent{{1, 2, "read", "customer records", ""}, {2, 2, "copy", "backup", ""}, {3, 2, "guess", "passphrase", ""}},
			AchievedBy:  []replyGate{{1, [][]int{{2, 3}}}},
			Mitigations: []replyMitigation{{5, "Use a random key from a vault", 3}},
			CWE:         521, Stride: "information-disclosure",
		}),
		example(thread.Thread{
			Title:    "Path traversal in the theme installer",
			Question: "Seen in version 2.4. Thanks for the project! With a crafted archive, the flaw lets a user overwrite the start script. From there they can execute commands.",
			Answer:   "Fixed: we now reject entries outside the theme folder.",
		}, directReply{
			Events: []replyEvent{
				{1, 1, "Path traversal", "theme installer", "crafted archive"}, {2, 4, "overwrite", "start script", ""}, {3, 5, "execute", "commands", ""},
			},
			AchievedBy:  []replyGate{{3, [][]int{{2}}}, {2, [][]int{{1}}}},
			Mitigations: []replyMitigation{{6, "reject entries outside the theme folder", 1}},
			CWE:         22, Stride: "elevation-of-privilege",
		}),
		example(thread.Thread{
			Title:    "Review my search query",
			Question: "I join the search word into the query. It works, but is slow.",
			Answer:   "Add an index. Worse, SQL injection lets anyone dump the user table or delete orders. Use prepared statements.",
		}, directReply{
			Events:      []replyEvent{{1, 5, "SQL injection", "", ""}, {2, 5, "dump", "user table", ""}, {3, 5, "delete", "orders", ""}},
			AchievedBy:  []replyGate{{2, [][]int{{1}}}, {3, [][]int{{1}}}},
			Mitigations: []replyMitigation{{6, "Use prepared statements", 1}},
			CWE:         89, Stride: "information-disclosure",
		}),
	}
}

func example(t thread.Thread, reply directReply) label.Record {
	g := grounding{record: label.Record{Thread: t}}
	g.add(t.Sentences(), reply)
	return g.record
}
