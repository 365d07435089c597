package why

import (
	"encoding/json"
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

var plainWord = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

// shell joins words so that each stays one, whatever a cluster has put in it.
func shell(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		if quoted[i] = word; !plainWord.MatchString(word) {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}

// command is a program and its verb, the object, its namespace, and more words.
func (q *inquiry) command(verb string, object client.Object, more ...string) string {
	words := []string{q.Name(object)}
	if namespace := object.GetNamespace(); namespace != "" {
		words = append(words, "-n", namespace)
	}
	return verb + " " + shell(append(words, more...)...)
}

// dropFinalizers leaves the pod's other finalizers alone.
func (q *inquiry) dropFinalizers(pod *corev1.Pod, finalizers []string) string {
	return q.patchFinalizers(pod, "$deleteFromPrimitiveList/finalizers", finalizers)
}

func (q *inquiry) patchFinalizers(pod *corev1.Pod, key string, finalizers []string) string {
	patch, _ := json.Marshal(map[string]map[string][]string{"metadata": {key: finalizers}}) // strings always encode
	return q.command("kubectl patch", pod, "-p", string(patch))
}
