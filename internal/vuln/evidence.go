package vuln

import "time"

// A Kind says what a piece of evidence shows.
type Kind string

// The kinds of evidence.
const (
	KEV        Kind = "kev"        // listed by CISA as known exploited
	Exploited  Kind = "exploited"  // exploited according to the user's own list
	ExploitDB  Kind = "exploitdb"  // an entry in Exploit-DB
	Metasploit Kind = "metasploit" // a Metasploit module
	Nuclei     Kind = "nuclei"     // a nuclei template
	PoC        Kind = "poc"        // a proof of concept on GitHub
)

// Kinds lists every kind, the strongest first.
func Kinds() []Kind { return []Kind{KEV, Exploited, Metasploit, ExploitDB, Nuclei, PoC} }

// Evidence is one dated sign that a vulnerability is, or can be, exploited.
type Evidence struct {
	ID   string    `json:"id"` // of the vulnerability
	Kind Kind      `json:"kind"`
	Date time.Time `json:"date"` // a day on which it was certainly public

	// Undated marks evidence from a feed that does not say when an entry was
	// added. Date is then only an upper bound, such as the day it was first seen.
	Undated bool `json:"undated,omitempty"`

	Ref string `json:"ref,omitempty"` // the module, template, entry or repository

	Due        time.Time `json:"due,omitzero"`         // KEV's deadline for US agencies
	Ransomware bool      `json:"ransomware,omitempty"` // known to be used by ransomware
}

// An EPSSScore is FIRST's chance of exploitation in the next 30 days.
type EPSSScore struct {
	Probability float32 `json:"probability"`
	Percentile  float32 `json:"percentile"`
}

// EPSS holds one day's scores. A CVE that is absent is unknown, not zero.
type EPSS struct {
	Date   time.Time
	Model  string // such as "v2025.03.14"
	Scores map[string]EPSSScore
}
