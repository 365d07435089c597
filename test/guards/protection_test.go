package guards

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/test/scene"
	"refit.dev/refit/test/suite"
)

const protectedPhrase = "forbidden by ResourcesProtectionDeletion for " + pub.DeleteProtectionLabel

func protect(level string) string {
	return `metadata: {labels: {` + pub.DeleteProtectionLabel + `: ` + level + `}}`
}

func TestProtectedWorkloadsStayWhileTheyWantPods(t *testing.T) {
	s := parallel(t)
	for i, kind := range []string{
		"apps/v1, kind: Deployment", "apps/v1, kind: ReplicaSet", "apps/v1, kind: StatefulSet",
		"apps.kruise.io/v1alpha1, kind: CloneSet", "apps.kruise.io/v1beta1, kind: StatefulSet",
	} {
		workload := s.Add(fmt.Sprintf(`apiVersion: %s, metadata: {name: web%d}, spec: {replicas: 2, %s}`, kind, i, template))
		s.Patch(workload, protect("Cascading"))
		s.Refused(s.remove(workload, client.PropagationPolicy(metav1.DeletePropagationOrphan)), protectedPhrase+"=Cascading and replicas 2>0")
		s.Patch(workload, protect("Always")+`, spec: {replicas: 0}`)
		s.Refused(s.remove(workload, client.DryRunAll), protectedPhrase+"=Always")
		s.Patch(workload, protect("always"))
		s.Must(s.remove(workload, client.DryRunAll))
		s.Patch(workload, protect("Cascading"))
		s.Must(s.remove(workload))
	}
	s.leftBehind(`workload_deletion_protection{kind_namespace_name="Deployment_`+s.Namespace+`_web0",username=`,
		`{"Event":"DeletionProtection","Kind":"Deployment","Namespace":"`+s.Namespace+`","Name":"web0","UserAgent":"`)
}

func TestServicesAndIngressesKnowOnlyAlways(t *testing.T) {
	s := parallel(t)
	for _, manifest := range []string{
		`apiVersion: v1, kind: Service, spec: {ports: [{port: 80}]}`,
		`apiVersion: networking.k8s.io/v1, kind: Ingress, spec: {defaultBackend: {service: {name: web, port: {number: 80}}}}`,
	} {
		object := s.Add(manifest + `, metadata: {name: web, finalizers: [lab.test/hold]}`)
		s.Patch(object, protect("Always"))
		s.Refused(s.remove(object), protectedPhrase)
		s.Patch(object, protect("Cascading"))
		s.Must(s.remove(object))
		// It is being deleted now, and nothing is left to protect.
		s.Patch(object, protect("Always"))
		s.Must(s.remove(object))
	}
}

func TestAProtectedNamespaceStaysWhileItHoldsPodsOrData(t *testing.T) {
	s := parallel(t)
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.Namespace}}
	s.Patch(namespace, protect("Cascading"))
	s.barePods(2)
	s.Refused(s.remove(namespace), protectedPhrase, "active pods 2>0")
	s.leftBehind(`namespace_deletion_protection{name="`+s.Namespace, `"Kind":"Namespace","Namespace":"","Name":"`+s.Namespace)
	for _, pod := range s.Pods(scene.Ready) {
		s.Must(cluster.Kubelets().Finish(s.Context(), s.Namespace, pod.Name, corev1.PodSucceeded))
	}
	s.Must(s.remove(namespace, client.DryRunAll))

	claim := s.Add(`apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}`)
	s.Eventually(func() error {
		return suite.Lacks(fmt.Sprint(s.remove(namespace, client.DryRunAll)), "Bound claims 1>0")
	})
	s.Must(s.remove(claim))
	s.Must(s.remove(namespace, client.DryRunAll))
}

func TestAProtectedCRDStaysWhileItHasObjects(t *testing.T) {
	s := parallel(t)
	version := s.customKind(``)
	crd := s.Parse(`apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: trainings.` + s.Namespace + `.lab.test}`)
	s.Patch(crd, protect("Cascading"))
	s.Refused(s.remove(crd), protectedPhrase, "active objects 1>0")
	s.leftBehind(`crd_deletion_protection{name="`+crd.GetName(), `"Name":"`+crd.GetName())
	s.Must(s.remove(s.Parse(`apiVersion: ` + version + `, kind: Training, metadata: {name: web}`)))
	s.Must(s.remove(crd))
}

func TestWithItsGateOffTheLabelSaysThatItProtectsNothing(t *testing.T) {
	s := withGates(t, "KruisePodReadinessGate=true")
	service := s.Add(`apiVersion: v1, kind: Service, metadata: {name: web}, spec: {ports: [{port: 80}]}`)
	s.Eventually(func() error {
		s.Patch(service, protect("Always"))
		return suite.Lacks(s.Warnings(), "protects nothing", "ResourcesDeletionProtection")
	})
	s.Must(s.remove(service))

	// The other gate, checked here to save a restart, gives every pod the readiness gate.
	s.Eventually(func() error {
		pod, err := s.tryPod(`name: any`, client.DryRunAll)
		s.Must(err)
		return suite.Differs("gates", []corev1.PodReadinessGate{{ConditionType: pub.KruisePodReady}}, pod.Spec.ReadinessGates)
	})
}

func TestTheExampleIsProtectedUntilItsLabelGoes(t *testing.T) {
	s := parallel(t)
	_, err := s.Kubectl("", "apply", "--warnings-as-errors", "--filename", "../../examples/protected.yaml")
	s.Must(err)
	_, err = s.Kubectl("", "delete", "deployment", "ledger")
	s.Refused(err, protectedPhrase)
	_, err = s.Kubectl("", "label", "deployment", "ledger", pub.DeleteProtectionLabel+"-")
	s.Must(err)
	s.Must(s.remove(s.Parse(`apiVersion: apps/v1, kind: Deployment, metadata: {name: ledger}`)))
}
