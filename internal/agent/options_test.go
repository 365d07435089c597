package agent_test

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/pflag"
	"k8s.io/client-go/rest"

	"refit.dev/refit/internal/agent"
)

func parseFlags(args ...string) (agent.Options, error) {
	options, flags := agent.DefaultOptions(), pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	options.AddFlags(flags)
	err := flags.Parse(args)
	return options, err
}

func TestOpenKruisesFlagsAreAccepted(t *testing.T) {
	_, err := parseFlags("--addr=:10221", "--enable-pprof=true", "--pprof-addr=localhost:10222", "--socket-file=", "--max-workers-for-pull-image=-1",
		"--plugin-config-file=/a.yaml", "--plugin-bin-dir=/b", "--rest-config-qps=0", "--rest-config-burst=0", "--feature-gates=", "--feature-gates=AllAlpha=true")
	if err != nil {
		t.Error(err)
	}
}

func TestTheWindowsAddressIsALocalPipe(t *testing.T) {
	for _, address := range []string{"npipe://./pipe/other", "npipe:////./pipe/other", `npipe://\\.\pipe\other`} {
		if options, err := parseFlags("--windows-runtime-address=" + address); err != nil || options.Runtime.WindowsAddress != "npipe://./pipe/other" {
			t.Errorf("%s gave %s and %v", address, options.Runtime.WindowsAddress, err)
		}
	}
	for _, address := range []string{"", "tcp://127.0.0.1:1", "unix:///a.sock", "npipe://server/pipe/other", "npipe://./pipe/", "npipe://./pipe/../a"} {
		if _, err := parseFlags("--windows-runtime-address=" + address); err == nil || !strings.Contains(err.Error(), "only npipe is accepted") {
			t.Errorf("%q gave %v", address, err)
		}
	}
}

func TestTheNodeMustBeNamed(t *testing.T) {
	for _, node := range []string{"", "a,b=c"} {
		if err := agent.Run(t.Context(), &rest.Config{}, agent.Options{Node: node}); err == nil || !strings.Contains(err.Error(), "NODE_NAME") {
			t.Errorf("%q gave %v", node, err)
		}
	}
}

func TestTheServiceAccountIsFoundUnderAHostProcessSandbox(t *testing.T) {
	root := t.TempDir()
	account := filepath.Join(root, "var", "run", "secrets", "kubernetes.io", "serviceaccount")
	if err := os.MkdirAll(account, 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(account, "token"), []byte("token"), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("KUBECONFIG", "")
	t.Setenv("CONTAINER_SANDBOX_MOUNT_POINT", root)
	t.Setenv("KUBERNETES_SERVICE_HOST", "::1")
	t.Setenv("KUBERNETES_SERVICE_PORT", "443")
	config, err := agent.FindCluster("")
	if err != nil || config.Host != "https://[::1]:443" || config.BearerTokenFile != filepath.Join(account, "token") || config.CAFile != filepath.Join(account, "ca.crt") {
		t.Errorf("got %v and %v", config, err)
	}
}
