// Package sidecartest makes sets and pods from YAML, for tests.
package sidecartest

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"sigs.k8s.io/yaml"

	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/pod/sidecar/spec"
)

// Parse refuses unknown fields.
func Parse[T any](t testing.TB, text string) *T {
	t.Helper()
	object := new(T)
	if err := yaml.UnmarshalStrict([]byte(text), object); err != nil {
		t.Fatalf("%v in %s", err, text)
	}
	return object
}

// Set compiles a set from the fields of its spec, written in flow style without the braces.
func Set(t testing.TB, name, fields string) *spec.Set {
	t.Helper()
	set := spec.Compile(Parse[v1beta1.SidecarSet](t, "{metadata: {name: "+name+", resourceVersion: '7'}, spec: {"+fields+"}}"))
	if set.Fault != nil {
		t.Fatal(set.Fault)
	}
	return set
}

// Equal takes empty and absent for the same.
func Equal[T any](t testing.TB, what string, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}
