package demo

import (
	"fmt"
	"strings"
	"testing"

	"refit.dev/refit/examples"
	"refit.dev/refit/internal/cli/manifest"
)

func prepare(t *testing.T, manifests, image string) (*Script, error) {
	t.Helper()
	objects, err := manifest.Read([]string{manifest.Stdin}, strings.NewReader(manifests))
	if err != nil {
		t.Fatal(err)
	}
	return Prepare(objects, image)
}

func TestNextImage(t *testing.T) {
	digest := "@sha256:" + strings.Repeat("a", 64)
	for image, want := range map[string]string{
		"nginx":                        "nginx:v2",
		"nginx:latest":                 "nginx:v2",
		"nginx:v2":                     "nginx:v3",
		"nginx:1.9":                    "nginx:1.10",
		"nginx:1.27.3-alpine3.20":      "nginx:1.27.4-alpine3.20",
		"ubuntu:24.04":                 "ubuntu:24.05",
		"app:4f2c9e1":                  "app:v2",
		"localhost:5000/app":           "localhost:5000/app:v2",
		"example.com:5000/team/app:7":  "example.com:5000/team/app:8",
		"example.com/app" + digest:     "example.com/app:v2",
		"example.com/app:1.0" + digest: "example.com/app:1.1",
	} {
		if got, err := nextImage(image); got != want || err != nil {
			t.Errorf("nextImage(%s) = %s, %v; want %s", image, got, err, want)
		}
	}
}

func TestFaultsFoundWithoutACluster(t *testing.T) {
	edited := func(old, with string) string { return strings.Replace(examples.CloneSet, old, with, 1) }
	for name, test := range map[string]struct{ manifests, image, want string }{
		"nothing":         {"# empty\n", "", "holds no objects"},
		"no CloneSet":     {edited("kind: CloneSet", "kind: SidecarSet"), "", "no CloneSet, only [SidecarSet]"},
		"unknown version": {edited("v1alpha1", "v1"), "", "use apps.kruise.io/v1alpha1 or apps.kruise.io/v1beta1"},
		"quoted number":   {edited("replicas: 6", `replicas: "6"`), "", "stdin: CloneSet default/web: spec.replicas: "},
		"no containers":   {edited("containers:", "container:"), "", "spec.template.spec.containers is empty"},
		"placeholder":     {edited("nginx:1.27", "${IMAGE}"), "", `containers[0].image: "${IMAGE}" is not an image name`},
		"twice":           {examples.CloneSet + "---\n" + examples.CloneSet, "", "already defined in stdin"},
		"too large":       {edited("replicas: 6", "replicas: 1001"), "", "at most 1000"},
		"bad flag":        {examples.CloneSet, "Not An Image", "--image: "},
		"same image":      {examples.CloneSet, "nginx:1.27", "give another --image"},
	} {
		t.Run(name, func(t *testing.T) {
			if _, err := prepare(t, test.manifests, test.image); !strings.Contains(fmt.Sprint(err), test.want) {
				t.Errorf("error = %v, want %q", err, test.want)
			}
		})
	}
}
