package host

import (
	"context"
	"fmt"
	"strings"
	"testing"
)

func answering(output string, code int) tools {
	return tools{func(context.Context, string, ...string) (string, int, error) { return output, code, nil }}
}

func TestSuccessThatChangesNothingIsAnError(t *testing.T) {
	_, silent := answering("", 0).SetFeature(t.Context(), "Containers", true)
	_, unchanged := answering("State : Disabled with Payload Removed\r\n", 0).SetFeature(t.Context(), "Containers", true)
	_, refused := answering("Error: 740", 740).SetFeature(t.Context(), "Containers", true)
	for phrase, err := range map[string]error{
		"no state": silent, "unchanged": unchanged, "Error: 740": refused,
		"did not add":    answering("", 0).AddFirewallRule(t.Context(), "mine", 1),
		"did not delete": answering("Regelname: mine", 0).RemoveFirewallRule(t.Context(), "mine"),
	} {
		if !strings.Contains(fmt.Sprint(err), phrase) {
			t.Errorf("want %q in: %v", phrase, err)
		}
	}
}

func TestDISMAsksForARebootByCodeOrByState(t *testing.T) {
	for _, dism := range []tools{answering("", rebootRequired), answering("Name : x\r\nState : Enable Pending\r\n", 0)} {
		if due, err := dism.SetFeature(t.Context(), "Containers", true); !due || err != nil {
			t.Error(due, err)
		}
	}
}
