package eraserconfig

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	corev1 "k8s.io/api/core/v1"
	strictjson "sigs.k8s.io/json"
)

// Files returns a ConfigMap's content. kubectl files what is not UTF-8 as binary.
func Files(source *corev1.ConfigMap) map[string][]byte {
	files := map[string][]byte{}
	for key, text := range source.Data {
		files[key] = []byte(text)
	}
	maps.Copy(files, source.BinaryData)
	return files
}

// Exclusions returns the patterns in all of a ConfigMap's keys that end in ".json".
func Exclusions(source *corev1.ConfigMap) ([]string, error) {
	files := Files(source)
	maps.DeleteFunc(files, func(key string, _ []byte) bool { return !strings.HasSuffix(key, ".json") })
	if len(files) == 0 {
		return nil, fmt.Errorf("exclusion list %s has no key that ends in .json", source.Name)
	}
	var all []string
	for _, key := range slices.Sorted(maps.Keys(files)) {
		patterns, err := parseExclusions(files[key])
		if err != nil {
			return nil, fmt.Errorf("exclusion list %s, key %s: %w", source.Name, key, err)
		}
		all = append(all, patterns...)
	}
	return all, nil
}

// parseExclusions refuses whatever would silently protect less than was written.
func parseExclusions(text []byte) ([]string, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), text)
	if err != nil {
		return nil, err
	}
	var list struct {
		Excluded []string `json:"excluded"`
	}
	err = json.Unmarshal(text, &list)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, fmt.Errorf("line %d: %w", 1+bytes.Count(text[:max(syntax.Offset-1, 0)], []byte("\n")), err)
	}
	if err != nil {
		return nil, withKey(err)
	}
	var keys map[string]json.RawMessage
	repeated, err := strictjson.UnmarshalStrict(text, &keys, strictjson.DisallowDuplicateFields)
	if err := errors.Join(append(repeated, err)...); err != nil {
		return nil, err
	}
	if _, present := keys["excluded"]; list.Excluded == nil && len(keys) > 0 && !present {
		return nil, fmt.Errorf(`the key "excluded" is missing; found %q`, slices.Sorted(maps.Keys(keys)))
	}
	for i, pattern := range list.Excluded {
		list.Excluded[i] = strings.TrimSpace(pattern)
	}
	return list.Excluded, nil
}
