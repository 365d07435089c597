package podtemplate

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Complete adds the unknown fields to a core/v1 object made from the template.
// Without any it leaves the object typed, and so fit for protobuf.
func (d Document) Complete(object client.Object, kind string) (client.Object, error) {
	if len(d.unknown) == 0 {
		return object, nil
	}
	tree, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
	if err != nil {
		return nil, err
	}
	d.CopyUnknownTo(tree)
	whole := &unstructured.Unstructured{Object: tree}
	whole.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind(kind))
	return whole, nil
}
