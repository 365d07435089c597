package join_test

import (
	"crypto/tls"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path"
	"strings"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/cert"
	"k8s.io/cluster-bootstrap/token/jws"
	"sigs.k8s.io/yaml"
)

const (
	tokenID, secret = "abcdef", "0123456789secret"
	token           = tokenID + "." + secret
)

// published is what the front says of the cluster.
type published struct {
	version, kubeadm, kubelet string
	ca                        []byte
	// signer is the secret that signs cluster-info; nothing is signed if it is empty.
	signer  string
	revoked bool
	behind  time.Duration
}

type front struct {
	*httptest.Server
	mu sync.Mutex
	published
}

func startFront(t *testing.T, address string, p published) *front {
	target, err := url.Parse(cluster.Config().Host)
	must(t, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.Transport, err = rest.TransportFor(cluster.Config())
	must(t, err)
	f := &front{published: p}
	f.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { f.serve(w, r, proxy) }))
	must(t, f.Listener.Close())
	f.Listener, err = net.Listen("tcp", address)
	must(t, err)
	f.Config.ErrorLog, proxy.ErrorLog = log.New(io.Discard, "", 0), log.New(io.Discard, "", 0)
	f.TLS = &tls.Config{ClientAuth: tls.RequestClientCert}
	f.StartTLS()
	t.Cleanup(f.Close)
	ca, err := cert.EncodeCertificates(f.Certificate())
	must(t, err)
	f.change(func(p *published) { p.ca = ca })
	return f
}

func (f *front) change(edit func(*published)) {
	f.mu.Lock()
	defer f.mu.Unlock()
	edit(&f.published)
}

func (f *front) kubeconfig(ca []byte) string {
	data, _ := yaml.Marshal(ca)
	return fmt.Sprintf("apiVersion: v1\nkind: Config\nclusters:\n- name: ''\n  cluster:\n    server: %s\n    certificate-authority-data: %s", f.URL, data)
}

func (f *front) serve(w http.ResponseWriter, r *http.Request, server http.Handler) {
	var p published
	f.change(func(now *published) { p = *now })
	w.Header().Set("Date", time.Now().Add(-p.behind).UTC().Format(http.TimeFormat))
	answer := func(data map[string]string) {
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(corev1.ConfigMap{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"}, Data: data})
	}
	bearer := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
	switch name := path.Base(r.URL.Path); {
	case name == "cluster-info" && bearer != "":
		http.Error(w, "the token was sent before the cluster was trusted", http.StatusBadRequest)
	case name == "cluster-info":
		data := map[string]string{"kubeconfig": f.kubeconfig(p.ca)}
		if p.signer != "" {
			data["jws-kubeconfig-"+tokenID], _ = jws.ComputeDetachedSignature(data["kubeconfig"], tokenID, p.signer)
		}
		answer(data)
	case len(r.TLS.PeerCertificates) == 0 && (bearer != token || p.revoked):
		w.WriteHeader(http.StatusUnauthorized)
	case name == "kubeadm-config":
		answer(map[string]string{"ClusterConfiguration": p.kubeadm})
	case name == "kubelet-config":
		answer(map[string]string{"kubelet": p.kubelet})
	case name == "version":
		fmt.Fprintf(w, `{"gitVersion":"v%s"}`, p.version)
	default:
		r.Header.Del("Authorization")
		server.ServeHTTP(w, r)
	}
}
