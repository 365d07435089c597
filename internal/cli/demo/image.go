package demo

import (
	"fmt"
	"regexp"
	"strconv"

	"github.com/distribution/reference"
)

// versionTag splits "v1.27.3-alpine" into "v1.27.", "3" and "-alpine".
var versionTag = regexp.MustCompile(`^(v?(?:\d+\.)*)(\d{1,18})($|[-_].*)$`)

func checkImage(image string) error {
	if _, err := reference.ParseDockerRef(image); err != nil {
		return fmt.Errorf("%q is not an image name such as example.com/app:1.0: %w", image, err)
	}
	return nil
}

// nextImage makes up the release after image. A digest is dropped, since it
// would pin the old content whatever the tag says.
func nextImage(image string) (string, error) {
	parsed, err := reference.Parse(image)
	if err != nil {
		return "", err
	}
	named, ok := parsed.(reference.Named)
	if !ok {
		return "", reference.ErrNameEmpty
	}
	tag := "v2"
	if tagged, ok := parsed.(reference.Tagged); ok {
		if parts := versionTag.FindStringSubmatch(tagged.Tag()); parts != nil {
			number, _ := strconv.ParseInt(parts[2], 10, 64) // 18 digits always fit.
			tag = fmt.Sprintf("%s%0*d%s", parts[1], len(parts[2]), number+1, parts[3])
		}
	}
	next := named.Name() + ":" + tag
	return next, checkImage(next)
}
