package images

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/test/suite"
)

const jobKind, listKind, nodeKind = "ImagePullJob", "ImageListPullJob", "NodeImage"

func (s *scene) try(version, kind, spec string) (*unstructured.Unstructured, error) {
	object := &unstructured.Unstructured{}
	s.Must(yaml.Unmarshal(fmt.Appendf(nil, `{apiVersion: apps.kruise.io/%s, kind: %s, metadata: {name: try, namespace: %s}, spec: {%s}}`,
		version, kind, s.namespace, spec), object))
	return object, api.Create(s.Context(), object, client.DryRunAll)
}

func repeated(count int, format string) string {
	items := make([]string, count)
	for i := range items {
		items[i] = fmt.Sprintf(format, i)
	}
	return strings.Join(items, ", ")
}

func TestBadSpecsAreRefusedInBothVersions(t *testing.T) {
	t.Parallel()
	s := newScene(t, 0)
	const ttl = "pullPolicy: {ttlSecondsAfterFinished: 1}"
	cases := [][3]string{
		{jobKind, ``, "image can not be empty"},
		{jobKind, `image: "Upper:1"`, "invalid image"},
		{jobKind, `image: a, completionPolicy: {activeDeadlineSeconds: 599}`, "must be greater than pullPolicy.timeoutSeconds"},
		{listKind, ``, "image can not be empty"},
		{listKind, `images: [a, "a b"]`, "invalid image"},
		{listKind, `images: [a, a]`, "duplicate values"},
		{listKind, `images: [` + repeated(256, "a%d") + `]`, "cannot > 255"},
		{nodeKind, `images: {` + repeated(257, "a%d: {tags: []}") + `}`, "can not be more than 256"},
		{nodeKind, `images: {"": {tags: []}}`, "can not be empty"},
		{nodeKind, `images: {a: {tags: [{tag: "", ` + ttl + `}]}}`, "can not be empty"},
		{nodeKind, `images: {a: {tags: [{tag: x, ` + ttl + `}, {tag: z, ` + ttl + `}, {tag: x, ` + ttl + `}]}}`, "duplicated tag"},
		{nodeKind, `images: {a: {tags: [{tag: x, version: -1, ` + ttl + `}]}}`, "less than 0"},
		{nodeKind, `images: {a: {tags: [{tag: x}]}}`, "must set ttlSecondsAfterFinished"},
	}
	for fields, phrase := range map[string]string{
		`selector: {names: [a], matchLabels: {a: b}}`:                  "both names and labelSelector",
		`selector: {}, podSelector: {}`:                                "both selector and podSelector",
		`selector: {matchExpressions: [{key: a, operator: Near}]}`:     "invalid selector",
		`podSelector: {matchLabels: {"a b": c}}`:                       "invalid podSelector",
		`selector: {names: [a, a]}`:                                    "duplicated name",
		`parallelism: "10%"`:                                           "does not support percentage",
		`parallelism: many`:                                            "valid integer",
		`parallelism: -1`:                                              "non-negative",
		`completionPolicy: {type: Never, ttlSecondsAfterFinished: 1}`:  "can only work with Always",
		`completionPolicy: {type: Never, activeDeadlineSeconds: 1000}`: "can only work with Always",
		`completionPolicy: {type: Soon}`:                               "unknown type of completionPolicy",
	} {
		cases = append(cases, [3]string{jobKind, "image: a, " + fields, phrase}, [3]string{listKind, "images: [a], " + fields, phrase})
	}
	for _, version := range []string{"v1alpha1", "v1beta1"} {
		for _, c := range cases {
			_, err := s.try(version, c[0], c[1])
			s.RefusedAs(err, http.StatusBadRequest, c[2])
		}
	}
	job := s.job("web", `image: a, pullSecrets: [x, z]`)
	s.RefusedAs(s.patch(job, "spec: {pullSecrets: [z, x]}"), http.StatusForbidden, "spec.pullSecrets is immutable")
}

func TestDefaultsAreStoredInBothVersions(t *testing.T) {
	t.Parallel()
	s := newScene(t, 0)
	for version, finalizers := range map[string][]string{"v1alpha1": {pub.PullJobFinalizer}, "v1beta1": nil} {
		for _, c := range [][3]string{
			{jobKind, `image: a, parallelism: "3", pullPolicy: {backoffLimit: 0}, completionPolicy: {activeDeadlineSeconds: 600}`,
				`{"completionPolicy":{"activeDeadlineSeconds":600,"type":"Always"},"image":"a","imagePullPolicy":"IfNotPresent","parallelism":"3","pullPolicy":{"backoffLimit":0,"timeoutSeconds":600}}`},
			{listKind, `images: [a]`, `{"completionPolicy":{"type":"Always"},"images":["a"],"pullPolicy":{"backoffLimit":3,"timeoutSeconds":600}}`},
		} {
			object, err := s.try(version, c[0], c[1])
			s.Must(err)
			stored, err := json.Marshal(object.Object["spec"])
			s.Must(err)
			suite.Same(s, version+" "+c[0], c[2], string(stored))
			if c[0] == jobKind {
				suite.Same(s, version+" finalizers", finalizers, object.GetFinalizers())
			}
		}
	}
}

// This test restarts the manager, so it runs alone.
func TestAGateThatIsOffAdmitsOnlyMetadata(t *testing.T) {
	s := newScene(t, 1)
	job, list, image := s.job("web", "image: a"), s.list("all", "images: [b]"), s.nodes[0].image()
	s.ends(job, 1, 0)
	restart := func(gates string) {
		s.Must(errors.Join(refit.Stop(), startManager(context.WithoutCancel(t.Context()), gates)))
	}
	defer restart(jobsOn)

	restart("")
	_, err := s.try("v1beta1", jobKind, "image: a")
	s.RefusedAs(err, http.StatusForbidden, "feature-gate ImagePullJobGate is not enabled")
	s.RefusedAs(s.patch(list, "spec: {parallelism: 2}"), http.StatusForbidden, "feature-gate ImagePullJobGate is not enabled")
	s.Must(s.patch(job, "metadata: {labels: {a: b}}"))
	s.Must(s.patch(image, `spec: {images: {c: {tags: [{tag: "1", pullPolicy: {ttlSecondsAfterFinished: 600}}]}}}`))
	s.nodes[0].awaitPhase("c:1", 0, pub.PullSucceeded)

	restart("KruiseDaemon=false")
	s.RefusedAs(s.patch(image, "spec: {images: null}"), http.StatusForbidden, "feature-gate KruiseDaemon is not enabled")
	s.RefusedAs(s.patch(job, "spec: {parallelism: 2}"), http.StatusForbidden, "feature-gate KruiseDaemon is not enabled")
	s.Must(s.patch(image, "metadata: {annotations: {a: b}}"))
}
