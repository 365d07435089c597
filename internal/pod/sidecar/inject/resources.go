package inject

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/internal/pod/sidecar/expr"
	"refit.dev/refit/internal/pod/sidecar/spec"
)

// Expression is one of a resource policy's.
type Expression struct {
	Text     string
	Resource corev1.ResourceName
	Limit    bool
	Path     *field.Path
}

// Expressions lists those that are not empty, limits first.
func Expressions(policy *pub.SidecarResourcesPolicy, path *field.Path) []Expression {
	var all []Expression
	add := func(group string, written *pub.SidecarExpressions) {
		if at := path.Child("resourcesExpr", group); written != nil {
			all = append(all,
				Expression{written.CPU, corev1.ResourceCPU, group == "limits", at.Child("cpu")},
				Expression{written.Memory, corev1.ResourceMemory, group == "limits", at.Child("memory")})
		}
	}
	add("limits", policy.ResourcesExpr.Limits)
	add("requests", policy.ResourcesExpr.Requests)
	return slices.DeleteFunc(all, func(e Expression) bool { return strings.TrimSpace(e.Text) == "" })
}

func (in *injection) resources(policy *pub.SidecarResourcesPolicy, path *field.Path) (result corev1.ResourceRequirements, _ *field.Error) {
	pattern, err := regexp.Compile(policy.TargetContainersNameRegex)
	if err != nil {
		return result, field.Invalid(path.Child("targetContainersNameRegex"), policy.TargetContainersNameRegex, err.Error())
	}
	natives := slices.DeleteFunc(slices.Clone(in.pod.Spec.InitContainers), func(c corev1.Container) bool { return !spec.Native(&c) })
	targets := slices.DeleteFunc(append(natives, in.pod.Spec.Containers...), func(c corev1.Container) bool {
		return in.declared[c.Name] != "" || !pattern.MatchString(c.Name)
	})
	if len(targets) == 0 {
		return result, field.Invalid(path.Child("targetContainersNameRegex"), pattern.String(), "no containers match; widen it, or narrow the set's selector")
	}
	result = corev1.ResourceRequirements{Limits: corev1.ResourceList{}, Requests: corev1.ResourceList{}}
	for _, e := range Expressions(policy, path) {
		given, bounded := combine(targets, e, policy.TargetContainersMode)
		if !bounded {
			continue
		}
		amount, err := expr.Evaluate(e.Text, string(e.Resource), given)
		if err != nil {
			return result, field.Invalid(e.Path, e.Text, err.Error())
		}
		if e.Limit {
			result.Limits[e.Resource] = amount
			continue
		}
		if limit, limited := result.Limits[e.Resource]; limited && amount.Cmp(limit) > 0 {
			return result, field.Invalid(e.Path, e.Text, fmt.Sprintf("gives %s for this pod, more than the limit of %s", &amount, &limit))
		}
		result.Requests[e.Resource] = amount
	}
	return result, nil
}

// combine reports false if a target has no limit.
func combine(targets []corev1.Container, e Expression, mode string) (total resource.Quantity, bounded bool) {
	for i := range targets {
		amount, found := targets[i].Resources.Requests[e.Resource]
		if e.Limit {
			if amount, found = targets[i].Resources.Limits[e.Resource]; !found {
				return total, false
			}
		}
		switch {
		case !found:
		case !expr.InRange(amount): // Evaluate refuses it.
			return amount, true
		case mode != pub.TargetsMax:
			total.Add(amount)
		case amount.Cmp(total) > 0:
			total = amount
		}
	}
	return total, true
}
