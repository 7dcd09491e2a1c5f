package version_test

import (
	"cmp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"synat/internal/version"
)

func TestOrders(t *testing.T) {
	for order, rising := range map[version.Order]string{
		"deb":    "1.2~rc1-1 1.2-1 1.2-1+deb10u2 1.2-1+deb10u10 1.2-9 1.2a-1 1.2.1-1 1.10-1 1:0.9-1",
		"rpm":    "2.2.6-50.el8 2.2.6-50.el8_7.1 2.2.6-51.el8 1:1.0-1.el8",
		"apk":    "1.1.1_rc1-r0 1.1.1-r0 1.1.1-r10 1.1.1b-r1 1.1.1k-r0 3.0.0-r0",
		"golang": "v0.0.0-20200101000000-abc v0.0.0-20210101000000-0ab v0.1.0 v1.2.1-0.20210101000000-abc 1.2.1 go1.9 v3.2.2+incompatible",
		"npm":    "1.0.0-alpha.2 1.0.0-beta.1 1.0.0-next.1 1.0.0 1.0.1 1.10.0",
		"pypi":   "1.0.dev1 1.0a1 1.0b2 1.0rc1 1.0 1.0.post1 1.0.1 1!0.1",
		"maven":  "2.0-beta9 2.0-M1 2.0-rc1 2.0.0.RELEASE 2.0.1 2.9.10 2.9.10.8 2.10",
		"":       "1.1.1 1.1.1b 1.1.1w 1.1.2",
	} {
		list := strings.Fields(rising)
		for i, a := range list {
			for j, b := range list {
				if got := order.Compare(a, b); got != cmp.Compare(i, j) {
					t.Errorf("%s: comparing %s with %s gives %d", order, a, b, got)
				}
			}
		}
	}
}

func TestUpgrade(t *testing.T) {
	for _, c := range []struct{ why, installed, flaws, want string }{
		{"the latest of the fixes", "1.2", "1.9; 1.10; 1.3", "1.10"},
		{"the installed branch", "9.0.109", "11.0.14 10.1.49 9.0.112; 11.0.12 9.0.110", "9.0.112"},
		{"a branch below the installed one is passed over", "2.13.2", "2.3.1 2.12.2 2.15.0", "2.15.0"},
		{"the new branch has a later fix", "2.2.0", "2.2.5 3.0.2; 3.0.1", "3.0.2"},
		{"a later patch of a fixed branch", "1.18.1", "1.18.9 1.19.4; 1.18.10", "1.18.10"},
		{"a branch that was never fixed", "2.2.0", "2.2.5 2.4.1; 2.3.0", "2.4.1"},
		{"no installed version", "", "2.4.50; 2.4.51", "2.4.51"},
	} {
		var flaws [][]string
		for fixed := range strings.SplitSeq(c.flaws, ";") {
			flaws = append(flaws, strings.Fields(fixed))
		}
		if got := version.Order("maven").Upgrade(c.installed, flaws); got != c.want {
			t.Errorf("%s: got %s, want %s", c.why, got, c.want)
		}
	}
}

func TestAnUpgradeReachesAFixOfEveryFlaw(t *testing.T) {
	text := rapid.StringMatching(`v?[0-3](\.[0-3]){0,2}(-rc1|~a|-1|é)?`)
	rapid.Check(t, func(t *rapid.T) {
		order := rapid.SampledFrom([]version.Order{"", "deb", "npm"}).Draw(t, "order")
		flaws := rapid.SliceOfN(rapid.SliceOfN(text, 1, 3), 1, 4).Draw(t, "flaws")
		target := order.Upgrade(text.Draw(t, "installed"), flaws)
		for _, fixed := range flaws {
			if order.Compare(target, slices.MinFunc(fixed, order.Compare)) < 0 {
				t.Fatalf("%s is below all of %v", target, fixed)
			}
		}
	})
}

// Upgrade sorts and searches, which needs a total order.
func FuzzTheOrderIsTotal(f *testing.F) {
	f.Add("1:1.2~rc1-1+deb10u2", "v1.2.0-0.2021+x", "1.2.0.RELEASE")
	f.Fuzz(func(t *testing.T, a, b, c string) {
		for _, o := range []version.Order{"", "deb", "apk", "npm"} {
			ab, bc, ac := o.Compare(a, b), o.Compare(b, c), o.Compare(a, c)
			if o.Compare(a, a) != 0 || ab != -o.Compare(b, a) || ab*bc >= 0 && ac != cmp.Or(ab, bc) {
				t.Fatalf("%s: got %d, %d and %d", o, ab, bc, ac)
			}
			if target := o.Upgrade(a, [][]string{{b}, {b, c}}); o.Compare(target, b) < 0 {
				t.Fatalf("%s: %q is below the only fix of a flaw", o, target)
			}
		}
	})
}
