package access_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"refit.dev/refit/internal/cli/access"
)

func TestEveryCRDIsKnownByAllItsNames(t *testing.T) {
	files, err := filepath.Glob("../../../deploy/crds/*.yaml")
	if err != nil || len(files) != len(access.Kinds())-1 {
		t.Fatalf("%d CRDs for %d kinds with Pod: %v", len(files), len(access.Kinds()), err)
	}
	for _, file := range files {
		var crd apiextensionsv1.CustomResourceDefinition
		text, err := os.ReadFile(file)
		if err != nil || yaml.Unmarshal(text, &crd) != nil {
			t.Fatalf("reading %s: %v", file, err)
		}
		names := crd.Spec.Names
		stored := crd.Spec.Versions[slices.IndexFunc(crd.Spec.Versions, func(v apiextensionsv1.CustomResourceDefinitionVersion) bool { return v.Storage })]
		want := access.Kind{
			GroupVersionKind: schema.GroupVersionKind{Group: crd.Spec.Group, Version: stored.Name, Kind: names.Kind},
			Plural:           names.Plural, ShortNames: names.ShortNames, Namespaced: crd.Spec.Scope == apiextensionsv1.NamespaceScoped,
		}
		for _, word := range append([]string{names.Kind, names.Singular, crd.Name}, names.ShortNames...) {
			got, err := access.FindKind(access.Kinds(), word)
			if diff := cmp.Diff(want, got); err != nil || diff != "" {
				t.Errorf("%s: %v\n%s", word, err, diff)
			}
		}
	}
}

func TestTargetsAreRefusedWithTheRemedy(t *testing.T) {
	for args, want := range map[string]string{
		"web": "KIND/NAME", "cloneset/": "KIND/NAME", "cloneset/a b": "KIND/NAME", "statefulset.apps/db": "give one of", "deploy web": "give one of",
	} {
		if _, err := access.ParseTarget(access.Kinds(), strings.Fields(args)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: want %q, got %v", args, want, err)
		}
	}
}
