package certs

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"gomodules.xyz/jsonpatch/v2"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
)

// A source watches one object by name.
type source struct {
	client   rest.Interface
	resource string
	name     string
	store    cache.Store
	informer cache.Controller
}

func newSource(client rest.Interface, resource, namespace, name string, kind runtime.Object, changed func()) *source {
	s := &source{client: client, resource: resource, name: name}
	s.store, s.informer = cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: cache.NewListWatchFromClient(client, resource, namespace, fields.OneTermEqualSelector("metadata.name", name)),
		ObjectType:    kind,
		Transform:     dropBulk,
		Handler: cache.ResourceEventHandlerFuncs{
			AddFunc:    func(any) { changed() },
			UpdateFunc: func(_, _ any) { changed() },
			DeleteFunc: func(any) { changed() },
		},
	})
	return s
}

// dropBulk forgets a CRD's schemas, which can take megabytes.
func dropBulk(object any) (any, error) {
	if crd, ok := object.(*apiextensionsv1.CustomResourceDefinition); ok {
		crd.Spec.Versions, crd.Annotations, crd.ManagedFields = nil, nil, nil
	}
	return object, nil
}

func (s *source) String() string { return s.resource + "/" + s.name }

// object returns the object as last seen, if it exists.
func (s *source) object() (metav1.Object, bool) {
	items := s.store.List()
	if len(items) == 0 {
		return nil, false
	}
	object, ok := items[0].(metav1.Object)
	return object, ok
}

// patch fails with a conflict unless the caller is as it was seen.
func (c caller) patch(ctx context.Context, operations []jsonpatch.Operation) error {
	body, err := json.Marshal(slices.Concat(operations, []jsonpatch.Operation{jsonpatch.NewOperation("replace", "/metadata/resourceVersion", c.meta.GetResourceVersion())}))
	if err != nil {
		return err
	}
	if err := c.source.client.Patch(types.JSONPatchType).Resource(c.source.resource).Name(c.source.name).Body(body).Do(ctx).Error(); err != nil {
		return fmt.Errorf("patching %s: %w", c.source, err)
	}
	return nil
}
