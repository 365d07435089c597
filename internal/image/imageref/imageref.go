// Package imageref reads image references. It stands apart from package task
// because the parser's tables would cost every agent memory.
package imageref

import (
	_ "crypto/sha256" // digests parse only if their hash is linked in
	_ "crypto/sha512"

	"github.com/distribution/reference"

	"refit.dev/refit/internal/image/task"
)

// Parse splits a reference. A digest wins over a tag.
func Parse(image string) (task.ID, error) {
	named, err := reference.ParseDockerRef(image)
	if err != nil {
		return task.ID{}, err
	}
	id := task.ID{Repository: reference.FamiliarName(named)}
	switch named := named.(type) {
	case reference.Digested:
		id.Tag = named.Digest().String()
	case reference.Tagged:
		id.Tag = named.Tag()
	}
	return id, nil
}
