// Package admit defaults and validates CloneSets of both versions.
package admit

import (
	"bytes"
	"encoding/json"
	"fmt"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	kjson "sigs.k8s.io/json"

	"refit.dev/refit/api/apps/v1alpha1"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/features"
	"refit.dev/refit/internal/podtemplate"
)

// Options configures both handlers.
type Options struct {
	Gates features.Gates
	// Config reaches the API server, with the rights to create PodTemplates (as
	// a dry run only) and to list pods.
	Config *rest.Config
	// AllowPrivileged admits templates with privileged or HostProcess containers.
	AllowPrivileged bool
}

type tree = podtemplate.Tree

// version is the API version of a request.
type version string

func (v version) isAlpha() bool { return string(v) == v1alpha1.GroupVersion.Version }

// decodeTree reads an object as it was written. No object gives a nil tree.
func decodeTree(raw runtime.RawExtension) (tree, error) {
	var object tree
	if len(raw.Raw) == 0 {
		return object, nil
	}
	if err := kjson.UnmarshalCaseSensitivePreserveInts(raw.Raw, &object); err != nil {
		return nil, fmt.Errorf("decoding the CloneSet: %w", err)
	}
	return object, nil
}

func specOf(object tree) tree {
	spec, _ := object["spec"].(tree)
	return spec
}

// sameSpec reports whether two specs differ only in their defaults and in how
// they spell an unset field, such as "paused: false". Templates must be equal
// as written.
func (v version) sameSpec(a, b tree) bool {
	first, errA := v.canonical(a)
	second, errB := v.canonical(b)
	return errA == nil && errB == nil && bytes.Equal(first, second)
}

func (v version) canonical(spec tree) ([]byte, error) {
	defaulted := tree{}
	if spec != nil {
		defaulted = runtime.DeepCopyJSON(spec)
	}
	v.defaultSpec(defaulted)
	written, err := json.Marshal(defaulted)
	if err != nil {
		return nil, err
	}
	if v.isAlpha() {
		return throughType[v1alpha1.CloneSetSpec](written)
	}
	return throughType[v1beta1.CloneSetSpec](written)
}

// throughType rewrites JSON as a T writes it, unless a T cannot hold all of it.
func throughType[T any](written []byte) ([]byte, error) {
	var typed T
	if unknown, err := kjson.UnmarshalStrict(written, &typed); err == nil && len(unknown) == 0 {
		return json.Marshal(typed)
	}
	return written, nil
}
