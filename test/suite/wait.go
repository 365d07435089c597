package suite

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/internal/sandbox/sandboxtest"
)

// Until reads the object again and again, until the condition holds.
func Until[T client.Object](t testing.TB, api client.Reader, object T, what string, holds func(T) bool) T {
	t.Helper()
	key, fresh := client.ObjectKeyFromObject(object), object
	sandboxtest.Eventually(t, func() error {
		fresh = reflect.New(reflect.TypeOf(object).Elem()).Interface().(T)
		if err := api.Get(t.Context(), key, fresh); err != nil || holds(fresh) {
			return err
		}
		fresh.SetManagedFields(nil)
		text, err := json.Marshal(fresh)
		return errors.Join(err, fmt.Errorf("want %s, have %.3000s", what, text))
	})
	return fresh
}

// Await waits until the condition holds.
func Await(t testing.TB, what string, holds func() bool) {
	t.Helper()
	sandboxtest.Eventually(t, func() error {
		if !holds() {
			return errors.New("waiting until " + what)
		}
		return nil
	})
}
