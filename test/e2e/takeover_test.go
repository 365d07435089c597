//go:build e2e

package e2e_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/test/lab"
	"refit.dev/refit/test/standin"
)

const inheritedObjects = "clonesets,statefulsets.apps.kruise.io,daemonsets.apps.kruise.io,podunavailablebudgets,sidecarsets"

// storeInherited stores objects as OpenKruise left them in a running cluster. The kubelets start their pods anew.
func storeInherited(t *testing.T, namespace string, alphaOnly bool) {
	t.Helper()
	text, err := os.ReadFile("testdata/inherited.json")
	lab.Must(t, err)
	var list unstructured.UnstructuredList
	lab.Must(t, list.UnmarshalJSON(text))
	uids := map[types.UID]types.UID{}
	for _, object := range list.Items {
		if object.GetNamespace() == "shop" {
			object.SetNamespace(namespace)
		}
		if alphaOnly {
			asAlpha(t, &object)
		}
		owners := object.GetOwnerReferences()
		for i := range owners {
			owners[i].UID = uids[owners[i].UID]
		}
		object.SetOwnerReferences(owners)
		uid, status := object.GetUID(), object.Object["status"]
		object.SetUID("")
		lab.Eventually(t, func() error { return cluster.Client.Create(t.Context(), &object) })
		if uids[uid] = object.GetUID(); status == nil {
			continue
		}
		kind, before := types.MergePatchType, &unstructured.Unstructured{Object: map[string]any{"status": status}}
		if object.GetKind() == "Pod" {
			kind = types.StrategicMergePatchType
		} else {
			lab.Must(t, unstructured.SetNestedField(before.Object, int64(1), "status", "observedGeneration"))
		}
		body, err := before.MarshalJSON()
		lab.Must(t, errors.Join(err, cluster.Client.Status().Patch(t.Context(), &object, client.RawPatch(kind, body))))
	}
}

// asAlpha gives an object the form that it has under a CRD with v1alpha1 alone.
func asAlpha(t *testing.T, object *unstructured.Unstructured) {
	t.Helper()
	older := func(kind, version string) string {
		if kind == "StatefulSet" {
			return version
		}
		return strings.Replace(version, "kruise.io/v1beta1", "kruise.io/v1alpha1", 1)
	}
	object.SetAPIVersion(older(object.GetKind(), object.GetAPIVersion()))
	owners := object.GetOwnerReferences()
	for i := range owners {
		owners[i].APIVersion = older(owners[i].Kind, owners[i].APIVersion)
	}
	object.SetOwnerReferences(owners)
	switch object.GetKind() {
	case "CloneSet":
		unstructured.RemoveNestedField(object.Object, "spec", "scaleStrategy", "enablePVCReuse")
		lab.Must(t, unstructured.SetNestedMap(object.Object, map[string]any{
			"type": "InPlaceIfPossible", "partition": int64(2), "maxSurge": int64(0), "maxUnavailable": "20%", "inPlaceUpdateStrategy": map[string]any{},
		}, "spec", "updateStrategy"))
	case "DaemonSet":
		hash, _, _ := unstructured.NestedString(object.Object, "status", "updateRevision")
		unstructured.RemoveNestedField(object.Object, "status", "updateRevision")
		lab.Must(t, unstructured.SetNestedField(object.Object, hash, "status", "daemonSetHash"))
	}
}

// inheritance is a stand-in for OpenKruise with running pods, which a client calls.
type inheritance struct {
	*testing.T
	namespace, identities string
	caller                *lab.Caller
}

func inherit(t *testing.T, alphaOnly bool, install func(manifests string)) *inheritance {
	t.Helper()
	lab.Eventually(t, func() error {
		_, err := lab.Try(refitProgram, "uninstall", "--yes", "--remove-crds")
		return err
	})
	clearRefit(t, lab.SystemNamespace)
	manifests, err := standin.Kruise("refit.dev/refit:dev", alphaOnly)
	lab.Must(t, err)
	install(manifests)
	in := &inheritance{T: t, namespace: cluster.Namespace(t)}
	t.Cleanup(func() {
		lab.Run(t, "kubectl", "delete", inheritedObjects, "--all", "-n", in.namespace)
		lab.Run(t, "kubectl", "delete", "controllerrevision/log-shipper-7c5f74869", "-n", lab.SystemNamespace, "--ignore-not-found")
	})
	storeInherited(t, in.namespace, alphaOnly)
	for _, pod := range in.pods() {
		cluster.AwaitReady(t, &pod)
		cluster.Exec(t, &pod, pod.Spec.Containers[len(pod.Spec.Containers)-1].Name, "sh", "-c", "hostname >/tmp/index.html; httpd -p 8080 -h /tmp")
	}
	in.caller, in.identities = cluster.Call(t, in.namespace, nil), in.identify()
	return in
}

func (in *inheritance) pods() []corev1.Pod {
	var pods corev1.PodList
	lab.Must(in, cluster.Client.List(in.Context(), &pods, client.InNamespace(in.namespace)))
	return pods.Items
}

func (in *inheritance) identify() string {
	return lab.Run(in, "kubectl", "get", "pods,controllerrevisions", "-n", in.namespace, "-o",
		`jsonpath={range .items[*]}{.metadata.name} {.metadata.uid} {.status.containerStatuses[*].restartCount}{"\n"}{end}`)
}

// admitsPod sends a dry run of a pod that the SidecarSet selects.
func (in *inheritance) admitsPod() (containers int, err error) {
	pod := lab.AppPod(in.namespace, "probe", cluster.Nodes[0])
	pod.Labels = map[string]string{"logs": "shipped"}
	err = cluster.Client.Create(context.Background(), pod, client.DryRunAll)
	return len(pod.Spec.Containers), err
}

// checkHandOver fails if admission has a gap, or if Refit leads while the old manager has a pod.
func (in *inheritance) checkHandOver(ctx context.Context) error {
	var service corev1.Service
	var lease coordinationv1.Lease
	var old corev1.PodList
	err := errors.Join(
		cluster.Client.Get(ctx, client.ObjectKey{Namespace: lab.SystemNamespace, Name: "kruise-webhook-service"}, &service),
		client.IgnoreNotFound(cluster.Client.Get(ctx, client.ObjectKey{Namespace: lab.SystemNamespace, Name: "kruise-manager"}, &lease)),
		cluster.Client.List(ctx, &old, client.InNamespace(lab.SystemNamespace), client.HasLabels{"control-plane"}, client.MatchingFields{"status.phase": "Running"}))
	if err != nil {
		return err
	}
	if holder := ptr.Deref(lease.Spec.HolderIdentity, ""); holder != "" && len(old.Items) > 0 {
		return fmt.Errorf("%s leads while %s runs", holder, old.Items[0].Name)
	}
	containers, err := in.admitsPod()
	if err == nil && containers != 2 && service.Spec.Selector["control-plane"] == "" {
		return errors.New("a pod that Refit admitted has no sidecar")
	}
	return err
}

func (in *inheritance) takeOver() {
	in.Helper()
	ctx, stop := context.WithCancel(in.Context())
	var checking sync.WaitGroup
	defer checking.Wait()
	defer stop()
	checking.Go(func() {
		for tick := time.Tick(100 * time.Millisecond); ctx.Err() == nil; <-tick {
			if err := in.checkHandOver(in.Context()); err != nil {
				in.Errorf("at %s: %v", time.Now().Format(time.StampMilli), err)
				return
			}
		}
	})
	certificate := func() string {
		return lab.Run(in, "kubectl", "get", "secret/kruise-webhook-certs", "-n", lab.SystemNamespace, "-o", `jsonpath={.data.tls\.crt}`)
	}
	before := certificate()
	in.Log(lab.Run(in, refitProgram, "install", "--take-over", "--timeout=2m"))
	if certificate() != before {
		in.Error("the certificate was replaced")
	}
	arguments := lab.Run(in, "kubectl", "get", "deployment/refit-manager", "-n", lab.SystemNamespace, "-o", "jsonpath={..args}")
	if !strings.Contains(arguments, "SidecarTerminator=true") || !strings.Contains(arguments, "--cloneset-workers=7") {
		in.Errorf("the manager has %s", arguments)
	}
}

// awaitControllers returns once each set's controller has acted on a new generation.
func (in *inheritance) awaitControllers(historyLimit int) {
	in.Helper()
	for _, set := range []string{"cloneset/web", "asts/db", "ads/monitor", "sidecarset/log-shipper"} {
		generation := lab.Run(in, "kubectl", "patch", set, "-n", in.namespace, "--type=merge", "-o", "jsonpath={.metadata.generation}",
			"-p", fmt.Sprintf(`{"spec": {"revisionHistoryLimit": %d}}`, historyLimit))
		lab.Run(in, "kubectl", "wait", set, "-n", in.namespace, "--for=jsonpath={.status.observedGeneration}="+generation, "--timeout=2m")
	}
}

func (in *inheritance) conclude() {
	in.Helper()
	calls, err := in.caller.Stop()
	if after := in.identify(); err != nil || after != in.identities {
		in.Fatalf("%v\nthe pods and revisions went from\n%s\nto\n%s", err, in.identities, after)
	}
	in.Logf("%d calls without a failure", calls)
}

func testTakeOverOfPlainManifests(t *testing.T) {
	in := inherit(t, false, func(manifests string) {
		lab.Run(t, "kubectl", "apply", "--server-side", "--force-conflicts", "-f", scratchFile(t, manifests))
	})
	in.takeOver()
	in.awaitControllers(9)
	in.conclude()

	// The canary that OpenKruise began goes on in place.
	lab.Run(t, refitProgram, "rollout", "promote", "cloneset/web", "-n", in.namespace)
	lab.Run(t, refitProgram, "rollout", "status", "cloneset/web", "-n", in.namespace, "--timeout=2m")
	for _, pod := range in.pods() {
		if !strings.Contains(in.identities, string(pod.UID)) || pod.Labels["app"] == "web" && pod.Spec.Containers[1].Image != lab.App2 {
			t.Errorf("pod %s is new, or runs the old image", pod.Name)
		}
	}
}

func testTakeOverOfAnOldReleaseThenReinstall(t *testing.T) {
	in := inherit(t, true, func(manifests string) {
		helm, err := standin.Helm(os.Getenv("KUBECONFIG"))
		lab.Must(t, err)
		lab.Must(t, standin.Release(t.Context(), helm, "kruise", manifests))
	})
	in.takeOver()
	lab.Run(t, "helm", "uninstall", "kruise", "-n", "default")
	lab.Run(t, refitProgram, "status")
	in.awaitControllers(9)

	t.Log(lab.Run(t, refitProgram, "uninstall", "--yes"))
	if left := lab.Run(t, "kubectl", "get", "mutatingwebhookconfigurations,validatingwebhookconfigurations", "-o", "name"); left != "" {
		t.Errorf("left behind: %s", left)
	}
	if containers, err := in.admitsPod(); err != nil || containers != 1 {
		t.Errorf("without Refit a pod has %d containers: %v", containers, err)
	}
	for _, kinds := range []string{inheritedObjects, strings.Replace(inheritedObjects, "clonesets", "clonesets.v1alpha1.apps.kruise.io", 1)} {
		if names := lab.Run(t, "kubectl", "get", kinds, "-n", in.namespace, "-o", "name"); len(strings.Fields(names)) != 5 {
			t.Errorf("without Refit these are readable: %s", names)
		}
	}

	lab.Run(t, refitProgram, "install", "--set", "manager.replicas=1")
	in.awaitControllers(8)
	if containers, err := in.admitsPod(); err != nil || containers != 2 {
		t.Errorf("with Refit back a pod has %d containers: %v", containers, err)
	}
	in.conclude()
}

// TestTakeOver replaces the lab's installation, CRDs included, and in the end makes it again.
func TestTakeOver(t *testing.T) {
	values := scratchFile(t, lab.Run(t, "helm", "get", "values", "refit", "-n", lab.SystemNamespace, "-o", "yaml"))
	t.Cleanup(func() {
		lab.Run(t, "helm", "upgrade", "refit", packagedChart, "-n", lab.SystemNamespace, "-f", values)
		lab.Run(t, "kubectl", "rollout", "status", "-n", lab.SystemNamespace, "deployment/refit-manager", "daemonset/refit-agent", "--timeout=2m")
		awaitRefit(t)
	})
	cluster.Registry.Push(t, lab.Host+"/shipper:1")
	_ = t.Run("of plain manifests", testTakeOverOfPlainManifests) &&
		t.Run("of a Helm release with one-version CRDs, then uninstall and reinstall", testTakeOverOfAnOldReleaseThenReinstall)
}
