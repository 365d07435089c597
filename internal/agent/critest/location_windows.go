package critest

import (
	"crypto/rand"
	"testing"

	"refit.dev/refit/internal/agent/cri"
)

func location(testing.TB) cri.Location {
	return cri.Location{WindowsAddress: cri.Pipe("npipe://./pipe/refit-test-" + rand.Text())}
}
