package certs

import (
	"crypto/x509"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"
)

var (
	epoch   = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	service = issuer{names: []string{"hook.system.svc", "localhost"}, renewBefore: 180 * day}
)

func step(t *testing.T, i issuer, m material, now time.Time, trusted bool) material {
	t.Helper()
	next, err := i.next(m, now, trusted)
	if err != nil {
		t.Fatal(err)
	}
	if !i.verifies(next, next.bundle, now) {
		t.Fatal("the stored bundle does not verify the stored certificate")
	}
	return next
}

func leaf(t *testing.T, m material) *x509.Certificate {
	t.Helper()
	pair, err := m.pair()
	if err != nil {
		t.Fatal(err)
	}
	return pair.Leaf
}

func TestGoodPairIsKept(t *testing.T) {
	first := step(t, service, material{}, epoch, false)
	keyless := first
	keyless.caKey = ""
	for _, m := range []material{first, keyless} {
		if step(t, service, m, epoch.Add(lifetime-181*day), true) != m {
			t.Error("a pair with time to spare was replaced")
		}
	}
}

func TestNewNameIsIssuedFromTheSameCAAndEndsWithIt(t *testing.T) {
	first := step(t, service, material{}, epoch, false)
	next := step(t, issuer{names: []string{"127.0.0.1"}, renewBefore: day}, first, epoch.Add(5*year), false)
	if end := leaf(t, next).NotAfter; next.bundle != first.bundle || !end.Equal(epoch.Add(lifetime)) {
		t.Errorf("same CA: %t; ends %s", next.bundle == first.bundle, end)
	}
}

func TestChangeOfCAOverlaps(t *testing.T) {
	old := step(t, service, material{}, epoch, false)
	now := epoch.Add(lifetime - 179*day)
	both := step(t, service, old, now, true)
	if both.cert != old.cert || !both.hasSeveralCAs() {
		t.Fatal("want the old certificate under both CAs")
	}
	if step(t, service, both, now.Add(day), false) != both {
		t.Fatal("moved on before the bundle was trusted")
	}
	renewed := step(t, service, both, now, true)
	if renewed.cert == old.cert || renewed.bundle != both.bundle {
		t.Fatal("want a new certificate under both CAs")
	}
	if step(t, service, renewed, now.Add(overlap-time.Second), true) != renewed {
		t.Fatal("dropped the old CA early")
	}
	last := step(t, service, renewed, now.Add(overlap+time.Second), true)
	if last.cert != renewed.cert || service.verifies(old, last.bundle, now) {
		t.Fatal("want the new certificate under the new CA alone")
	}
}

func TestRenewalEndsWhateverTheMargin(t *testing.T) {
	eager := issuer{names: service.names, renewBefore: 99 * year}
	first := step(t, eager, material{}, epoch, false)
	if step(t, eager, first, epoch.Add(day), true) != first {
		t.Error("a new certificate was renewed at once")
	}
}

func TestUnusableMaterialIsReplacedAtOnce(t *testing.T) {
	good := step(t, service, material{}, epoch, false)
	for name, m := range map[string]material{
		"garbage":   {bundle: "x", caKey: "x", cert: "x", key: "x"},
		"wrong key": {bundle: good.bundle, caKey: good.caKey, cert: good.cert, key: good.caKey},
		"not a CA":  {bundle: good.cert, caKey: good.key},
	} {
		t.Run(name, func(t *testing.T) { step(t, service, m, epoch, false) })
	}
	t.Run("expired", func(t *testing.T) { step(t, service, good, epoch.Add(lifetime+day), false) })
}

func TestDirectoryKeepsKeysPrivate(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, keyKey), []byte("left open"), 0o644); err != nil {
		t.Fatal(err)
	}
	want := material{bundle: "a", caKey: "b", cert: "c", key: "d"}
	if err := directoryStore(dir).save(t.Context(), want); err != nil {
		t.Fatal(err)
	}
	if got, err := directoryStore(dir).load(t.Context()); err != nil || got != want {
		t.Errorf("loaded %v, %v", got, err)
	}
	for name := range want.data() {
		info, err := os.Stat(filepath.Join(dir, name))
		if err != nil {
			t.Fatal(err)
		}
		if runtime.GOOS != "windows" && info.Mode() != 0o600 {
			t.Errorf("%s has mode %s", name, info.Mode())
		}
	}
}
