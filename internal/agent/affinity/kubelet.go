package affinity

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"refit.dev/refit/api/refit/v1alpha1"
	"refit.dev/refit/internal/affinity/cpus"
)

// kubelet is what its CPU and memory managers have stored. Entries are by pod UID and container name.
type kubelet struct {
	cpu struct {
		PolicyName    string
		DefaultCPUSet cpus.Set
		Entries       map[string]map[string]cpus.Set
	}
	memory struct {
		PolicyName string
		Entries    map[string]map[string][]struct{ NUMAAffinity []int }
	}
}

func (k *kubelet) static() bool { return k.cpu.PolicyName == v1alpha1.CPUStatic }

func (k *kubelet) allocates() bool {
	return !strings.EqualFold(k.cpu.PolicyName, "none") || !strings.EqualFold(k.memory.PolicyName, "none")
}

// readKubelet fails unless it is sure. A Windows kubelet without its gate writes no file, so
// a missing one means no policy, but only in what is evidently the kubelet's folder.
func readKubelet(folder string) (*kubelet, error) {
	if _, err := os.Stat(filepath.Join(folder, "pods")); err != nil {
		return nil, fmt.Errorf("%s is not the kubelet's folder: set the agent's --kubelet-dir, or on Linux the chart's daemon.affinity", folder)
	}
	k := &kubelet{}
	return k, cmp.Or(
		readCheckpoint(filepath.Join(folder, "cpu_manager_state"), &k.cpu, &k.cpu.PolicyName),
		readCheckpoint(filepath.Join(folder, "memory_manager_state"), &k.memory, &k.memory.PolicyName))
}

func readCheckpoint[T any](path string, into *T, policy *string) error {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		*policy = "none"
		return nil
	}
	// From Kubernetes 1.37 the content is a string in the field data.
	var wrapper struct{ Data string }
	if err == nil {
		err = json.Unmarshal(text, &wrapper)
	}
	if wrapper.Data != "" {
		text = []byte(wrapper.Data)
	}
	if err == nil {
		err = json.Unmarshal(text, into)
	}
	if err == nil && *policy == "" {
		err = errors.New("it names no policy")
	}
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}
