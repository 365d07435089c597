// Package overtaken recognizes the writes that lost to someone else's. They need
// no retry, since the watch brings that write, and with it another round.
package overtaken

import (
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Is reports whether the object has changed or gone since it was read.
func Is(err error) bool { return apierrors.IsConflict(err) || apierrors.IsNotFound(err) }

// Ignore also drops the error of a creation whose object exists by now.
func Ignore(err error) error {
	if Is(err) {
		return nil
	}
	return client.IgnoreAlreadyExists(err)
}
