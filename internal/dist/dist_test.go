package dist

import (
	"archive/tar"
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"log"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/validate"
)

// got ends the test on an error: got(f())(t).
func got[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func serveRegistry(t *testing.T) string {
	server := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	t.Cleanup(server.Close)
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	return server.Listener.Addr().String()
}

func windows(t *testing.T, base string) v1.Image {
	return got(windowsImage(got(windowsBase(t.Context(), base))(t), []file{executable("refit-agent.exe", []byte("program"))}))(t)
}

func archive(t *testing.T) []byte {
	return got(Archive(Repository, "v1.2.3", got(linuxImage("arm64", []file{executable("refit-agent", []byte("program"))}))(t), windows(t, "")))(t)
}

func filesOf(t *testing.T, image v1.Image) []file {
	layers := got(image.Layers())(t)
	if len(layers) != 1 {
		t.Fatalf("%d layers", len(layers))
	}
	return got(unpack(got(layers[0].Uncompressed())(t)))(t)
}

func TestPushedArchiveServesEachPlatform(t *testing.T) {
	saved := filepath.Join(t.TempDir(), "image.tar")
	if err := os.WriteFile(saved, archive(t), 0o600); err != nil {
		t.Fatal(err)
	}
	repository := serveRegistry(t) + "/team/refit"
	for target, tag := range map[string]string{repository: "v1.2.3", repository + ":mine": "mine"} {
		pushed := got(Push(t.Context(), saved, target))(t)
		index := got(remote.Index(got(name.NewTag(repository + ":" + tag))(t)))(t)
		if want := fmt.Sprintf("%s:%s@%s", repository, tag, got(index.Digest())(t)); pushed != want {
			t.Errorf("pushed %s, not %s", pushed, want)
		}
		if err := validate.Index(index); err != nil {
			t.Error(err)
		}
		var platforms []string
		for _, manifest := range got(index.IndexManifest())(t).Manifests {
			platforms = append(platforms, manifest.Platform.String())
		}
		if !slices.Equal(platforms, []string{"linux/arm64", "windows/amd64"}) {
			t.Errorf("platforms %v", platforms)
		}
	}
	if _, err := Push(t.Context(), saved+".missing", repository); !strings.Contains(fmt.Sprint(err), "make dist") {
		t.Errorf("without an archive: %v", err)
	}
}

func TestTwoBuildsGiveTheSameBytes(t *testing.T) {
	image, chart := archive(t), got(Chart("v1.2.3"))(t)
	if !bytes.Equal(image, archive(t)) || !bytes.Equal(chart, got(Chart("v1.2.3"))(t)) {
		t.Error("they differ")
	}
	for _, f := range got(unpack(bytes.NewReader(image)))(t) {
		if f.ModTime.Unix() != 0 {
			t.Errorf("%s is dated %s", f.Name, f.ModTime)
		}
	}
}

func TestWindowsLayerHasWhatAHostProcessImageNeeds(t *testing.T) {
	directories, files := []string{"."}, []string{}
	for _, f := range filesOf(t, windows(t, "")) {
		clean := path.Clean(f.Name)
		if !slices.Contains(directories, path.Dir(clean)) {
			t.Errorf("%s comes before its directory", f.Name)
		}
		if f.Typeflag == tar.TypeDir {
			directories = append(directories, clean)
		} else {
			files = append(files, strings.TrimPrefix(clean, "Files/Windows/System32/config/"))
		}
	}
	if !slices.Equal(files, []string{"DEFAULT", "SAM", "SECURITY", "SOFTWARE", "SYSTEM", "Files/refit-agent.exe"}) {
		t.Errorf("files %v", files)
	}
}

func TestHiveHasAChecksumAndCellsThatFillItsBin(t *testing.T) {
	hive := emptyHive()
	word := func(at int) int { return int(int32(binary.LittleEndian.Uint32(hive[at:]))) }
	sum := 0
	for at := 0; at < 512; at += 4 {
		sum ^= word(at)
	}
	if len(hive) != 8192 || sum != 0 || word(4) != word(8) || word(36) != 32 {
		t.Fatalf("%d bytes, header %x", len(hive), hive[:512])
	}
	var cells []string
	at := 4096 + 32
	for ; at < len(hive) && word(at) != 0 && word(at)%8 == 0; at += max(word(at), -word(at)) {
		if word(at) < 0 {
			cells = append(cells, string(hive[at+4:at+6]))
		}
	}
	if security := 4096 + word(4096+32+4+44); at != len(hive) || !slices.Equal(cells, []string{"nk", "sk"}) || string(hive[security+4:security+6]) != "sk" {
		t.Errorf("cells %v end at %d; the root's security cell is at %d", cells, at, security)
	}
}

func TestGivenWindowsBaseSharesItsLayerWithTheAgent(t *testing.T) {
	host := serveRegistry(t)
	for _, system := range []string{"windows", "linux"} {
		base := got(image(platform{system, "amd64"}, v1.Config{}, []file{directory("Files"), regular("Files/License.txt", []byte("terms"))}))(t)
		if err := remote.Write(got(name.NewTag(host+"/base:"+system))(t), base); err != nil {
			t.Fatal(err)
		}
	}
	files := filesOf(t, windows(t, host+"/base:windows"))
	if len(files) != 3 || string(files[1].data) != "terms" || files[2].Name != "Files/refit-agent.exe" {
		t.Errorf("%+v", files)
	}
	if _, err := windowsBase(t.Context(), host+"/base:linux"); !strings.Contains(fmt.Sprint(err), "HostProcess base image") {
		t.Errorf("a Linux base: %v", err)
	}
}

func TestVersionThatCannotBeATagIsRefused(t *testing.T) {
	for _, bad := range []string{"", "1.2.3", "v1.2", "v1.2.3+build", "v1.2.3 -X a=b"} {
		if err := Build(t.Context(), Options{Version: bad}); !strings.Contains(fmt.Sprint(err), "such as v1.2.3") {
			t.Errorf("%q: %v", bad, err)
		}
	}
}
