package suite

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// Test is the part of every scene that checks and waits.
type Test struct{ testing.TB }

// Must ends the test on an error.
func (t Test) Must(err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Refused ends the test unless there is an error with every phrase.
func (t Test) Refused(err error, phrases ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("want a refusal with %q", phrases)
	}
	t.Says(err.Error(), phrases...)
}

// RefusedAs is Refused for an answer of the API server with that HTTP status.
func (t Test) RefusedAs(err error, code int32, phrases ...string) {
	t.Helper()
	if refusal, ok := errors.AsType[*apierrors.StatusError](err); !ok || refusal.Status().Code != code {
		t.Fatalf("want status %d with %q, got %.300v", code, phrases, err)
	}
	t.Refused(err, phrases...)
}

// Says ends the test unless the text has every phrase.
func (t Test) Says(text string, phrases ...string) {
	t.Helper()
	t.Must(Lacks(text, phrases...))
}

// Same ends the test unless the values are equal.
func Same[T any](t testing.TB, what string, want, got T) {
	t.Helper()
	Test{t}.Must(Differs(what, want, got))
}

// Differs is an error unless the values are equal. Nil and empty are alike.
func Differs[T any](what string, want, got T) error {
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		return fmt.Errorf("%s (-want +got):\n%s", what, diff)
	}
	return nil
}

// Lacks is an error unless the text has every phrase.
func Lacks(text string, phrases ...string) error {
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			return fmt.Errorf("want %q in: %s", phrase, text)
		}
	}
	return nil
}
