package cpus_test

import (
	"testing"

	"refit.dev/refit/internal/affinity/cpus"
)

func TestListsReadBackInTheirShortestForm(t *testing.T) {
	for list, want := range map[string]string{"": "", "0\r\n": "0", "3,1,2,5": "1-3,5", "0-47,64-111": "0-47,64-111", "63,64,4095": "63-64,4095"} {
		if set, err := cpus.Parse(list); err != nil || set.String() != want {
			t.Errorf("%q gives %q, %v", list, set, err)
		}
	}
	for _, list := range []string{"-1", "3-1", "1,,2", "a", "4096", "0-99999999999", "1-2-3"} {
		if set, err := cpus.Parse(list); err == nil {
			t.Errorf("%q gives %q", list, set)
		}
	}
}
