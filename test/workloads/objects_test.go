package workloads

import (
	"context"
	"errors"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"refit.dev/refit/test/suite"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	hookLabel  = `labelsHandler: {hook: held}`
	hookedPods = `template: {metadata: {labels: {hook: held}}}`
	hold       = `labels: {hook: held}`
	release    = `labels: {hook: null}`
)

// refusedAt returns the fields that an error of status 422 names.
func (s *scene) refusedAt(err error) (fields []string) {
	s.Helper()
	refusal, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok || refusal.ErrStatus.Code != 422 {
		s.Fatalf("want status 422, got %v", err)
	}
	for _, cause := range refusal.ErrStatus.Details.Causes {
		fields = append(fields, cause.Field)
	}
	slices.Sort(fields)
	return fields
}

func (s *scene) vanished(object client.Object) {
	s.Helper()
	s.Eventually(func() error {
		if err := api.Get(s.Context(), client.ObjectKeyFromObject(object), object); !apierrors.IsNotFound(err) {
			return errors.Join(errors.New(object.GetName()+" still exists"), err)
		}
		return nil
	})
}

// policy adds a Validating or Mutating admission policy for the scene's
// namespace. It takes effect a moment later, and ends when lift is called.
func (s *scene) policy(kind, resource, operation, spec, binding string) (lift func()) {
	s.Helper()
	head := `apiVersion: admissionregistration.k8s.io/v1, metadata: {name: ` + s.namespace + `}, kind: ` + kind + `AdmissionPolicy`
	objects := []*unstructured.Unstructured{
		s.add(head + `, spec: {` + spec + `, matchConstraints: {
			namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: ` + s.namespace + `}},
			resourceRules: [{apiGroups: [""], apiVersions: [v1], resources: [` + resource + `], operations: [` + operation + `]}]}}`),
		s.add(head + `Binding, spec: {policyName: ` + s.namespace + `, ` + binding + `}`),
	}
	lift = func() {
		for _, object := range objects {
			s.Must(client.IgnoreNotFound(api.Delete(context.WithoutCancel(s.Context()), object)))
		}
	}
	s.Cleanup(lift)
	return lift
}

func (s *scene) forbid(resource, operation, unless string) (lift func()) {
	s.Helper()
	return s.policy("Validating", resource, operation,
		`validations: [{expression: "`+unless+`", message: not in this namespace}]`, `validationActions: [Deny]`)
}

// claims maps the name of the pod that each claim is for to the claim's UID.
// Claims that are being deleted are left out.
func (s *scene) claims() map[string]types.UID {
	s.Helper()
	var list corev1.PersistentVolumeClaimList
	s.list(&list)
	claims := map[string]types.UID{}
	for _, claim := range list.Items {
		if claim.DeletionTimestamp == nil {
			claims[strings.TrimPrefix(claim.Name, "data-")] = claim.UID
		}
	}
	return claims
}

func (s *scene) claimsAreThoseOf(owners pods) {
	s.Helper()
	s.Eventually(func() error { return suite.Differs("claims", owners.names(), sortedKeys(s.claims())) })
}

// revisions maps each revision's name to its number.
func (s *scene) revisions() map[string]int64 {
	s.Helper()
	var list appsv1.ControllerRevisionList
	s.list(&list)
	numbers := map[string]int64{}
	for _, revision := range list.Items {
		numbers[revision.Name] = revision.Revision
	}
	return numbers
}

// split waits until the set is settled with so many pods on each image.
func (s *scene) split(old, updated int) pods {
	s.Helper()
	s.podsWhere(old, func(pod *corev1.Pod) bool { return imageOf(pod) == oldImage })
	all := s.settled()
	suite.Same(s, "old and updated pods", []int{old, updated}, []int{len(all.running(oldImage)), len(all.running(newImage))})
	return all
}

// store writes an object and its status with the identity that this cluster gives it.
func (s *scene) store(object *unstructured.Unstructured) {
	s.Helper()
	status := object.Object["status"]
	object.SetNamespace(s.namespace)
	object.SetUID("")
	object.SetResourceVersion("")
	s.Must(api.Create(s.Context(), object))
	if status != nil {
		object.Object["status"] = status
		s.Must(api.Status().Update(s.Context(), object))
	}
}

// refusesPod waits until a policy against a pod of that name is in force.
func (s *scene) refusesPod(name string) {
	s.Helper()
	s.Eventually(func() error {
		probe := &corev1.Pod{ObjectMeta: s.meta(name), Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: oldImage}}}}
		return suite.Differs("refused", true, api.Create(s.Context(), probe, client.DryRunAll) != nil)
	})
}
