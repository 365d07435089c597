//go:build e2e

package e2e_test

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/test/lab"
)

// objectsOn returns one object of each kind whose status the node's agent writes, the pod first.
func objectsOn(t *testing.T, node *lab.Node, namespace string) []client.Object {
	t.Helper()
	pod := lab.AppPod(namespace, node.Name, node)
	pod.Annotations = map[string]string{"owner": "user"}
	cluster.StartPod(t, pod)
	objects := []client.Object{pod}
	for _, manifest := range []string{
		"{kind: NodeImage, metadata: {name: %[1]s}}",
		"{kind: NodePodProbe, metadata: {name: %[1]s}}",
		"{kind: ContainerRecreateRequest, metadata: {name: %[1]s, namespace: %[2]s}, spec: {podName: %[1]s, containers: [{name: app}]}}",
	} {
		object := &unstructured.Unstructured{}
		lab.Must(t, lab.Decode(fmt.Sprintf("{apiVersion: apps.kruise.io/v1alpha1, "+manifest[1:], node.Name, namespace), object))
		lab.Must(t, client.IgnoreAlreadyExists(cluster.Client.Create(t.Context(), object)))
		objects = append(objects, object)
	}
	return objects
}

func TestAgentIsConfinedToItsNode(t *testing.T) {
	t.Parallel()
	const otherNode, otherField = "only to what is on the node", "nothing of a pod but the annotation"
	const report = `{"metadata":{"annotations":{"apps.kruise.io/runtime-containers-meta":"{}"}}}`
	namespace := cluster.Namespace(t)
	own, foreign := objectsOn(t, cluster.Nodes[0], namespace), objectsOn(t, cluster.Nodes[1], namespace)
	agent, err := lab.NewClient(cluster.ConfigOf(t, cluster.Nodes[0].AwaitAgent(t)))
	lab.Must(t, err)
	writeStatus := func(as client.Client, object client.Object, patch string) error {
		// The agent's right to a request's status is update; to the others', patch.
		if object.GetObjectKind().GroupVersionKind().Kind == "ContainerRecreateRequest" {
			return retry.RetryOnConflict(retry.DefaultBackoff, func() error {
				lab.Must(t, cluster.Client.Get(t.Context(), client.ObjectKeyFromObject(object), object))
				return as.Status().Update(t.Context(), object, client.DryRunAll)
			})
		}
		return as.Status().Patch(t.Context(), object, client.RawPatch(types.MergePatchType, []byte(patch)), client.DryRunAll)
	}
	refused := func(what string, err error, phrase string) {
		t.Helper()
		if !apierrors.IsForbidden(err) || !strings.Contains(err.Error(), phrase) {
			t.Errorf("%s: want a refusal that says %q, got %v", what, phrase, err)
		}
	}

	for i := range own {
		kind := fmt.Sprintf("%T %s", own[i], own[i].GetObjectKind().GroupVersionKind().Kind)
		if err := writeStatus(agent, own[i], report); err != nil {
			t.Errorf("its own %s: %v", kind, err)
		}
		refused("another node's "+kind, writeStatus(agent, foreign[i], report), otherNode)
		refused("the spec of its own "+kind, agent.Patch(t.Context(), own[i], client.RawPatch(types.MergePatchType, []byte(report)), client.DryRunAll), "cannot patch")
		refused("deleting its own "+kind, agent.Delete(t.Context(), own[i], client.DryRunAll), "cannot delete")
	}
	for _, patch := range []string{
		`{"status":{"message":"changed"}}`,
		`{"status":{"conditions":[{"type":"Ready","status":"False"}]}}`,
		`{"status":{"startTime":null}}`,
		`{"metadata":{"labels":{"added":"yes"}}}`,
		`{"metadata":{"finalizers":["lab.test/added"]}}`,
		`{"metadata":{"annotations":{"added":"yes"}}}`,
		`{"metadata":{"annotations":{"owner":"agent"}}}`,
		`{"metadata":{"annotations":{"owner":null}}}`,
	} {
		refused(patch, writeStatus(agent, own[0], patch), otherField)
	}

	unbound := rest.CopyConfig(cluster.Config)
	unbound.Impersonate.UserName = "system:serviceaccount:kruise-system:refit-agent"
	nowhere, err := lab.NewClient(unbound)
	lab.Must(t, err)
	refused("the account without a node", writeStatus(nowhere, own[0], report), otherNode)

	for _, in := range []string{metav1.NamespaceAll, "kruise-daemon-config", lab.SystemNamespace, namespace} {
		refused("listing Secrets in "+in, agent.List(t.Context(), &corev1.SecretList{}, client.InNamespace(in)), "cannot list")
	}
	refused("the manager's keys", agent.Get(t.Context(), client.ObjectKeyFromObject(webhookSecret()), webhookSecret()), "cannot get")
}
