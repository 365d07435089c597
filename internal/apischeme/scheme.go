// Package apischeme lists the kinds that Refit's clients know.
package apischeme

import (
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	builtin "k8s.io/client-go/kubernetes/scheme"

	appsv1alpha1 "refit.dev/refit/api/apps/v1alpha1"
	appsv1beta1 "refit.dev/refit/api/apps/v1beta1"
	eraserv1 "refit.dev/refit/api/eraser/v1"
	eraserv1alpha1 "refit.dev/refit/api/eraser/v1alpha1"
	policyv1alpha1 "refit.dev/refit/api/policy/v1alpha1"
	policyv1beta1 "refit.dev/refit/api/policy/v1beta1"
	refitv1alpha1 "refit.dev/refit/api/refit/v1alpha1"
)

// New has Kubernetes' kinds, and Refit's in every version.
func New() *runtime.Scheme {
	scheme := runtime.NewScheme()
	groups := runtime.NewSchemeBuilder(
		builtin.AddToScheme, apiextensionsv1.AddToScheme,
		appsv1alpha1.AddToScheme, appsv1beta1.AddToScheme,
		policyv1alpha1.AddToScheme, policyv1beta1.AddToScheme,
		eraserv1alpha1.AddToScheme, eraserv1.AddToScheme,
		refitv1alpha1.AddToScheme,
	)
	utilruntime.Must(groups.AddToScheme(scheme))
	return scheme
}
