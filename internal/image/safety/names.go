package safety

import (
	"slices"
	"strings"

	"refit.dev/refit/api/refit/v1alpha1"
)

// Identifiers are the strings by which a request can name the image: its ID, tags and bare digests.
func Identifiers(image v1alpha1.LocalImage) []string {
	identifiers := []string{image.ID}
	if !strings.Contains(image.ID, ":") { // CRI-O lists IDs bare
		identifiers = append(identifiers, "sha256:"+image.ID)
	}
	return slices.Concat(identifiers, image.Names, Digests(image))
}

// Digests returns the image's digests without their repositories, each once.
func Digests(image v1alpha1.LocalImage) []string {
	var digests []string
	for _, reference := range image.Digests {
		if digest := reference[strings.LastIndexByte(reference, '@')+1:]; !slices.Contains(digests, digest) {
			digests = append(digests, digest)
		}
	}
	return digests
}

// FullName completes a name without a digest by Docker's rules, as "nginx" to
// "docker.io/library/nginx:latest". It refuses nothing, and spares each agent the
// tables of the reference parser.
func FullName(name string) string {
	registry, path := "docker.io", name
	if hasRegistry(name) {
		registry, path, _ = strings.Cut(name, "/")
	}
	if registry == "index.docker.io" {
		registry = "docker.io"
	}
	if registry == "docker.io" && !strings.Contains(path, "/") {
		path = "library/" + path
	}
	return registry + "/" + withTag(path)
}

func hasRegistry(name string) bool {
	first, _, nested := strings.Cut(name, "/")
	return nested && (strings.ContainsAny(first, ".:") || first == "localhost" || first != strings.ToLower(first))
}

func hasTag(name string) bool {
	return strings.LastIndexByte(name, ':') > strings.LastIndexByte(name, '/')
}

func withTag(name string) string {
	if hasTag(name) {
		return name
	}
	return name + ":latest"
}

func hexOf(digest string) string { return digest[strings.LastIndexByte(digest, ':')+1:] }
