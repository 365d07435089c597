package demo

import (
	"testing"
)

func TestComparisonNoticesEveryDifference(t *testing.T) {
	old := podFacts{name: "web-a", uid: "1", node: "node-1", ip: "10.0.0.1", image: "app:1"}
	for name, test := range map[string]struct {
		edit func(*podFacts)
		want string
		kept bool
	}{
		"image": {func(p *podFacts) { p.image = "app:2" }, "  1 of 1 pods kept their UID, node and IP.", true},
		"IP":    {func(p *podFacts) { p.ip = "10.0.0.2" }, "  0 of 1 pods kept their UID, node and IP.", false},
		"node":  {func(p *podFacts) { p.node = "node-2" }, "  0 of 1 pods kept their UID, node and IP.", false},
		"UID":   {func(p *podFacts) { p.uid = "2" }, "  0 of 1 pods kept their UID, node and IP. Deleted: 1. New: 1.", false},
	} {
		now := old
		test.edit(&now)
		result := compare([]podFacts{old}, []podFacts{now})
		lines := result.lines()
		if got := lines[len(lines)-1].String(); got != test.want || result.allKept() != test.kept {
			t.Errorf("other %s: %q, all kept: %t", name, got, result.allKept())
		}
	}
}
