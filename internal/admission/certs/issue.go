package certs

import (
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"slices"
	"time"

	certutil "k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

const (
	day      = 24 * time.Hour
	year     = 365 * day
	lifetime = 10 * year
	// backdate lets an API server with a slow clock accept a new certificate.
	backdate = time.Hour
	// overlap is how long a replaced CA stays published, for replicas that have
	// not yet seen the certificate of the new one.
	overlap = 10 * time.Minute
)

// material is what is stored, in PEM. Every replica serves cert and publishes
// bundle, whatever step a renewal has reached, so none needs state of its own.
type material struct {
	// bundle holds the signing CA and, during a change, the CA before it.
	bundle, caKey string
	cert, key     string
}

// issuer decides what should be stored.
type issuer struct {
	// names go into new certificates; API servers ask for the first.
	names       []string
	renewBefore time.Duration
}

// next takes one step towards a certificate with time to spare, and returns m
// itself when there is none to take. A change of CA has three: add the new CA
// to the bundle, replace the certificate once that bundle is trusted, and drop
// the old CA.
func (i issuer) next(m material, now time.Time, bundleTrusted bool) (material, error) {
	// A margin as long as the lifetime would renew for ever.
	margin := min(i.renewBefore, lifetime-year)
	ca, caErr := tls.X509KeyPair([]byte(m.bundle), []byte(m.caKey))
	signs := caErr == nil && ca.Leaf.IsCA
	var signer string
	if signs {
		signer = encode(ca.Leaf)
	}
	works := i.verifies(m, m.bundle, now)
	changing := signs && works && !i.verifies(m, signer, now)

	if !changing && works && i.verifies(m, m.bundle, now.Add(margin)) {
		if signs && m.hasSeveralCAs() && m.certOlderThan(now.Add(-overlap)) {
			m.bundle = signer
		}
		return m, nil
	}
	if !signs || now.Before(ca.Leaf.NotBefore) || ca.Leaf.NotAfter.Before(now.Add(max(year, margin+30*day))) {
		fresh, err := newCA(now)
		if err != nil {
			return m, err
		}
		if !works {
			return i.next(fresh, now, false)
		}
		m.bundle, m.caKey = fresh.bundle+m.bundle, fresh.caKey
		return m, nil
	}
	if changing && !bundleTrusted {
		return m, nil
	}
	var err error
	m.cert, m.key, err = sign(i.template(ca.Leaf, now), &ca)
	return m, err
}

func (i issuer) verifies(m material, bundle string, at time.Time) bool {
	pair, err := m.pair()
	return err == nil && verify(pair, []byte(bundle), i.names[0], at) == nil
}

func (i issuer) template(ca *x509.Certificate, now time.Time) *x509.Certificate {
	cert := &x509.Certificate{
		Subject:     pkix.Name{CommonName: i.names[0]},
		NotBefore:   now.Add(-backdate),
		NotAfter:    slices.MinFunc([]time.Time{now.Add(lifetime), ca.NotAfter}, time.Time.Compare),
		KeyUsage:    x509.KeyUsageDigitalSignature | x509.KeyUsageKeyEncipherment,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	for _, name := range i.names {
		if ip := net.ParseIP(name); ip != nil {
			cert.IPAddresses = append(cert.IPAddresses, ip)
		} else {
			cert.DNSNames = append(cert.DNSNames, name)
		}
	}
	return cert
}

func (m material) pair() (*tls.Certificate, error) {
	pair, err := tls.X509KeyPair([]byte(m.cert), []byte(m.key))
	return &pair, err
}

func (m material) hasSeveralCAs() bool {
	cas, err := certutil.ParseCertsPEM([]byte(m.bundle))
	return err == nil && len(cas) > 1
}

func (m material) certOlderThan(t time.Time) bool {
	pair, err := m.pair()
	return err == nil && pair.Leaf.NotBefore.Add(backdate).Before(t)
}

func newCA(now time.Time) (material, error) {
	cert, key, err := sign(&x509.Certificate{
		Subject:               pkix.Name{CommonName: "webhook-cert-ca"},
		NotBefore:             now.Add(-backdate),
		NotAfter:              now.Add(lifetime),
		KeyUsage:              x509.KeyUsageDigitalSignature | x509.KeyUsageCertSign,
		BasicConstraintsValid: true,
		IsCA:                  true,
	}, nil)
	return material{bundle: cert, caKey: key}, err
}

// sign makes a key and its certificate, self-signed if ca is nil. Keys are RSA
// so that OpenKruise can take the Secret back.
func sign(template *x509.Certificate, ca *tls.Certificate) (cert, key string, err error) {
	private, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		return "", "", err
	}
	parent, parentKey := template, crypto.PrivateKey(private)
	if ca != nil {
		parent, parentKey = ca.Leaf, ca.PrivateKey
	}
	der, err := x509.CreateCertificate(rand.Reader, template, parent, &private.PublicKey, parentKey)
	if err != nil {
		return "", "", fmt.Errorf("signing a certificate for %s: %w", template.Subject.CommonName, err)
	}
	keyPEM, err := keyutil.MarshalPrivateKeyToPEM(private)
	return encode(&x509.Certificate{Raw: der}), string(keyPEM), err
}

func encode(cert *x509.Certificate) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: certutil.CertificateBlockType, Bytes: cert.Raw}))
}

// verify judges a certificate as an API server that holds bundle would.
func verify(pair *tls.Certificate, bundle []byte, name string, at time.Time) error {
	options := x509.VerifyOptions{DNSName: name, CurrentTime: at, Roots: x509.NewCertPool(), Intermediates: x509.NewCertPool()}
	if !options.Roots.AppendCertsFromPEM(bundle) {
		return errors.New("caBundle holds no certificate")
	}
	for _, der := range pair.Certificate[1:] {
		intermediate, err := x509.ParseCertificate(der)
		if err != nil {
			return err
		}
		options.Intermediates.AddCert(intermediate)
	}
	if _, err := pair.Leaf.Verify(options); err != nil {
		return fmt.Errorf("caBundle does not verify the serving certificate: %w", err)
	}
	return nil
}
