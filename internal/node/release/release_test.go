package release

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"refit.dev/refit/internal/node/host"
)

func TestUnsafeEntriesAreRefused(t *testing.T) {
	for _, c := range []struct {
		entry  tar.Header
		phrase string
	}{
		{tar.Header{Name: "../x"}, "escapes"},
		{tar.Header{Name: "/x"}, "escapes"},
		{tar.Header{Name: `bin/..\..\x`}, "escapes"},
		{tar.Header{Name: "C:x"}, "escapes"},
		{tar.Header{Name: "bin/x:stream"}, "escapes"},
		{tar.Header{Name: "bin/x", Typeflag: tar.TypeSymlink, Linkname: "../x"}, "link"},
		{tar.Header{Name: "bin/x", Typeflag: tar.TypeLink, Linkname: "y"}, "link"},
		{tar.Header{Name: "bin/x", Size: 3 << 30}, "2 GiB"},
	} {
		var archive bytes.Buffer
		compressed := gzip.NewWriter(&archive)
		if err := errors.Join(tar.NewWriter(compressed).WriteHeader(&c.entry), compressed.Close()); err != nil {
			t.Fatal(err)
		}
		folder := t.TempDir()
		_, err := unpack(&archive, folder)
		if written, _ := os.ReadDir(folder); len(written) > 0 || !strings.Contains(fmt.Sprint(err), c.phrase) {
			t.Errorf("%s: %v, wrote %v", c.entry.Name, err, written)
		}
	}
}

func TestOnlyLoopbackMayGoWithoutTLS(t *testing.T) {
	for site, want := range map[string]bool{"https://mirror.test": true, "http://127.0.0.1:1": true, "http://mirror.test": false, `C:\folder`: false} {
		if err := (Source{KubernetesURL: "https://mirror.test", ContainerdURL: site}).Validate(); (err == nil) != want {
			t.Errorf("%s: %v", site, err)
		}
	}
}

func TestAPageIsNoChecksumAndAMirrorsPasswordStaysHidden(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>Please sign in</html>") }))
	defer server.Close()
	source := Source{KubernetesURL: strings.Replace(server.URL, "//", "//me:sesame@", 1)}
	message := fmt.Sprint(source.Kubernetes("kubelet", "1.34.3", host.Layout{OS: "windows", Arch: "amd64"}).Fetch(t.Context(), t.TempDir()))
	if !strings.Contains(message, "/v1.34.3/bin/windows/amd64/kubelet.exe.sha256: it holds no SHA-256") || strings.Contains(message, "sesame") {
		t.Error(message)
	}
}
