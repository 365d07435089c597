package manifest_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"refit.dev/refit/internal/cli/manifest"
)

const (
	namespace = "apiVersion: v1\nkind: Namespace\nmetadata:\n  name: shop\n"
	cloneSet  = "apiVersion: apps.kruise.io/v1beta1\nkind: CloneSet\nmetadata: {name: web, namespace: shop}\n"
	both      = namespace + "---\n" + cloneSet

	namespaceJSON = `{"apiVersion":"v1","kind":"Namespace","metadata":{"name":"shop"}}`
	cloneSetJSON  = `{"apiVersion":"apps.kruise.io/v1beta1","kind":"CloneSet","metadata":{"name":"web","namespace":"shop"}}`

	wanted = "[Namespace shop CloneSet shop/web]"
)

func write(t *testing.T, dir, name, content string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestFilesAndStdinAsPeopleSaveThem(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(both, "\n", "\r\n"))
	if err != nil {
		t.Fatal(err)
	}
	for name, content := range map[string]string{
		"clean":           both,
		"CRLF":            strings.ReplaceAll(both, "\n", "\r\n"),
		"BOM":             "\ufeff---\n" + both,
		"UTF-16":          utf16,
		"empty documents": "# header\n---\n---\n" + namespace + "--- # next\n# only a comment\n---\n" + cloneSet + "---\n",
		"JSON stream":     namespaceJSON + "\n" + cloneSetJSON,
		"list":            "apiVersion: v1\nkind: List\nitems:\n- " + namespaceJSON + "\n- " + cloneSetJSON,
	} {
		t.Run(name, func(t *testing.T) {
			for _, path := range []string{write(t, t.TempDir(), "in.yaml", content), manifest.Stdin} {
				objects, err := manifest.Read([]string{path}, strings.NewReader(content))
				if got := fmt.Sprint(objects); err != nil || got != wanted {
					t.Errorf("from %s: %s, %v; want %s", path, got, err, wanted)
				}
			}
		})
	}
}

func TestDirectoryGivesItsManifestsInOrder(t *testing.T) {
	dir := t.TempDir()
	second := write(t, dir, "b.yml", cloneSet)
	write(t, dir, "a.json", namespaceJSON)
	write(t, dir, "README.md", "not a manifest")
	objects, err := manifest.Read([]string{dir}, nil)
	if got := fmt.Sprint(objects); err != nil || got != wanted || objects[1].Source != second {
		t.Errorf("got %s, %v; want %s", got, err, wanted)
	}
}

func TestBadInputNamesFileAndCauseButNoSecret(t *testing.T) {
	for name, test := range map[string]struct{ content, want string }{
		"syntax":     {"kind: [\n", "line 1"},
		"no kind":    {"apiVersion: v1\nstringData: {password: hunter2}\n", "needs apiVersion and kind"},
		"no version": {"kind: Secret\nmetadata: {name: db}\nstringData: {password: hunter2}\n", "apiVersion"},
		"no name":    {"apiVersion: v1\nkind: Secret\nstringData: {password: hunter2}\n", "metadata.name"},
		"bad label":  {"apiVersion: v1\nkind: Secret\nmetadata: {name: db, labels: {v: 1}}\n", "metadata.labels"},
		"too many":   {strings.Repeat(namespaceJSON, 5001), "more than 5000 objects"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := manifest.Read([]string{write(t, t.TempDir(), "in.yaml", test.content)}, nil)
			if got := fmt.Sprint(err); !strings.Contains(got, test.want) || !strings.Contains(got, "in.yaml") || strings.Contains(got, "hunter2") {
				t.Errorf("error = %s, want the file and %q", got, test.want)
			}
		})
	}
}

func TestEveryMissingPathIsReported(t *testing.T) {
	_, err := manifest.Read([]string{"first.yaml", "second.yaml"}, nil)
	if got := fmt.Sprint(err); !strings.Contains(got, "first.yaml") || !strings.Contains(got, "second.yaml") {
		t.Errorf("error = %s", got)
	}
}
