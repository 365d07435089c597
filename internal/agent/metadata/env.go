package metadata

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"strings"

	corev1 "k8s.io/api/core/v1"
	runtimeapi "k8s.io/cri-api/pkg/apis/runtime/v1"

	"refit.dev/refit/internal/agent/cri"
	"refit.dev/refit/internal/inplace/report"
)

const envTimeoutSeconds = 3

// hashEnv asks nothing about a container that reads no metadata.
func hashEnv(ctx context.Context, runtime *cri.Runtime, pod *corev1.Pod, container *corev1.Container, id string) (uint64, error) {
	if len(maps.Collect(report.Sources(container))) == 0 {
		return report.ExpectedEnv(pod, container), nil
	}
	entries, err := readEnv(ctx, runtime, id)
	if err != nil {
		return 0, err
	}
	variables := map[string]string{}
	for _, entry := range entries {
		name, value, _ := strings.Cut(entry, "=")
		variables[name] = value
	}
	return report.ActualEnv(pod, container, variables), nil
}

// readEnv returns entries of the form NAME=value. They may be secret, so no error quotes them.
func readEnv(ctx context.Context, runtime *cri.Runtime, id string) ([]string, error) {
	status, err := runtime.Containers.ContainerStatus(ctx, &runtimeapi.ContainerStatusRequest{ContainerId: id, Verbose: true})
	if err != nil {
		return nil, err
	}
	// containerd and CRI-O both give the OCI spec that the container was started from.
	var info struct {
		RuntimeSpec struct {
			Process struct {
				Env []string `json:"env"`
			} `json:"process"`
		} `json:"runtimeSpec"`
	}
	if json.Unmarshal([]byte(status.Info["info"]), &info) == nil && info.RuntimeSpec.Process.Env != nil {
		return info.RuntimeSpec.Process.Env, nil
	}
	// Without -0, a value of several lines could not be told from several variables.
	answer, err := runtime.Containers.ExecSync(ctx, &runtimeapi.ExecSyncRequest{ContainerId: id, Cmd: []string{"env", "-0"}, Timeout: envTimeoutSeconds})
	if err == nil && answer.ExitCode != 0 {
		err = fmt.Errorf("exit code %d", answer.ExitCode)
	}
	if err != nil {
		return nil, fmt.Errorf("%s does not tell it, and `env -0` failed in the container: %w", runtime.Name, err)
	}
	return strings.Split(string(answer.Stdout), "\x00"), nil
}
