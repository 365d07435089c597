package podtemplate

import (
	"encoding/json"
	"errors"
	"maps"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"
	kjson "sigs.k8s.io/json"
)

// maxShapeErrors bounds the work spent on one hopeless document.
const maxShapeErrors = 100

// ShapeErrors explains why JSON does not decode into a T. A decoder stops at
// the first fault and loses list positions; this names each fault by its path.
// It repeats no value, since one may be a secret.
func ShapeErrors[T any](data []byte, path *field.Path, cause error) field.ErrorList {
	var faults field.ErrorList
	var value any
	if kjson.UnmarshalCaseSensitivePreserveInts(data, &value) == nil {
		faults = findFaults(value, path, nil, func(whole any) error {
			encoded, err := json.Marshal(whole)
			if err != nil {
				return err
			}
			return kjson.UnmarshalCaseSensitivePreserveInts(encoded, new(T))
		})
	}
	if len(faults) == 0 {
		return field.ErrorList{field.Invalid(path, field.OmitValueType{}, cause.Error())}
	}
	return faults
}

// findFaults narrows a fault down by trying each part of value alone in its place.
func findFaults(value any, path *field.Path, found field.ErrorList, try func(any) error) field.ErrorList {
	if len(found) >= maxShapeErrors {
		return found
	}
	err := try(value)
	if err == nil {
		return found
	}
	switch value := value.(type) {
	case Tree:
		if try(Tree{}) == nil {
			for _, key := range slices.Sorted(maps.Keys(value)) {
				found = findFaults(value[key], path.Child(key), found, func(part any) error { return try(Tree{key: part}) })
			}
			return found
		}
	case []any:
		if try([]any{}) == nil {
			for i, item := range value {
				found = findFaults(item, path.Index(i), found, func(part any) error { return try([]any{part}) })
			}
			return found
		}
	}
	return append(found, field.TypeInvalid(path, field.OmitValueType{}, wantedShape(err)))
}

func wantedShape(err error) string {
	mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err)
	if !ok {
		return err.Error()
	}
	switch mismatch.Type.Kind() {
	case reflect.String:
		return "must be a string; put a number or a boolean in quotes"
	case reflect.Bool:
		return "must be true or false, without quotes"
	case reflect.Int32, reflect.Int64:
		return "must be a whole number that fits " + mismatch.Type.Kind().String() + ", without quotes"
	case reflect.Slice:
		return "must be a list"
	default:
		return "must be an object"
	}
}
