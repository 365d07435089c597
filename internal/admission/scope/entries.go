package scope

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

const (
	selectedCondition = "refit.dev/selected"
	affectedCondition = "refit.dev/affected"
	entrySuffix       = ".kb.io"
	// maxVariants bounds the entries of one hook. Further namespace selectors are
	// taken to match every namespace.
	maxVariants = 16
)

// entry serves both configurations: a validating entry only lacks one field.
type entry = admissionv1.MutatingWebhook

// A variant is a copy of a hook's entry for the interests that select
// namespaces by the same labels.
type variant struct {
	namespaces []metav1.LabelSelectorRequirement
	clauses    []clause
}

func (h Hook) variantPrefix() string { return strings.TrimSuffix(h.Name, entrySuffix) + ".namespaces-" }

func (h Hook) isVariant(e entry) bool { return strings.HasPrefix(e.Name, h.variantPrefix()) }

// sort groups the hook's interests by the name of the entry that suits them.
func (h Hook) sort(interests []Interest) map[string]*variant {
	variants := map[string]*variant{h.Name: {}}
	for _, interest := range interests {
		if interest.Hook != h.Name {
			continue
		}
		c, namespaces, ok := interest.clause()
		if !ok {
			continue
		}
		name := h.Name
		if namespaces != nil {
			sum := sha256.Sum256(fmt.Append(nil, namespaces))
			name = fmt.Sprintf("%s%x%s", h.variantPrefix(), sum[:8], entrySuffix)
		}
		if variants[name] == nil {
			variants[name] = &variant{namespaces: namespaces}
		}
		variants[name].clauses = append(variants[name].clauses, c)
	}
	return variants
}

// cover returns the entries with the hook made to cover the interests. With
// keep, it also covers all that it did.
func (h Hook) cover(entries []entry, interests []Interest, keep bool) []entry {
	index := func(name string) int { return slices.IndexFunc(entries, func(e entry) bool { return e.Name == name }) }
	if index(h.Name) < 0 {
		return entries
	}
	variants := h.sort(interests)
	entries = slices.DeleteFunc(slices.Clone(entries), func(e entry) bool { return !keep && h.isVariant(e) && variants[e.Name] == nil })
	base, general := entries[index(h.Name)], variants[h.Name].clauses
	delete(variants, h.Name)
	room := maxVariants - len(slices.DeleteFunc(slices.Clone(entries), func(e entry) bool { return !h.isVariant(e) }))
	for _, name := range slices.Sorted(maps.Keys(variants)) {
		v := variants[name]
		if index(name) < 0 && room <= 0 {
			general = append(general, v.clauses...)
			continue
		}
		if index(name) < 0 {
			entries, room = append(entries, entry{Name: name}), room-1
		}
		at := index(name)
		entries[at] = h.aim(v.from(base, entries[at]), v.clauses, keep)
	}
	entries[index(h.Name)] = h.aim(base, general, keep)
	return entries
}

// from copies the installer's entry, with what a platform has added to it.
func (v *variant) from(base, present entry) entry {
	e := base
	e.Name, e.Rules, e.MatchConditions = present.Name, present.Rules, present.MatchConditions
	selector := ptr.Deref(base.NamespaceSelector, metav1.LabelSelector{})
	// Additions go last, where a platform would put them on this entry too.
	selector.MatchExpressions = slices.Concat(v.namespaces, selector.MatchExpressions)
	e.NamespaceSelector = &selector
	return e
}

// aim sets what the manager owns of an entry, and leaves others' conditions.
func (h Hook) aim(e entry, clauses []clause, keep bool) entry {
	if keep && len(clauses) == 0 {
		return e
	}
	selected := expression(clauses)
	if keep && len(e.Rules) > 0 {
		selected = either(conditionOf(e, selectedCondition), selected)
	}
	e.Rules = nil
	if len(clauses) == 0 {
		return withCondition(withCondition(e, selectedCondition, ""), affectedCondition, "")
	}
	e.Rules = h.Rules
	return withCondition(withCondition(e, selectedCondition, selected), affectedCondition, h.Only)
}

func conditionOf(e entry, name string) string {
	for _, condition := range e.MatchConditions {
		if condition.Name == name {
			return condition.Expression
		}
	}
	return everything
}

// withCondition removes a condition that would restrict nothing.
func withCondition(e entry, name, text string) entry {
	e.MatchConditions = slices.Clone(e.MatchConditions)
	at := slices.IndexFunc(e.MatchConditions, func(c admissionv1.MatchCondition) bool { return c.Name == name })
	switch needless := text == "" || text == everything; {
	case needless && at >= 0:
		e.MatchConditions = slices.Delete(e.MatchConditions, at, at+1)
	case at >= 0:
		e.MatchConditions[at].Expression = text
	case !needless:
		e.MatchConditions = append(e.MatchConditions, admissionv1.MatchCondition{Name: name, Expression: text})
	}
	return e
}
