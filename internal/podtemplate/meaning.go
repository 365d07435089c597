package podtemplate

import (
	"maps"
	"slices"
)

// meaningOf copies a tree without its null and empty values.
func meaningOf(tree Tree) Tree {
	meaning := make(Tree, len(tree))
	for key, value := range tree {
		switch value := value.(type) {
		case nil:
		case Tree:
			if child := meaningOf(value); len(child) > 0 || mattersWhenEmpty(key) {
				meaning[key] = child
			}
		case []any:
			if len(value) > 0 {
				meaning[key] = meaningOfItems(value)
			}
		default:
			meaning[key] = value
		}
	}
	return meaning
}

func meaningOfItems(items []any) []any {
	items = slices.Clone(items)
	for i, item := range items {
		if tree, ok := item.(Tree); ok {
			items[i] = meaningOf(tree)
		}
	}
	return items
}

// mattersWhenEmpty names the fields where {} is not the same as nothing: an
// empty selector matches everything, an empty source sets a volume's type, and
// an empty unorderedUpdate frees a StatefulSet's rollout from the order of ordinals.
func mattersWhenEmpty(key string) bool {
	return key == "labelSelector" || key == "namespaceSelector" || key == "downwardAPI" || key == "projected" || key == "unorderedUpdate"
}

// Difference is a place where two templates differ.
type Difference struct {
	Path string
	// Replaced is true if both have a plain value there, and false if something
	// was added or removed.
	Replaced bool
}

// Differences lists the paths at which two objects differ in meaning.
func Differences(a, b Tree) []Difference { return differences("", meaningOf(a), meaningOf(b), nil) }

func differences(path string, a, b any, found []Difference) []Difference {
	switch a := a.(type) {
	case Tree:
		b, ok := b.(Tree)
		if !ok {
			break
		}
		keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
		slices.Sort(keys)
		for _, key := range slices.Compact(keys) {
			found = differences(fieldPath(path, key), a[key], b[key], found)
		}
		return found
	case []any:
		b, ok := b.([]any)
		if !ok || len(a) != len(b) {
			break
		}
		for i := range a {
			found = differences(itemPath(path, i), a[i], b[i], found)
		}
		return found
	default:
		if a == b {
			return found
		}
		return append(found, Difference{Path: path, Replaced: a != nil && b != nil})
	}
	return append(found, Difference{Path: path})
}
