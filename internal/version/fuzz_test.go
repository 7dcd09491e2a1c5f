package version_test

import (
	"testing"

	"synat/internal/version"
)

// Sorting, and the search for an upgrade, end only under a total order.
func FuzzVersionsAreTotallyOrdered(f *testing.F) {
	f.Add("1.2.0rc1", "1:1.2-3~a", "v1.2+x")
	f.Fuzz(func(t *testing.T, a, b, c string) {
		for _, o := range []version.Order{"", "deb", "rpm", "npm"} {
			ab, bc, ac := o.Compare(a, b), o.Compare(b, c), o.Compare(a, c)
			if o.Compare(a, a) != 0 || ab != -o.Compare(b, a) || ab <= 0 && bc <= 0 && ac != min(ab, bc) {
				t.Errorf("%q: %q, %q and %q compare as %d, %d and %d", o, a, b, c, ab, bc, ac)
			}
			if b == "" || c == "" {
				continue
			}
			if got := o.Upgrade(a, [][]string{{b}, {c}}); o.Compare(got, b) < 0 || o.Compare(got, c) < 0 {
				t.Errorf("%q: %q is below %q or %q", o, got, b, c)
			}
		}
	})
}
