// Package discovery finds a kubeadm cluster and establishes trust in it, as kubeadm join does.
package discovery

import (
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/cert"
	bootstrapapi "k8s.io/cluster-bootstrap/token/api"
	"k8s.io/cluster-bootstrap/token/jws"
	tokenutil "k8s.io/cluster-bootstrap/token/util"

	"refit.dev/refit/internal/node/files"
)

const (
	requestTimeout = 15 * time.Second
	retryPause     = 500 * time.Millisecond
)

// What can be wrong. Other errors mean that the cluster was not reached.
var (
	ErrToken = errors.New("the token is not accepted")
	ErrPin   = errors.New("the cluster is not trusted")

	errUnsigned = fmt.Errorf("%w: it has expired, or is another cluster's", ErrToken)
)

var (
	pinFormat     = regexp.MustCompile(`^(?i)sha256:[0-9a-f]{64}$`)
	harmlessCause = regexp.MustCompile(`yaml: line \d+: [a-z ]+|illegal base64 data`)
)

// Options name a cluster: by Endpoint, Token and Pins, or by File.
type Options struct {
	Endpoint, Token string
	Pins            []string
	SkipPins        bool
	File            string
	// Patience is how long to retry while the server is down or has not signed for a new token yet.
	Patience time.Duration
}

// Given reports whether the options try to name a cluster.
func (o Options) Given() bool {
	return o.Endpoint != "" || o.File != "" || o.Token != "" || len(o.Pins) > 0
}

// Validate quotes no value, since a misplaced one may be the token.
func (o Options) Validate() error {
	_, _, endpointErr := net.SplitHostPort(o.Endpoint)
	switch {
	case o.Token != "" && !tokenutil.IsValidBootstrapToken(o.Token):
		return errors.New("--token must be 6 and 16 small letters or digits with a dot between: copy it from kubeadm token create")
	case slices.ContainsFunc(o.Pins, func(pin string) bool { return !pinFormat.MatchString(pin) }):
		return errors.New("--discovery-token-ca-cert-hash must be sha256: and 64 hexadecimal digits")
	case o.File != "" && o.Endpoint != "":
		return errors.New("give either HOST:PORT or --discovery-file")
	case o.File != "":
		return nil
	case endpointErr != nil || strings.ContainsAny(o.Endpoint, "/@") || o.Token == "":
		return errors.New("give HOST:PORT and --token, as kubeadm token create --print-join-command prints them, or --discovery-file")
	case len(o.Pins) == 0 && !o.SkipPins:
		return errors.New("give --discovery-token-ca-cert-hash: without it, anyone who has the token can pose as the cluster. " +
			"--discovery-token-unsafe-skip-ca-verification accepts that risk")
	}
	return nil
}

// Trust is a cluster's verified address and CA, and the credential with which the kubelet asks for its certificate.
type Trust struct {
	Server string
	CA     []byte
	// Pins has one for each certificate of the CA.
	Pins []string
	User *clientcmdapi.AuthInfo
}

// Kubeconfig returns the bootstrap kubeconfig, with kubeadm's names.
func (t Trust) Kubeconfig() clientcmdapi.Config {
	const cluster, user = "kubernetes", "tls-bootstrap-token-user"
	return clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{cluster: {Server: t.Server, CertificateAuthorityData: t.CA}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{user: t.User},
		Contexts:       map[string]*clientcmdapi.Context{user + "@" + cluster: {Cluster: cluster, AuthInfo: user}},
		CurrentContext: user + "@" + cluster,
	}
}

// Clock learns from answers how far this machine's clock is ahead of the server's.
type Clock struct {
	Ahead time.Duration
	Known bool
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

// Watch wraps a transport that is used by one goroutine.
func (c *Clock) Watch(next http.RoundTripper) http.RoundTripper {
	return roundTripper(func(request *http.Request) (*http.Response, error) {
		response, err := next.RoundTrip(request)
		if err == nil {
			if date, err := http.ParseTime(response.Header.Get("Date")); err == nil {
				c.Ahead, c.Known = time.Since(date), true
			}
		}
		return response, err
	})
}

// Discover sends no credential.
func Discover(ctx context.Context, o Options, clock *Clock) (Trust, error) {
	if o.File != "" {
		return fromFile(o)
	}
	for deadline := time.Now().Add(o.Patience); ; {
		trust, err := fromToken(ctx, o, clock)
		_, unreachable := errors.AsType[*net.OpError](err)
		if !unreachable && !errors.Is(err, errUnsigned) || time.Now().After(deadline) {
			return trust, err
		}
		select {
		case <-ctx.Done():
			return Trust{}, context.Cause(ctx)
		case <-time.After(retryPause):
		}
	}
}

func fromToken(ctx context.Context, o Options, clock *Clock) (Trust, error) {
	// Nothing of this first answer is believed until the signature and the pin hold.
	info, err := clusterInfo(ctx, o.Endpoint, rest.TLSClientConfig{Insecure: true}, clock)
	if err != nil {
		return Trust{}, err
	}
	id, secret, _ := strings.Cut(o.Token, ".")
	kubeconfig, signature := info[bootstrapapi.KubeConfigKey], info[bootstrapapi.JWSSignatureKeyPrefix+id]
	if signature == "" {
		return Trust{}, errUnsigned
	}
	if !jws.DetachedTokenIsValid(signature, kubeconfig, id, secret) {
		return Trust{}, fmt.Errorf("%w: the signature of cluster-info does not match, so the token is mistyped or the answer was altered", ErrToken)
	}
	config, err := clientcmd.Load([]byte(kubeconfig))
	if err != nil {
		return Trust{}, fmt.Errorf("reading cluster-info: %w", err)
	}
	trust, pinned, err := trustIn(config, o)
	if err != nil {
		return Trust{}, err
	}
	again, err := clusterInfo(ctx, o.Endpoint, rest.TLSClientConfig{CAData: pinned}, clock)
	if err != nil {
		return Trust{}, fmt.Errorf("%w: %w", ErrPin, err)
	}
	if again[bootstrapapi.KubeConfigKey] != kubeconfig {
		return Trust{}, fmt.Errorf("%w: cluster-info differs when read over a verified connection", ErrPin)
	}
	return trust, nil
}

func clusterInfo(ctx context.Context, endpoint string, tls rest.TLSClientConfig, clock *Clock) (map[string]string, error) {
	client, err := corev1client.NewForConfig(&rest.Config{Host: "https://" + endpoint, TLSClientConfig: tls, Timeout: requestTimeout, WrapTransport: clock.Watch})
	if err != nil {
		return nil, err
	}
	info, err := client.ConfigMaps(metav1.NamespacePublic).Get(ctx, bootstrapapi.ConfigMapClusterInfo, metav1.GetOptions{})
	if err != nil {
		return nil, fmt.Errorf("reading kube-public/cluster-info: %w", err)
	}
	return info.Data, nil
}

// trustIn also returns those certificates of the CA that the pins vouch for. Only they may vouch for the
// server: whoever has the token could put a certificate of their own beside the real one.
func trustIn(config *clientcmdapi.Config, o Options) (trust Trust, pinned []byte, err error) {
	if len(config.Clusters) != 1 {
		return Trust{}, nil, fmt.Errorf("the kubeconfig has %d clusters: it needs one, or a current-context", len(config.Clusters))
	}
	trust.User = &clientcmdapi.AuthInfo{Token: o.Token}
	for _, cluster := range config.Clusters {
		trust.Server, trust.CA = cluster.Server, cluster.CertificateAuthorityData
	}
	certificates, err := cert.ParseCertsPEM(trust.CA)
	if err != nil || !strings.HasPrefix(trust.Server, "https://") {
		return Trust{}, nil, fmt.Errorf("%w: its kubeconfig needs an https server and a certificate authority", ErrPin)
	}
	var matching []*x509.Certificate
	for _, certificate := range certificates {
		pin := Pin(certificate)
		trust.Pins = append(trust.Pins, pin)
		if len(o.Pins) == 0 || slices.ContainsFunc(o.Pins, func(given string) bool { return strings.EqualFold(given, pin) }) {
			matching = append(matching, certificate)
		}
	}
	if len(matching) == 0 {
		return Trust{}, nil, fmt.Errorf("%w: its CA matches no --discovery-token-ca-cert-hash", ErrPin)
	}
	pinned, err = cert.EncodeCertificates(matching...)
	return trust, pinned, err
}

// Pin returns the hash by which kubeadm names a CA.
func Pin(certificate *x509.Certificate) string {
	return fmt.Sprintf("sha256:%x", sha256.Sum256(certificate.RawSubjectPublicKeyInfo))
}

// ReadKubeconfig gives the current context of the file that a flag names, with the files that it refers to.
func ReadKubeconfig(flag, path string) (*clientcmdapi.Config, error) {
	text, err := files.ReadText(path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", flag, err)
	}
	config, err := clientcmd.Load(text)
	if err != nil {
		// The decoder's message can quote the file, and so its credential.
		cause := cmp.Or(harmlessCause.FindString(err.Error()), "it needs YAML with apiVersion: v1 and kind: Config")
		return nil, fmt.Errorf("%s %s is not a kubeconfig: %s", flag, path, cause)
	}
	if config.CurrentContext != "" {
		err = clientcmdapi.MinifyConfig(config)
	}
	origin, pathErr := filepath.Abs(path)
	for _, cluster := range config.Clusters {
		cluster.LocationOfOrigin = origin
	}
	for _, user := range config.AuthInfos {
		user.LocationOfOrigin = origin
	}
	if err := cmp.Or(err, pathErr, clientcmdapi.FlattenConfig(config)); err != nil {
		return nil, fmt.Errorf("%s %s: %w", flag, path, err)
	}
	return config, nil
}

func fromFile(o Options) (Trust, error) {
	config, err := ReadKubeconfig("--discovery-file", o.File)
	if err != nil {
		return Trust{}, err
	}
	trust, _, err := trustIn(config, o)
	if err != nil || o.Token != "" {
		return trust, err
	}
	if current := config.Contexts[config.CurrentContext]; current != nil && config.AuthInfos[current.AuthInfo] != nil {
		trust.User = config.AuthInfos[current.AuthInfo]
		return trust, nil
	}
	return Trust{}, fmt.Errorf("%w: %s holds no user, and --token is not given", ErrToken, o.File)
}
