package advise

import "testing"

func TestOnlyUpgrades(t *testing.T) {
	for advice, want := range map[string]bool{
		"Patch": true, "Apply the fixes.": true, "Version 1.7": true, "Upgrade Log4j to 2.17.1": true,
		"Require TLS 1.2": false, "Block 127.0.0.1 too": false, "Update the session id": false, "HSTS": false,
	} {
		if onlyUpgrades(advice) != want {
			t.Errorf("%q: want %v", advice, want)
		}
	}
}
