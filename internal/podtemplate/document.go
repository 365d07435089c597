package podtemplate

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/runtime"
	kjson "sigs.k8s.io/json"
)

// maxUnknownFields is where the JSON library stops naming unknown fields. Past
// it some would be dropped silently.
const maxUnknownFields = 100

// Tree is a decoded JSON object.
type Tree = map[string]any

// Document is an object in canonical form: its known fields as the Kubernetes
// types write them, and its unknown fields as they were given.
type Document struct {
	tree    Tree
	unknown []string
}

// Tree returns a copy of the object.
func (d Document) Tree() Tree { return runtime.DeepCopyJSON(d.tree) }

// CopyUnknownTo adds the unknown fields to an object of the same shape, such as
// a pod made from the template. List items are paired by position.
func (d Document) CopyUnknownTo(object Tree) { graft("", d.tree, object, d.unknown) }

// Decode reads any object, such as a whole workload, into its type and its canonical form.
func Decode[T any](data []byte, into *T) (Document, error) { return decode(data, into) }

func decode[T any](data []byte, into *T) (Document, error) {
	if len(data) == 0 {
		data = []byte("{}")
	}
	complaints, err := kjson.UnmarshalStrict(data, into, kjson.DisallowUnknownFields)
	if err != nil {
		return Document{}, err
	}
	if len(complaints) >= maxUnknownFields {
		return Document{}, fmt.Errorf("has %d or more unknown fields, the first being: %w", maxUnknownFields, complaints[0])
	}
	var d Document
	if d.tree, err = runtime.DefaultUnstructuredConverter.ToUnstructured(into); err != nil {
		return Document{}, err
	}
	for _, complaint := range complaints {
		if field, ok := errors.AsType[kjson.FieldError](complaint); ok {
			d.unknown = append(d.unknown, field.FieldPath())
		}
	}
	if len(d.unknown) > 0 {
		var written Tree
		if err := kjson.UnmarshalCaseSensitivePreserveInts(data, &written); err != nil {
			return Document{}, err
		}
		graft("", written, d.tree, d.unknown)
	}
	return d, nil
}

// graft copies the values at paths from one JSON value into another.
func graft(path string, from, into any, paths []string) {
	switch from := from.(type) {
	case Tree:
		into, ok := into.(Tree)
		if !ok {
			return
		}
		for key, value := range from {
			if child := fieldPath(path, key); slices.Contains(paths, child) {
				into[key] = runtime.DeepCopyJSONValue(value)
			} else {
				graft(child, value, into[key], paths)
			}
		}
	case []any:
		into, _ := into.([]any)
		for i := range min(len(from), len(into)) {
			graft(itemPath(path, i), from[i], into[i], paths)
		}
	}
}

func fieldPath(parent, key string) string {
	if parent == "" {
		return key
	}
	return parent + "." + key
}

func itemPath(parent string, i int) string { return parent + "[" + strconv.Itoa(i) + "]" }
