// Package deploy embeds the objects that an installation is made of.
package deploy

import (
	"embed"
	"fmt"
	"io/fs"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"
)

//go:embed crds/*.yaml features/*.yaml
var files embed.FS

// CRDs returns the definition of every kind.
func CRDs() ([]*apiextensionsv1.CustomResourceDefinition, error) {
	return readAll[apiextensionsv1.CustomResourceDefinition]("crds/*.yaml")
}

func readAll[T any](pattern string) ([]*T, error) {
	paths, err := fs.Glob(files, pattern)
	if err != nil {
		return nil, err
	}
	objects := make([]*T, len(paths))
	for i, path := range paths {
		text, err := files.ReadFile(path)
		if err != nil {
			return nil, err
		}
		objects[i] = new(T)
		if err := yaml.UnmarshalStrict(text, objects[i]); err != nil {
			return nil, fmt.Errorf("reading %s: %w", path, err)
		}
	}
	return objects, nil
}
