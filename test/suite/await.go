package suite

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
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

// Eventually waits until the check passes.
func (t Test) Eventually(check func() error) {
	t.Helper()
	sandboxtest.Eventually(t, check)
}

// Await waits until the condition holds.
func (t Test) Await(what string, holds func() bool) {
	t.Helper()
	t.Eventually(func() error {
		if !holds() {
			return errors.New("waiting until " + what)
		}
		return nil
	})
}

// AwaitGone waits until the object is not found.
func (t Test) AwaitGone(api client.Reader, object client.Object) {
	t.Helper()
	t.Await(object.GetName()+" is gone", func() bool {
		return apierrors.IsNotFound(api.Get(t.Context(), client.ObjectKeyFromObject(object), object))
	})
}

// AwaitEvent waits for one with those fields, whose message has every phrase.
func AwaitEvent(t testing.TB, api client.Reader, fields client.MatchingFields, phrases ...string) (found corev1.Event) {
	t.Helper()
	sandboxtest.Eventually(t, func() error {
		var list corev1.EventList
		if err := api.List(t.Context(), &list, fields); err != nil {
			return err
		}
		var others []string
		for _, found = range list.Items {
			if Lacks(found.Message, phrases...) == nil {
				return nil
			}
			others = append(others, found.Message)
		}
		return fmt.Errorf("no event %v with %q among %q", fields, phrases, others)
	})
	return found
}
