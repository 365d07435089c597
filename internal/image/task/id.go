// Package task is what the manager and the agents agree on about one pull: a
// tag entry of a NodeImage, who waits for it, and how its status is read.
package task

import (
	_ "crypto/sha256" // digests parse only if their hash is linked in
	_ "crypto/sha512"
	"strings"

	"github.com/distribution/reference"
)

// MaxRepositories is the most keys that a NodeImage may have.
const MaxRepositories = 256

// ID is a task's place in a NodeImage.
type ID struct {
	Repository string
	// Tag may also be a digest.
	Tag string
}

// Parse splits an image reference. A digest wins over a tag.
func Parse(image string) (ID, error) {
	named, err := reference.ParseDockerRef(image)
	if err != nil {
		return ID{}, err
	}
	id := ID{Repository: reference.FamiliarName(named)}
	switch named := named.(type) {
	case reference.Digested:
		id.Tag = named.Digest().String()
	case reference.Tagged:
		id.Tag = named.Tag()
	}
	return id, nil
}

// String is the reference to pull.
func (id ID) String() string {
	if strings.Contains(id.Tag, ":") {
		return id.Repository + "@" + id.Tag
	}
	return id.Repository + ":" + id.Tag
}
