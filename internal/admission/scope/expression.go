package scope

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/selection"
)

const (
	// maxExpression keeps a condition far below the API server's limits of size and
	// cost, and quick to compile. It holds about 400 unlike selectors, or 2,000 that
	// differ in one value.
	maxExpression = 32 << 10
	everything    = "true"
	// absent stands for a missing label. No label can have it as its value.
	absent           = "!"
	namespaceSubject = "request.namespace"

	controllers       = `object.metadata.?ownerReferences.orValue([]).filter(o, o.?controller.orValue(false))`
	controllerSubject = controllers + `.map(o, o.apiVersion.split("/")[0] + "/" + o.kind + "/" + o.name)[?0].orValue("!")`
	// A Deployment names a ReplicaSet after itself and the hash that it labels the pods with.
	deploymentSubject = controllers + `.map(o, o.kind == "ReplicaSet" && o.name.endsWith("-" + object.metadata.?labels[?"pod-template-hash"].orValue("!")),` +
		` o.name.substring(0, o.name.lastIndexOf("-")))[?0].orValue("!")`
)

// A term tests whether a subject is among the values. Without values, the
// subject is itself the test.
type term struct {
	subject string
	negated bool
	values  []string
}

// A clause holds if all its terms do. The first is the most telling.
type clause []term

func literal(text string) string { return strconv.QuoteToASCII(text) }

func labelSubject(key string) string {
	return "object.metadata.?labels[?" + literal(key) + "].orValue(" + literal(absent) + ")"
}

func (t term) String() string {
	if t.values == nil {
		return "(" + t.subject + ")"
	}
	quoted := make([]string, len(t.values))
	for i, value := range t.values {
		quoted[i] = literal(value)
	}
	test := t.subject + " in [" + strings.Join(quoted, ",") + "]"
	if t.negated {
		return "!(" + test + ")"
	}
	return test
}

func (c clause) String() string {
	parts := make([]string, len(c))
	for i, t := range c {
		parts[i] = t.String()
	}
	return cmp.Or(strings.Join(parts, " && "), everything)
}

// rank is lower for terms that fewer pods are likely to pass.
func (t term) rank() int {
	requiresLabel := t.values != nil && t.subject != namespaceSubject && slices.Contains(t.values, absent) == t.negated
	switch {
	case requiresLabel && !t.negated:
		return 0
	case requiresLabel:
		return 1
	case t.subject == namespaceSubject && !t.negated:
		return 2
	default:
		return 3
	}
}

// clause also returns the part of the namespace selector that CEL cannot test,
// as it does not see a namespace's labels. A malformed selector selects nothing.
func (i Interest) clause() (c clause, namespaces []metav1.LabelSelectorRequirement, ok bool) {
	onPod, podOK := requirements(i.Labels)
	onNamespace, namespaceOK := requirements(i.Namespaces)
	if i.Controller != "" {
		c = append(c, term{subject: controllerSubject, values: []string{i.Controller}})
	}
	if i.Deployment != "" {
		c = append(c, term{subject: deploymentSubject, values: []string{i.Deployment}})
	}
	for _, r := range onPod {
		c = append(c, termOf(labelSubject(r.Key), r))
	}
	for _, r := range onNamespace {
		if r.Key == corev1.LabelMetadataName {
			c = append(c, termOf(namespaceSubject, r))
		} else {
			namespaces = append(namespaces, r)
		}
	}
	if i.Namespace != "" {
		c = append(c, term{subject: namespaceSubject, values: []string{i.Namespace}})
	}
	if i.OwnerPrefix != "" {
		c = append(c, term{subject: "object.metadata.?ownerReferences.orValue([]).exists(o, o.name.startsWith(" + literal(i.OwnerPrefix) + "))"})
	}
	if i.Condition != "" {
		c = append(c, term{subject: i.Condition})
	}
	slices.SortStableFunc(c, func(a, b term) int { return cmp.Compare(a.rank(), b.rank()) })
	return c, namespaces, podOK && namespaceOK
}

// requirements gives a selector in one form and order, however it was written.
func requirements(selector *metav1.LabelSelector) ([]metav1.LabelSelectorRequirement, bool) {
	compiled, err := metav1.LabelSelectorAsSelector(selector)
	if err != nil {
		return nil, false
	}
	parsed, _ := compiled.Requirements()
	var all []metav1.LabelSelectorRequirement
	for _, r := range parsed {
		operator := metav1.LabelSelectorOpIn
		switch r.Operator() {
		case selection.NotIn:
			operator = metav1.LabelSelectorOpNotIn
		case selection.Exists:
			operator = metav1.LabelSelectorOpExists
		case selection.DoesNotExist:
			operator = metav1.LabelSelectorOpDoesNotExist
		default:
		}
		all = append(all, metav1.LabelSelectorRequirement{Key: r.Key(), Operator: operator, Values: slices.Sorted(maps.Keys(r.Values()))})
	}
	return all, true
}

func termOf(subject string, r metav1.LabelSelectorRequirement) term {
	t := term{subject: subject, values: r.Values, negated: r.Operator == metav1.LabelSelectorOpNotIn || r.Operator == metav1.LabelSelectorOpExists}
	if len(r.Values) == 0 {
		t.values = []string{absent}
	}
	return t
}

// broadenings each let more requests through, in fewer words.
var broadenings = []func(clause) clause{
	func(c clause) clause { return c },
	func(c clause) clause { return c[:min(1, len(c))] },
	func(c clause) clause {
		if len(c) > 0 && c[0].rank() == 0 {
			return clause{{subject: c[0].subject, negated: true, values: []string{absent}}}
		}
		return c[:min(1, len(c))]
	},
}

// expression holds for every request that one of the clauses holds for, and for
// no other unless that would take too many words.
func expression(clauses []clause) string {
	for _, broaden := range broadenings {
		if text := anyOf(clauses, broaden); len(text) <= maxExpression {
			return text
		}
	}
	return everything
}

// anyOf writes clauses that differ only in their first term's values as one.
func anyOf(clauses []clause, broaden func(clause) clause) string {
	merged := map[string]clause{}
	for _, c := range clauses {
		if c = broaden(c); len(c) == 0 {
			return everything
		}
		if c[0].negated || c[0].values == nil {
			merged[c.String()] = c
			continue
		}
		key := c[0].subject + "\n" + c[1:].String()
		if merged[key] == nil {
			merged[key] = slices.Concat(clause{{subject: c[0].subject}}, c[1:])
		}
		merged[key][0].values = append(merged[key][0].values, c[0].values...)
	}
	var parts []string
	for _, c := range merged {
		c[0].values = slices.Compact(slices.Sorted(slices.Values(c[0].values)))
		parts = append(parts, c.String())
	}
	slices.Sort(parts)
	return strings.Join(parts, " || ")
}

// either widens an expression that is in force. The leader tidies it later.
func either(present, added string) string {
	switch {
	case slices.Contains(strings.Split(present, " || "), added):
		return present
	case present == everything, len(present)+len(added) > 2*maxExpression:
		return everything
	default:
		return present + " || " + added
	}
}
