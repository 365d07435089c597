package eraserconfig

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	yamlnodes "go.yaml.in/yaml/v3"
	"sigs.k8s.io/yaml"
)

// decodeYAML lays a file's one document over the defaults in target. Unknown keys
// are ignored, as Eraser ignores them, but the first is returned for a warning.
func decodeYAML[T any](text []byte, target *T) (unknown, err error) {
	var document *yamlnodes.Node
	for decoder := yamlnodes.NewDecoder(bytes.NewReader(text)); ; {
		var node yamlnodes.Node
		var content any
		err := decoder.Decode(&node)
		if err == nil {
			err = node.Decode(&content) // finds repeated keys
		}
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil && strings.HasPrefix(err.Error(), "yaml: found") { // the library names every line but the first
			return nil, fmt.Errorf("line 1: %w", err)
		}
		if err != nil {
			return nil, err
		}
		if content != nil && document != nil {
			return nil, fmt.Errorf("line %d: a second document; keep only one", node.Line)
		}
		if content != nil {
			document = &node
		}
	}
	if document == nil {
		return nil, nil
	}
	keepAsText(document, false)
	if text, err = yamlnodes.Marshal(document); err != nil {
		return nil, err
	}
	if err := yaml.Unmarshal(text, target); err != nil {
		return nil, withKey(err)
	}
	for unknown = yaml.UnmarshalStrict(text, new(T)); errors.Unwrap(unknown) != nil; {
		unknown = errors.Unwrap(unknown)
	}
	return unknown, nil
}

// keepAsText quotes the numbers in image tags and labels, or the tag 1.10 would become 1.1.
func keepAsText(node *yamlnodes.Node, isText bool) {
	if isText && (node.Tag == "!!float" || node.Tag == "!!int") {
		node.Tag, node.Style = "!!str", yamlnodes.DoubleQuotedStyle
	}
	for i, child := range node.Content {
		isValue := node.Kind == yamlnodes.MappingNode && i%2 == 1
		keepAsText(child, isText || isValue && (node.Content[i-1].Value == "tag" || node.Content[i-1].Value == "additionalPodLabels"))
	}
}

// withKey speaks of the file's keys instead of Go's types.
func withKey(err error) error {
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		kind := mismatch.Type.Kind().String()
		wanted := map[string]string{"struct": "keys with values", "map": "keys with values", "slice": "a list", "bool": "true or false", "string": "text"}[kind]
		return fmt.Errorf("%s: found %s; give %s", cmp.Or(mismatch.Field, "the top level"), mismatch.Value, cmp.Or(wanted, "a number"))
	}
	return err
}

// faults collects what is wrong with a file, so that one edit can mend it all.
type faults []error

func (f *faults) add(key, format string, args ...any) {
	*f = append(*f, fmt.Errorf("%s: %s", key, fmt.Sprintf(format, args...)))
}

// longest keeps sums of durations from overflowing.
const longest = 10 * 365 * 24 * time.Hour

func (f *faults) duration(key, text string, least time.Duration) time.Duration {
	value, err := time.ParseDuration(text)
	if err != nil || value < least {
		f.add(key, "%q is no duration of at least %s; give one such as 90s or 24h", text, least)
	}
	return min(value, longest)
}

func (f *faults) oneOf(key string, values []string, known ...string) {
	for _, value := range values {
		if !slices.Contains(known, strings.ToLower(value)) {
			f.add(key, "%q is unknown; give any of %s", value, strings.Join(known, ", "))
		}
	}
}
