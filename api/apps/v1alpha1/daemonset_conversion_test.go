package v1alpha1_test

import (
	"fmt"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1alpha1"
	"refit.dev/refit/api/apps/v1beta1"
)

func TestAnyDaemonSetSurvivesTheOtherVersion(t *testing.T) {
	for seed := range int64(seeds / 5) {
		beta := random[v1beta1.DaemonSet](t, seed)
		back := toBeta[v1beta1.DaemonSet](t, toAlpha[v1alpha1.DaemonSet](t, beta))
		if scale := beta.Spec.ScaleStrategy; scale != nil && scale.PartitionedScaling {
			metav1.SetMetaDataAnnotation(&beta.ObjectMeta, pub.ProgressiveCreateAnnotation, "true")
		} else {
			beta.Spec.ScaleStrategy = nil // An empty one means the same.
		}
		same(t, fmt.Sprint("v1beta1 of seed ", seed), beta, back)

		alpha := random[v1alpha1.DaemonSet](t, seed)
		if value := []string{"", "true", "false"}[seed%3]; value != "" {
			metav1.SetMetaDataAnnotation(&alpha.ObjectMeta, pub.ProgressiveCreateAnnotation, value)
		}
		same(t, fmt.Sprint("v1alpha1 of seed ", seed), alpha, toAlpha[v1alpha1.DaemonSet](t, toBeta[v1beta1.DaemonSet](t, alpha)))
	}
}

func TestADaemonSetsAlphaSpellingsAreTranslated(t *testing.T) {
	const progressive = `metadata: {annotations: {daemonset.kruise.io/progressive-create-pod: "true"}}`
	for alpha, beta := range map[string]string{
		`status: {daemonSetHash: abc}`: `status: {updateRevision: abc}`,
		progressive:                    `{` + progressive + `, spec: {scaleStrategy: {partitionedScaling: true}}}`,
		`spec: {updateStrategy: {rollingUpdate: {rollingUpdateType: Surging}}}`: `spec: {updateStrategy: {rollingUpdate: {
  rollingUpdateType: Standard, maxSurge: 1, maxUnavailable: 0}}}`,
		`spec: {updateStrategy: {rollingUpdate: {rollingUpdateType: Surging, maxSurge: 30%}}}`: `spec: {updateStrategy: {rollingUpdate: {
  rollingUpdateType: Standard, maxSurge: 30%, maxUnavailable: 0}}}`,
	} {
		same(t, alpha, parse[v1beta1.DaemonSet](t, beta), toBeta[v1beta1.DaemonSet](t, parse[v1alpha1.DaemonSet](t, alpha)))
	}
	same(t, "a leftover annotation", nil, toAlpha[v1alpha1.DaemonSet](t, parse[v1beta1.DaemonSet](t, progressive)).Annotations)
}
