// Package scope keeps the pod webhooks as narrow as the objects that exist, so
// that a manager which is down stops only pods that asked for Refit.
//
// The installer creates the entries without rules, which match nothing. The
// manager owns their rules and match conditions. Any replica widens them before
// it admits an object; only the leader narrows them.
package scope

import (
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/api/apps/pub"
)

// The mutating entries for new pods.
const (
	// Required fails closed.
	Required = "mpod.kb.io"
	// Optional is skipped if the manager does not answer within a second.
	Optional = "mpodoptional.kb.io"
)

// Hook is a webhook entry whose reach follows interests.
type Hook struct {
	Name       string
	Validating bool
	// Rules are in force while any interest names the hook.
	Rules []admissionv1.RuleWithOperations
	// Only, if set, is a CEL expression that a request must satisfy as well.
	Only string
}

// Interest describes requests that a hook must see. Empty fields restrict nothing.
type Interest struct {
	Hook       string                `json:"hook"`
	Namespace  string                `json:"namespace,omitempty"`
	Namespaces *metav1.LabelSelector `json:"namespaces,omitempty"`
	Labels     *metav1.LabelSelector `json:"labels,omitempty"`
	// OwnerPrefix begins the name of one of the pod's owners.
	OwnerPrefix string `json:"ownerPrefix,omitempty"`
	// Controller is the pod's, as ControllerOf writes it.
	Controller string `json:"controller,omitempty"`
	// Deployment is the name of the one that made the pod's ReplicaSet.
	Deployment string `json:"deployment,omitempty"`
	// Condition is CEL of Refit's own. It must hold no text of a user's.
	Condition string `json:"-"`
}

// ControllerOf names a workload in any version of its kind.
func ControllerOf(workload pub.TargetReference) string {
	group, _, _ := strings.Cut(workload.APIVersion, "/")
	return group + "/" + workload.Kind + "/" + workload.Name
}

// Source is a kind whose objects take an interest in pods.
type Source struct {
	// Object and List are empty values of the stored version.
	Object    client.Object
	List      client.ObjectList
	Interests func(client.Object) []Interest
}

// SourceOf adapts a typed function.
func SourceOf[T client.Object](object T, list client.ObjectList, interests func(T) []Interest) Source {
	return Source{Object: object, List: list, Interests: func(object client.Object) []Interest {
		if typed, ok := object.(T); ok {
			return interests(typed)
		}
		return nil
	}}
}

// Rule covers operations on a core resource.
func Rule(resource string, operations ...admissionv1.OperationType) admissionv1.RuleWithOperations {
	return admissionv1.RuleWithOperations{Operations: operations, Rule: admissionv1.Rule{
		APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{resource}, Scope: new(admissionv1.AllScopes),
	}}
}
