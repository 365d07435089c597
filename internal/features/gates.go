// Package features holds the feature gates, as a value that main passes down.
package features

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Gates says which features are on. The zero value holds the defaults. A copy
// never sees a later Set on the original, so it is safe to share.
type Gates struct {
	asked map[Gate]bool
	// withoutSidecarSet moves the default of PodWebhook to off.
	withoutSidecarSet bool
	changed           map[Gate]Change
}

// Change is a gate whose value is not its default, or not what was asked for.
type Change struct {
	Gate    Gate
	Enabled bool
	Reason  string
}

// Parse reads a list such as "A=true,B=false". An empty list means the defaults.
func Parse(list string) (Gates, error) {
	var gates Gates
	err := gates.Set(list)
	return gates, err
}

// Enabled reports whether a gate is on.
func (g Gates) Enabled(gate Gate) bool {
	if change, ok := g.changed[gate]; ok {
		return change.Enabled
	}
	return definitions[gate].on
}

// Changes lists, by name, the gates that something moved, and what moved them.
func (g Gates) Changes() []Change {
	return slices.SortedFunc(maps.Values(g.changed), func(a, b Change) int {
		return strings.Compare(string(a.Gate), string(b.Gate))
	})
}

// All lists every gate by name.
func All() []Gate {
	return slices.Sorted(maps.Keys(definitions))
}

// WithCustomResources applies the legacy variable CUSTOM_RESOURCE_ENABLE: a
// list of kinds that lacks SidecarSet makes PodWebhook default to off.
func (g Gates) WithCustomResources(kinds string) Gates {
	names := splitList(kinds)
	g.withoutSidecarSet = len(names) > 0 && !slices.Contains(names, "SidecarSet")
	return g.resolved()
}

// Set adds a list to those given before, so that the flag can be repeated.
// The last value of a gate wins. After an error nothing has changed.
func (g *Gates) Set(list string) error {
	asked := map[Gate]bool{}
	maps.Copy(asked, g.asked)
	for _, item := range splitList(list) {
		name, value, _ := strings.Cut(item, "=")
		gate := Gate(strings.TrimSpace(name))
		if canonical, ok := aliases[gate]; ok {
			gate = canonical
		}
		if _, known := definitions[gate]; !known && gate != allAlpha && gate != allBeta {
			return fmt.Errorf("unknown feature gate %q; the gates are %v", gate, All())
		}
		on, err := strconv.ParseBool(strings.TrimSpace(value))
		if err != nil {
			return fmt.Errorf("feature gate %q needs a value: write %s=true or %[2]s=false", item, gate)
		}
		asked[gate] = on
	}
	*g = Gates{asked: asked, withoutSidecarSet: g.withoutSidecarSet}.resolved()
	return nil
}

// String returns what was asked for, in the form that Parse reads.
func (g Gates) String() string {
	var items []string
	for _, gate := range slices.Sorted(maps.Keys(g.asked)) {
		items = append(items, fmt.Sprintf("%s=%t", gate, g.asked[gate]))
	}
	return strings.Join(items, ",")
}

// Type names the flag's value in usage text.
func (Gates) Type() string { return "gates" }

func (g Gates) resolved() Gates {
	g.changed = map[Gate]Change{}
	move := func(gate Gate, on bool, reason string) {
		if g.Enabled(gate) != on {
			g.changed[gate] = Change{Gate: gate, Enabled: on, Reason: reason}
		}
	}
	if g.withoutSidecarSet {
		move(PodWebhook, false, "CUSTOM_RESOURCE_ENABLE lacks SidecarSet")
	}
	for gate, defined := range definitions {
		if on, ok := g.asked[gate]; ok {
			move(gate, on, "set by --feature-gates")
		} else if on, ok := g.asked[defined.group]; ok {
			move(gate, on, fmt.Sprintf("set by %s=%t", defined.group, on))
		}
	}
	for _, rule := range rules {
		if g.Enabled(rule.Cause) != rule.Value {
			continue
		}
		for _, target := range rule.Targets {
			move(target, rule.Value, fmt.Sprintf("forced by %s=%t", rule.Cause, rule.Value))
		}
	}
	return g
}

func splitList(list string) []string {
	var items []string
	for item := range strings.SplitSeq(list, ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}
