// Package manifest reads Kubernetes objects as kubectl's -f does, without a
// cluster.
package manifest

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/cli-runtime/pkg/resource"
)

const (
	// Stdin is the path that stands for standard input.
	Stdin = "-"

	maxObjects = 5000
)

// Object is a document, or an item of a list.
type Object struct {
	*unstructured.Unstructured
	// Source is the file it came from.
	Source string
}

// String names the object for a message.
func (o Object) String() string {
	if o.GetNamespace() == "" {
		return o.GetKind() + " " + o.GetName()
	}
	return o.GetKind() + " " + o.GetNamespace() + "/" + o.GetName()
}

// Read returns the objects in the given files and directories, in order. It
// reports the faults of all paths together.
func Read(paths []string, stdin io.Reader) ([]Object, error) {
	var objects []Object
	var faults []error
	for _, path := range paths {
		builder := resource.NewLocalBuilder().Unstructured().Flatten()
		if path == Stdin {
			path = "stdin"
			// The builder does this for files, but not for streams.
			builder.Stream(transform.NewReader(stdin, unicode.BOMOverride(unicode.UTF8.NewDecoder())), path)
		} else {
			builder.Path(false, path)
		}
		err := builder.Do().Visit(func(info *resource.Info, err error) error {
			if err != nil {
				return err
			}
			if len(objects) == maxObjects {
				return fmt.Errorf("%s: more than %d objects; pass fewer files", path, maxObjects)
			}
			object := Object{Unstructured: info.Object.(*unstructured.Unstructured), Source: cmp.Or(info.Source, path)}
			if object.GetAPIVersion() == "" || object.GetName() == "" {
				faults = append(faults, fmt.Errorf("%s: a %s needs both apiVersion and metadata.name", object.Source, object.GetKind()))
			}
			objects = append(objects, object)
			return nil
		})
		if err != nil {
			faults = append(faults, withoutDocument(err))
		}
	}
	if len(faults) > 0 {
		return nil, errors.Join(faults...)
	}
	return objects, nil
}

// withoutDocument cuts off the document that the decoder appends to a
// complaint about its kind: it may be a Secret.
func withoutDocument(err error) error {
	if complaint, _, quoted := strings.Cut(err.Error(), " is missing in '"); quoted {
		return fmt.Errorf("%s is missing: every document needs apiVersion and kind", complaint)
	}
	return err
}
