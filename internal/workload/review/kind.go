// Package review is the admission that all workloads share: defaults that keep a
// manifest's own spelling, and every fault at once.
package review

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/conversion"
	kjson "sigs.k8s.io/json"

	"refit.dev/refit/api/apps/v1alpha1"
	"refit.dev/refit/internal/features"
	"refit.dev/refit/internal/podtemplate"
)

// Options configures both handlers.
type Options struct {
	Gates features.Gates
	// Config reaches the API server, with the rights to create PodTemplates (as
	// a dry run only), list pods and read storage classes.
	Config *rest.Config
	// AllowPrivileged admits templates with privileged or HostProcess containers.
	AllowPrivileged bool
}

// Tree is a decoded JSON object.
type Tree = podtemplate.Tree

// Kind is one kind's rules. A and B are its v1alpha1 and v1beta1 types; sets of
// both versions are judged as a B, and reported on with the request's own paths.
type Kind[A, B any] struct {
	Name string
	// Default fills in all of a spec but its templates.
	Default func(spec Tree, alpha bool) (warnings []string)
	// DefaultsTemplates is false for a kind whose template is stored as written.
	DefaultsTemplates bool
	// TemplateHolder, if set, finds the object in a spec that has the pod
	// template, for a kind that nests it. The spec may be nil.
	TemplateHolder func(spec Tree) Tree
	// Selectorless marks a kind without spec.selector.
	Selectorless bool
	// KeepsBetaFields makes them outlast a v1alpha1 write that replaces the whole
	// object, and so lacks the annotation that carries them.
	KeepsBetaFields bool
	Check           func(context.Context, *Review[B])
	// Forgives, if set, takes out of two specs a difference that needs no review.
	// It reports false if there is more than that.
	Forgives func(spec, stored Tree) bool
}

func isAlpha(version string) bool { return version == v1alpha1.GroupVersion.Version }

// decodeTree reads an object as it was written. No object gives a nil tree.
func decodeTree(raw runtime.RawExtension) (Tree, error) {
	var object Tree
	if len(raw.Raw) == 0 {
		return object, nil
	}
	if err := kjson.UnmarshalCaseSensitivePreserveInts(raw.Raw, &object); err != nil {
		return nil, fmt.Errorf("decoding the object: %w", err)
	}
	return object, nil
}

// decode returns a set in its v1beta1 form, or else the reasons why it cannot.
func (k Kind[A, B]) decode(raw []byte, alpha bool) (*B, field.ErrorList) {
	set := new(B)
	if !alpha {
		if err := kjson.UnmarshalCaseSensitivePreserveInts(raw, set); err != nil {
			return nil, podtemplate.ShapeErrors[B](raw, nil, err)
		}
		return set, nil
	}
	written := new(A)
	if err := kjson.UnmarshalCaseSensitivePreserveInts(raw, written); err != nil {
		return nil, podtemplate.ShapeErrors[A](raw, nil, err)
	}
	spoke, _ := any(written).(conversion.Convertible)
	hub, _ := any(set).(conversion.Hub)
	if err := spoke.ConvertTo(hub); err != nil {
		return nil, field.ErrorList{field.InternalError(nil, err)}
	}
	return set, nil
}

func specOf(object Tree) Tree {
	spec, _ := object["spec"].(Tree)
	return spec
}

// sameSpec reports whether two specs differ only in their defaults and in how
// they spell an unset field, such as "paused: false". Templates must be equal
// as written.
func (k Kind[A, B]) sameSpec(a, b Tree, alpha bool) bool {
	first, errA := k.canonical(a, alpha)
	second, errB := k.canonical(b, alpha)
	return errA == nil && errB == nil && bytes.Equal(first, second)
}

func (k Kind[A, B]) canonical(spec Tree, alpha bool) ([]byte, error) {
	defaulted := Tree{}
	if spec != nil {
		defaulted = runtime.DeepCopyJSON(spec)
	}
	k.Default(defaulted, alpha)
	written, err := json.Marshal(Tree{"spec": defaulted})
	if err != nil {
		return nil, err
	}
	if alpha {
		return throughType[A](written)
	}
	return throughType[B](written)
}

// throughType rewrites JSON as a T writes it, unless a T cannot hold all of it.
func throughType[T any](written []byte) ([]byte, error) {
	var typed T
	if unknown, err := kjson.UnmarshalStrict(written, &typed); err == nil && len(unknown) == 0 {
		return json.Marshal(typed)
	}
	return written, nil
}
