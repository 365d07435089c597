package manager_test

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/keyutil"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/deploy"
	"refit.dev/refit/internal/manager"
	"refit.dev/refit/internal/sandbox/sandboxtest"
)

const (
	day         = 24 * time.Hour
	serviceName = "kruise-webhook-service.kruise-system.svc"
	// certificateWrite matches a write to anything that holds a certificate.
	certificateWrite = `^(POST|PUT|PATCH|DELETE) .*(secrets|webhookconfigurations|customresourcedefinitions)`
)

// issued is a CA and a serving pair from some other issuer, in PEM.
type issued struct{ ca, caKey, cert, key []byte }

func issue(t *testing.T, life time.Duration) issued {
	t.Helper()
	caKey, caErr := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, errors.Join(caErr, err))
	from, until := time.Now().Add(-day), time.Now().Add(life)
	ca := &x509.Certificate{Subject: pkix.Name{CommonName: "webhook-cert-ca"}, NotBefore: from, NotAfter: until, IsCA: true, BasicConstraintsValid: true}
	leaf := &x509.Certificate{
		Subject: pkix.Name{CommonName: serviceName}, NotBefore: from, NotAfter: until,
		DNSNames: []string{serviceName, "localhost"}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
	}
	encode := func(template *x509.Certificate, key *ecdsa.PrivateKey) (certPEM, keyPEM []byte) {
		der, err := x509.CreateCertificate(rand.Reader, template, ca, key.Public(), caKey)
		must(t, err)
		keyPEM, err = keyutil.MarshalPrivateKeyToPEM(key)
		must(t, err)
		return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}), keyPEM
	}
	var i issued
	i.ca, i.caKey = encode(ca, caKey)
	i.cert, i.key = encode(leaf, key)
	return i
}

// store writes the Secret as OpenKruise does, with a label of the user's.
func (i issued) store(t *testing.T) {
	t.Helper()
	stored := secret()
	stored.Labels = map[string]string{"team": "platform"}
	stored.Data = map[string][]byte{"ca-cert.pem": i.ca, "ca-key.pem": i.caKey, "cert.pem": i.cert, "key.pem": i.key, "tls.crt": i.cert, "tls.key": i.key}
	must(t, api.Create(t.Context(), stored))
}

// serves passes if the TLS port presents cert.
func serves(address string, cert []byte) error {
	connection, err := tls.Dial("tcp", address, &tls.Config{InsecureSkipVerify: true})
	if err != nil {
		return err
	}
	block, _ := pem.Decode(cert)
	if block == nil || !bytes.Equal(connection.ConnectionState().PeerCertificates[0].Raw, block.Bytes) {
		err = fmt.Errorf("%s serves another certificate", address)
	}
	return errors.Join(err, connection.Close())
}

func bundles(t *testing.T) [][]byte {
	return [][]byte{
		read(t, mutating()).Webhooks[0].ClientConfig.CABundle,
		read(t, validating()).Webhooks[0].ClientConfig.CABundle,
		read(t, crd()).Spec.Conversion.Webhook.ClientConfig.CABundle,
	}
}

// admitsUntil fails the test if any request is refused before done passes.
func admitsUntil(t *testing.T, done func() error) {
	t.Helper()
	sandboxtest.Eventually(t, func() error {
		err := done()
		must(t, admits(t.Context()))
		return err
	})
}

func TestStoredPairIsAdoptedAndRightBundlesAreNotWritten(t *testing.T) {
	service := behindService(t)
	stored := issue(t, 3000*day)
	stored.store(t)
	config, seen := recorded()
	first := service.start(t, config)
	must(t, serves(first.address, stored.cert))
	seen.lacks(t, `^(POST|PUT|PATCH) .*secrets`)

	config, seen = recorded()
	second := service.start(t, config)
	must(t, first.Stop())
	service.start(t, config)
	must(t, serves(second.address, stored.cert))
	seen.lacks(t, certificateWrite)
}

func TestRacingReplicasServeOneCertificate(t *testing.T) {
	behindService(t)
	var replicas []manager.Options
	for range 3 {
		options, _ := launch(t, cluster.Config(), func(o *manager.Options) { o.Webhook.Host, o.WebhookListenAddr = "", freeAddress(t) })
		replicas = append(replicas, options)
	}
	for _, replica := range replicas {
		eventuallyShows(t, "http://"+replica.HealthAddr+"/readyz", http.StatusOK, "ok")
	}
	for _, replica := range replicas {
		must(t, serves(replica.WebhookListenAddr, read(t, secret()).Data["tls.crt"]))
	}
}

func TestRenewalKeepsAdmissionAndOthersEdits(t *testing.T) {
	service := behindService(t)
	selector := &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{
		{Key: "lab.test/platform-owned", Operator: metav1.LabelSelectorOpDoesNotExist},
	}}
	edit(t, mutating, func(c *admissionv1.MutatingWebhookConfiguration) {
		c.Annotations = map[string]string{"template": `[{"name":"mpod.kb.io"}]`, "team": "platform"}
		c.Webhooks[0].NamespaceSelector = selector
		foreign := *c.Webhooks[0].DeepCopy()
		foreign.Name, foreign.Rules = "platform.lab.test", nil
		c.Webhooks = append(c.Webhooks, foreign)
	})
	old := issue(t, 30*day)
	old.store(t)
	patient := service.start(t, cluster.Config(), func(o *manager.Options) { o.Webhook.RenewBefore = day })
	must(t, serves(patient.address, old.cert))
	edit(t, secret, func(s *corev1.Secret) { s.Data["note"] = []byte("kept") })

	_, _ = launch(t, cluster.Config(), func(o *manager.Options) { o.Webhook.Host, o.WebhookListenAddr = "", freeAddress(t) })
	admitsUntil(t, func() error {
		renewed := read(t, secret()).Data["cert.pem"]
		if bytes.Equal(renewed, old.cert) {
			return errors.New("not renewed")
		}
		return serves(patient.address, renewed)
	})

	stored := read(t, secret())
	for _, bundle := range bundles(t) {
		if !bytes.Equal(bundle, stored.Data["ca-cert.pem"]) || !bytes.Contains(bundle, old.ca) || bytes.Equal(bundle, old.ca) {
			t.Error("want both CAs in every bundle")
		}
	}
	if stored.Labels["team"] != "platform" || string(stored.Data["note"]) != "kept" {
		t.Error("the Secret lost what others put there")
	}
	live := read(t, mutating())
	if diff := cmp.Diff(selector, live.Webhooks[0].NamespaceSelector) + cmp.Diff(map[string]string{"template": "", "team": "platform"}, live.Annotations); diff != "" {
		t.Error(diff)
	}
	if len(live.Webhooks[len(live.Webhooks)-1].ClientConfig.CABundle) > 0 {
		t.Error("another's entry was given the bundle")
	}
}

func TestDeletingTheSecretReplacesKeysWithoutAGap(t *testing.T) {
	replica := behindService(t).start(t, cluster.Config())
	old := read(t, secret())
	must(t, api.Delete(t.Context(), old))
	admitsUntil(t, func() error {
		stored := secret()
		if err := api.Get(t.Context(), client.ObjectKeyFromObject(stored), stored); err != nil {
			return err
		}
		if bytes.Equal(stored.Data["key.pem"], old.Data["key.pem"]) || bytes.Equal(stored.Data["ca-key.pem"], old.Data["ca-key.pem"]) {
			return errors.New("an old key is still in use")
		}
		return serves(replica.address, stored.Data["cert.pem"])
	})
}

func TestLostBundlesAreRestoredInBothGroups(t *testing.T) {
	behindService(t).start(t, cluster.Config())
	budgets := func() *apiextensionsv1.CustomResourceDefinition {
		return &apiextensionsv1.CustomResourceDefinition{ObjectMeta: named("podunavailablebudgets.policy.kruise.io")}
	}
	edit(t, budgets, func(c *apiextensionsv1.CustomResourceDefinition) {
		c.Spec.Conversion.Webhook.ClientConfig.CABundle = nil
	})
	edit(t, validating, func(c *admissionv1.ValidatingWebhookConfiguration) { c.Webhooks[0].ClientConfig.CABundle = nil })
	sandboxtest.Eventually(t, func() error {
		for i, bundle := range append(bundles(t), read(t, budgets()).Spec.Conversion.Webhook.ClientConfig.CABundle) {
			if !bytes.Equal(bundle, read(t, secret()).Data["ca-cert.pem"]) {
				return fmt.Errorf("bundle %d is wrong", i)
			}
		}
		return nil
	})
}

func TestDirectoryReplacesTheSecret(t *testing.T) {
	reinstall(t)
	config, seen := recorded()
	dir := filepath.Join(t.TempDir(), "certs")
	start(t, config, func(o *manager.Options) { o.Webhook.Directory = dir })
	seen.lacks(t, "secrets")
	if ca, err := os.ReadFile(filepath.Join(dir, "ca-cert.pem")); err != nil || !bytes.Equal(ca, bundles(t)[0]) {
		t.Errorf("the directory's CA is not the published one: %v", err)
	}
}

func TestMissingConfigurationEndsTheStartByName(t *testing.T) {
	reinstall(t)
	must(t, api.Delete(t.Context(), validating()))
	options, _ := launch(t, cluster.Config())
	eventuallyShows(t, "http://"+options.HealthAddr+"/readyz", http.StatusServiceUnavailable, validating().Name+" does not exist")

	_, wait := launch(t, cluster.Config(), func(o *manager.Options) { o.Webhook.StartTimeout = time.Millisecond })
	if err := wait(); err == nil || !strings.Contains(err.Error(), "--webhook-initialize-timeout") {
		t.Errorf("got %v", err)
	}
}

func TestExternalCertificatesMayArriveLateAndChange(t *testing.T) {
	service := behindService(t)
	config, seen := recorded()
	options, _ := launch(t, config, withGates(t, "EnableExternalCerts=true"), func(o *manager.Options) {
		o.Webhook.Host, o.WebhookListenAddr, o.Webhook.StartTimeout = "", freeAddress(t), time.Millisecond
	})
	service.route(options.WebhookListenAddr)
	readyz := "http://" + options.HealthAddr + "/readyz"
	eventuallyShows(t, readyz, http.StatusServiceUnavailable, "Secret kruise-system/kruise-webhook-certs")

	first, second := issue(t, 90*day), issue(t, 90*day)
	stored := secret()
	stored.Data = map[string][]byte{"tls.crt": first.cert, "tls.key": first.key, "ca.crt": first.ca}
	must(t, api.Create(t.Context(), stored))
	injectWebhooks := func(bundle []byte) {
		edit(t, mutating, func(c *admissionv1.MutatingWebhookConfiguration) {
			for i := range c.Webhooks {
				c.Webhooks[i].ClientConfig.CABundle = bundle
			}
		})
		edit(t, validating, func(c *admissionv1.ValidatingWebhookConfiguration) {
			for i := range c.Webhooks {
				c.Webhooks[i].ClientConfig.CABundle = bundle
			}
		})
	}
	injectCRD := func(bundle []byte) {
		all, err := deploy.CRDs()
		must(t, err)
		for _, installed := range slices.DeleteFunc(all, func(c *apiextensionsv1.CustomResourceDefinition) bool { return c.Spec.Conversion == nil }) {
			edit(t, installed.DeepCopy, func(c *apiextensionsv1.CustomResourceDefinition) {
				c.Spec.Conversion.Webhook.ClientConfig.CABundle = bundle
			})
		}
	}
	// Not byte-equal to ca.crt: it is enough that the bundle verifies.
	wider := slices.Concat(issue(t, day).ca, first.ca)
	injectWebhooks(wider)
	eventuallyShows(t, readyz, http.StatusServiceUnavailable, "customresourcedefinitions/"+cloneSetCRD)
	must(t, shows(http.DefaultClient, "http://"+options.HealthAddr+"/healthz", http.StatusOK, "ok"))
	injectCRD(wider)
	eventuallyShows(t, readyz, http.StatusOK, "ok")
	sandboxtest.Eventually(t, func() error { return admits(t.Context()) })

	edit(t, secret, func(s *corev1.Secret) { s.Data["tls.crt"], s.Data["tls.key"] = second.cert, second.key })
	for range 10 {
		must(t, errors.Join(admits(t.Context()), serves(options.WebhookListenAddr, first.cert)))
	}
	injectWebhooks(slices.Concat(first.ca, second.ca))
	injectCRD(slices.Concat(first.ca, second.ca))
	sandboxtest.Eventually(t, func() error { return errors.Join(serves(options.WebhookListenAddr, second.cert), admits(t.Context())) })
	// The pod webhooks' scope is all that the manager writes to the configurations.
	seen.lacks(t, `^(POST|PUT|PATCH) .*(secrets|customresourcedefinitions)`)
	for _, writer := range slices.Concat(read(t, mutating()).ManagedFields, read(t, validating()).ManagedFields) {
		if fields := writer.FieldsV1.String(); writer.Manager == "kruise-manager" && strings.Contains(fields, "clientConfig") {
			t.Errorf("the manager wrote %s", fields)
		}
	}
}
