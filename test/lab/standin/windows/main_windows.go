// Command windows is, by the name it runs under, a stand-in for kubelet.exe, containerd.exe, dism.exe or netsh.exe.
// The first two are real services. The others keep their state in files beside themselves; Wine's own do nothing.
package main

import (
	"context"
	"crypto/x509/pkix"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/windows/svc"
	certificatesv1 "k8s.io/api/certificates/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/certificate/csr"
	"k8s.io/client-go/util/keyutil"

	"refit.dev/refit/test/lab/standin"
)

func main() {
	self, err := os.Executable()
	check(err)
	state := filepath.Join(filepath.Dir(self), "standin-state")
	switch name := strings.TrimSuffix(filepath.Base(self), ".exe"); {
	case slices.Contains(os.Args, "--version"):
		version, _, err := standin.ReadStamp(self)
		check(err)
		fmt.Println("Kubernetes v" + version)
	case name == "kubelet" && slices.Contains(os.Args, "--windows-service"):
		check(svc.Run(name, service(func(ctx context.Context) error {
			return standin.Kubelet(ctx, append([]string{self}, os.Args[1:]...), requestCertificate)
		})))
	case name == "containerd" && slices.Contains(os.Args, "--run-service"):
		check(svc.Run(name, service(serveRuntime)))
	case name == "dism":
		dism(os.Args[3], filepath.Join(state, strings.TrimPrefix(os.Args[4], "/FeatureName:")))
	case name == "netsh":
		netsh(os.Args[3], filepath.Join(state, strings.TrimPrefix(os.Args[5], "name=")))
	default:
		log.Fatalf("no stand-in for %q", os.Args)
	}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

type service func(context.Context) error

func (run service) Execute(_ []string, requests <-chan svc.ChangeRequest, status chan<- svc.Status) (bool, uint32) {
	status <- svc.Status{State: svc.Running, Accepts: svc.AcceptStop}
	go func() { log.Fatal(run(context.Background())) }()
	for request := range requests {
		if request.Cmd == svc.Stop {
			break
		}
		status <- request.CurrentStatus
	}
	return false, 0
}

func serveRuntime(context.Context) error {
	runtime := &standin.Runtime{Release: "v2.3.3", CNIBinDir: `C:\opt\cni\bin`, CNIConfDir: `C:\etc\cni\net.d`}
	if _, err := runtime.Serve("npipe:////./pipe/containerd-containerd"); err != nil {
		return err
	}
	select {}
}

// requestCertificate is the real TLS bootstrap.
func requestCertificate(ctx context.Context, bootstrap *rest.Config, name string) ([]byte, error) {
	api, err := kubernetes.NewForConfig(bootstrap)
	check(err)
	keyPEM, err := keyutil.MakeEllipticPrivateKeyPEM()
	check(err)
	key, err := keyutil.ParsePrivateKeyPEM(keyPEM)
	check(err)
	request, err := cert.MakeCSR(key, &pkix.Name{CommonName: "system:node:" + name, Organization: []string{"system:nodes"}}, nil, nil)
	check(err)
	usages := []certificatesv1.KeyUsage{certificatesv1.UsageDigitalSignature, certificatesv1.UsageClientAuth}
	id, uid, err := csr.RequestCertificateWithContext(ctx, api, request, "", certificatesv1.KubeAPIServerClientKubeletSignerName, nil, usages, key)
	check(err)
	certificate, err := csr.WaitForCertificate(ctx, api, id, uid)
	return append(certificate, keyPEM...), err
}

// dism leaves a feature pending. The test's reboot writes "Enabled".
func dism(verb, file string) {
	switch verb {
	case "/Get-FeatureInfo":
		state, err := os.ReadFile(file)
		if err != nil {
			state = []byte("Disabled")
		}
		fmt.Printf("Feature Information:\r\n\r\nState : %s\r\n", state)
	case "/Enable-Feature":
		check(os.WriteFile(file, []byte("Enable Pending"), 0o644))
		os.Exit(3010)
	case "/Disable-Feature":
		check(os.Remove(file))
	}
}

func netsh(verb, file string) {
	switch verb {
	case "show":
		_, err := os.Stat(file)
		check(err)
		fmt.Println("Rule Name:", filepath.Base(file))
	case "add":
		check(os.WriteFile(file, []byte(strings.Join(os.Args[6:], " ")), 0o644))
	case "delete":
		check(os.Remove(file))
	}
}
