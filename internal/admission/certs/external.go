package certs

import (
	"crypto/tls"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// syncExternal serves the issuer's certificate, but keeps the one before it
// while more callers trust that one: bundles often arrive after the Secret.
func (k *Keeper) syncExternal(callers []caller) error {
	object, _ := k.secret.object()
	secret, ok := object.(*corev1.Secret)
	if !ok {
		return fmt.Errorf("the issuer has not created Secret %s", k.secretName())
	}
	offered, err := tls.X509KeyPair(secret.Data[corev1.TLSCertKey], secret.Data[corev1.TLSPrivateKeyKey])
	if err != nil {
		return fmt.Errorf("reading tls.crt and tls.key of Secret %s: %w", k.secretName(), err)
	}
	doubts := k.doubts(callers, &offered)
	if current := k.serving.Load(); current == nil || len(doubts) <= len(k.doubts(callers, current)) {
		k.serve(&offered)
	}
	return errors.Join(doubts...)
}

// doubts names each caller that would refuse a certificate.
func (k *Keeper) doubts(callers []caller, pair *tls.Certificate) []error {
	var doubts []error
	for _, c := range callers {
		for _, hook := range c.hooks {
			if err := verify(pair, hook.Config.CABundle, k.options.names()[0], time.Now()); err != nil {
				doubts = append(doubts, fmt.Errorf("%s (%s): %w", c.source, hook.Name, err))
				break
			}
		}
	}
	return doubts
}
