package certs

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
)

// The keys of the Secret, and the names of the files, are OpenKruise's.
const (
	bundleKey = "ca-cert.pem"
	caKeyKey  = "ca-key.pem"
	certKey   = "cert.pem"
	keyKey    = "key.pem"
)

func (m material) data() map[string][]byte {
	return map[string][]byte{
		bundleKey: []byte(m.bundle), caKeyKey: []byte(m.caKey),
		certKey: []byte(m.cert), keyKey: []byte(m.key),
		corev1.TLSCertKey: []byte(m.cert), corev1.TLSPrivateKeyKey: []byte(m.key),
	}
}

func materialOf(data map[string][]byte) material {
	return material{
		bundle: string(data[bundleKey]), caKey: string(data[caKeyKey]),
		cert: string(data[certKey]), key: string(data[keyKey]),
	}
}

// A store keeps material between runs. One that holds none loads as empty.
type store interface {
	load(ctx context.Context) (material, error)
	// save replaces what load last returned.
	save(ctx context.Context, m material) error
}

// secretStore is shared by the replicas. Of those that save at once, one wins
// and the others get a conflict.
type secretStore struct {
	secrets         corev1client.SecretInterface
	name            types.NamespacedName
	resourceVersion string
}

func (s *secretStore) load(ctx context.Context) (material, error) {
	secret, err := s.secrets.Get(ctx, s.name.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		s.resourceVersion = ""
		return material{}, nil
	}
	if err != nil {
		return material{}, fmt.Errorf("reading Secret %s: %w", s.name, err)
	}
	s.resourceVersion = secret.ResourceVersion
	return materialOf(secret.Data), nil
}

func (s *secretStore) save(ctx context.Context, m material) error {
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: s.name.Name, ResourceVersion: s.resourceVersion}, Data: m.data()}
	patch, err := json.Marshal(secret)
	if err != nil {
		return err
	}
	if s.resourceVersion == "" {
		_, err = s.secrets.Create(ctx, secret, metav1.CreateOptions{})
	} else {
		_, err = s.secrets.Patch(ctx, s.name.Name, types.MergePatchType, patch, metav1.PatchOptions{})
	}
	if err != nil {
		return fmt.Errorf("writing Secret %s: %w", s.name, err)
	}
	return nil
}

// directoryStore serves a single manager that runs outside the cluster.
type directoryStore string

func (d directoryStore) load(context.Context) (material, error) {
	data := material{}.data()
	for name := range data {
		var err error
		if data[name], err = os.ReadFile(filepath.Join(string(d), name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return material{}, err
		}
	}
	return materialOf(data), nil
}

func (d directoryStore) save(_ context.Context, m material) error {
	if err := os.MkdirAll(string(d), 0o700); err != nil {
		return err
	}
	for name, content := range m.data() {
		if err := d.replace(name, content); err != nil {
			return err
		}
	}
	return nil
}

// replace writes a new file, of mode 0600, since an old one may be open to all.
func (d directoryStore) replace(name string, content []byte) error {
	file, err := os.CreateTemp(string(d), "."+name)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	if err = errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, os.Remove(file.Name()))
	}
	return os.Rename(file.Name(), filepath.Join(string(d), name))
}
