package spec

import (
	"fmt"
	"maps"
	"slices"

	jsonpatch "github.com/evanphx/json-patch/v5"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"refit.dev/refit/api/apps/pub"
)

// maxMergeNesting bounds a merge, whose cost grows with the square of the depth.
const maxMergeNesting = 100

// Patch applies the metadata patches to a pod. Its error quotes no value.
func (c *Content) Patch(pod *metav1.ObjectMeta) error {
	for _, patch := range c.Patches {
		for _, key := range slices.Sorted(maps.Keys(patch.Annotations)) {
			value := patch.Annotations[key]
			switch old, had := pod.Annotations[key]; {
			case patch.PatchPolicy == pub.PatchOverwrite, patch.PatchPolicy == pub.PatchMergeJSON && old == "":
			case patch.PatchPolicy == pub.PatchMergeJSON:
				if old == value { // It was written verbatim, by an earlier pass.
					continue
				}
				merged, err := merge(old, value)
				if err != nil {
					return fmt.Errorf("annotation %s: MergePatchJson needs JSON, at most %d deep, in both the pod and the patch", key, maxMergeNesting)
				}
				value = merged
			case had:
				continue
			}
			metav1.SetMetaDataAnnotation(pod, key, value)
		}
	}
	return nil
}

func merge(document, patch string) (string, error) {
	if nesting(document) > maxMergeNesting || nesting(patch) > maxMergeNesting {
		return "", jsonpatch.ErrBadJSONDoc
	}
	merged, err := jsonpatch.MergePatch([]byte(document), []byte(patch))
	return string(merged), err
}

func nesting(text string) (deepest int) {
	depth, quoted := 0, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '{' || c == '[':
			depth++
			deepest = max(deepest, depth)
		case c == '}' || c == ']':
			depth--
		}
	}
	return deepest
}
