// Package kube is the agent's way to the API server. It knows only the kinds
// that it is asked for, because a clientset's scheme would take most of the
// agent's memory.
package kube

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"sync"
	"time"

	"gomodules.xyz/jsonpatch/v2"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
)

const requestTimeout = 30 * time.Second

// API is one connection to the API server, and the watches on it.
type API struct {
	config  *rest.Config
	http    *http.Client
	watches []watcher
}

type watcher interface {
	run(ctx context.Context)
	check() error
}

// New connects lazily.
func New(config *rest.Config) (*API, error) {
	client, err := rest.HTTPClientFor(config)
	return &API{config: config, http: client}, err
}

// Run keeps every store filled. All stores must have been made before.
func (a *API) Run(ctx context.Context) {
	var running sync.WaitGroup
	for _, watch := range a.watches {
		running.Go(func() { watch.run(ctx) })
	}
	running.Wait()
}

// Check names the watches that have not synced, and why.
func (a *API) Check() error {
	var faults []error
	for _, watch := range a.watches {
		faults = append(faults, watch.check())
	}
	return errors.Join(faults...)
}

// Object is a pointer to an API type.
type Object interface {
	metav1.Object
	runtime.Object
}

// Resource reads and writes one kind. The namespace of a cluster-scoped object is empty.
type Resource[T Object] struct {
	api         *API
	client      *rest.RESTClient
	name        string
	empty       T
	emptyList   runtime.Object
	queryFormat runtime.ParameterCodec
}

// NewResource takes an empty object of the kind and an empty list of it.
func NewResource[T Object](api *API, resource schema.GroupVersionResource, empty T, emptyList runtime.Object) (*Resource[T], error) {
	version := resource.GroupVersion()
	scheme := runtime.NewScheme()
	scheme.AddKnownTypes(version, empty, emptyList)
	metav1.AddToGroupVersion(scheme, version)

	config := rest.CopyConfig(api.config)
	config.GroupVersion = &version
	config.NegotiatedSerializer = serializer.NewCodecFactory(scheme).WithoutConversion()
	config.APIPath, config.ContentType = "/apis", runtime.ContentTypeJSON
	if version.Group == "" {
		config.APIPath, config.ContentType = "/api", runtime.ContentTypeProtobuf
	}
	client, err := rest.RESTClientForConfigAndClient(config, api.http)
	return &Resource[T]{api, client, resource.Resource, empty, emptyList, runtime.NewParameterCodec(scheme)}, err
}

// Get reads from the server.
func (r *Resource[T]) Get(ctx context.Context, namespace, name string) (T, error) {
	return r.send(ctx, r.client.Get().Name(name), namespace)
}

// List reads from the server, in all namespaces.
func (r *Resource[T]) List(ctx context.Context, selector fields.Set, trim func(T)) ([]T, error) {
	list := r.emptyList.DeepCopyObject()
	if err := r.client.Get().Resource(r.name).Param("fieldSelector", fields.SelectorFromSet(selector).String()).Timeout(requestTimeout).Do(ctx).Into(list); err != nil {
		return nil, err
	}
	var objects []T
	err := meta.EachListItem(list, func(item runtime.Object) error {
		object := item.(T)
		object.SetManagedFields(nil)
		trim(object)
		objects = append(objects, object)
		return nil
	})
	return objects, err
}

// Create returns the object as stored.
func (r *Resource[T]) Create(ctx context.Context, object T) (T, error) {
	return r.send(ctx, r.client.Post().Body(object), object.GetNamespace())
}

// Patch returns the object as stored.
func (r *Resource[T]) Patch(ctx context.Context, namespace, name string, format types.PatchType, patch []byte, subresource ...string) (T, error) {
	return r.send(ctx, r.client.Patch(format).Name(name).SubResource(subresource...).Body(patch), namespace)
}

// ReplaceStatus is UpdateStatus for a caller that may only patch.
func (r *Resource[T]) ReplaceStatus(ctx context.Context, read T, status any) (T, error) {
	patch, err := json.Marshal([]jsonpatch.Operation{jsonpatch.NewOperation("replace", "/metadata/resourceVersion", read.GetResourceVersion()), jsonpatch.NewOperation("add", "/status", status)})
	if err != nil {
		return read, err
	}
	return r.Patch(ctx, read.GetNamespace(), read.GetName(), types.JSONPatchType, patch, "status")
}

// UpdateStatus replaces the status, unless the object has changed since it was read.
func (r *Resource[T]) UpdateStatus(ctx context.Context, object T) (T, error) {
	return r.send(ctx, r.client.Put().Name(object.GetName()).SubResource("status").Body(object), object.GetNamespace())
}

func (r *Resource[T]) send(ctx context.Context, request *rest.Request, namespace string) (T, error) {
	answer := r.empty.DeepCopyObject().(T)
	err := request.NamespaceIfScoped(namespace, namespace != "").Resource(r.name).Timeout(requestTimeout).Do(ctx).Into(answer)
	answer.SetManagedFields(nil)
	return answer, err
}
