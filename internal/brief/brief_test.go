package brief

import (
	"errors"
	"strings"
	"testing"
)

func TestTextIsBounded(t *testing.T) {
	for want, got := range map[string]string{
		"a":                       Cut("aé", 2),
		"refused":                 Cause(errors.New("refused\n+ password")),
		strings.Repeat("x", 1000): Cause(errors.New(strings.Repeat("x", 2000))),
		"a, b":                    List([]string{"a", "b"}, 2),
		"a, b and 1 more":         List([]string{"a", "b", "c"}, 2),
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
