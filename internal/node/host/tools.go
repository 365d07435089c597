package host

import (
	"context"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// rebootRequired is ERROR_SUCCESS_REBOOT_REQUIRED.
const rebootRequired = 3010

var featureState = regexp.MustCompile(`(?m)^State : (.+?)\s*$`)

// tools drives features and the firewall through Windows' own programs. No change is believed until it reads back.
type tools struct {
	// run returns an error only if the program did not run.
	run func(ctx context.Context, program string, args ...string) (output string, code int, err error)
}

func (t tools) dism(ctx context.Context, args ...string) (output string, rebootDue bool, err error) {
	output, code, err := t.run(ctx, "dism.exe", append([]string{"/English", "/Online"}, args...)...)
	if err == nil && code != 0 && code != rebootRequired {
		err = fmt.Errorf("dism %s exited with %#x: %s", strings.Join(args, " "), code, strings.TrimSpace(output))
	}
	return output, code == rebootRequired, err
}

func (t tools) Feature(ctx context.Context, name string) (FeatureState, error) {
	output, _, err := t.dism(ctx, "/Get-FeatureInfo", "/FeatureName:"+name)
	if err != nil {
		return Disabled, err
	}
	switch state := featureState.FindStringSubmatch(output); {
	case state == nil:
		return Disabled, fmt.Errorf("dism gave no state for the feature %s: %q", name, strings.TrimSpace(output))
	case state[1] == "Enabled":
		return Enabled, nil
	case strings.HasSuffix(state[1], "Pending"):
		return Pending, nil
	}
	return Disabled, nil
}

func (t tools) SetFeature(ctx context.Context, name string, enabled bool) (bool, error) {
	args := []string{"/Disable-Feature", "/FeatureName:" + name, "/NoRestart"}
	if enabled {
		args = []string{"/Enable-Feature", "/FeatureName:" + name, "/NoRestart", "/All"}
	}
	if _, rebootDue, err := t.dism(ctx, args...); err != nil || rebootDue {
		return rebootDue, err
	}
	state, err := t.Feature(ctx, name)
	if err == nil && state != Pending && (state == Enabled) != enabled {
		err = fmt.Errorf("dism reported success, but the feature %s is unchanged", name)
	}
	return state == Pending, err
}

func (t tools) HasFirewallRule(ctx context.Context, name string) (bool, error) {
	// All else that netsh prints is translated.
	output, code, err := t.run(ctx, "netsh.exe", "advfirewall", "firewall", "show", "rule", "name="+name)
	return code == 0 && strings.Contains(output, name), err
}

func (t tools) AddFirewallRule(ctx context.Context, name string, tcpPort int) error {
	return t.changeRule(ctx, "add", name, "dir=in", "action=allow", "protocol=TCP", "localport="+strconv.Itoa(tcpPort))
}

func (t tools) RemoveFirewallRule(ctx context.Context, name string) error {
	return t.changeRule(ctx, "delete", name)
}

func (t tools) changeRule(ctx context.Context, verb, name string, settings ...string) error {
	output, _, err := t.run(ctx, "netsh.exe", append([]string{"advfirewall", "firewall", verb, "rule", "name=" + name}, settings...)...)
	if err != nil {
		return err
	}
	present, err := t.HasFirewallRule(ctx, name)
	if err == nil && present != (verb == "add") {
		err = fmt.Errorf("netsh did not %s the firewall rule %s: %q", verb, name, strings.TrimSpace(output))
	}
	return err
}
