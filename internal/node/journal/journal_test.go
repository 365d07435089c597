package journal

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func open(t *testing.T, text string) (*Journal, error) {
	path := filepath.Join(t.TempDir(), "journal.json")
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	return Open(path)
}

// Nodes have this form on disk. A change that needs this text edited needs a new format.
func TestFormatOneKeepsEveryField(t *testing.T) {
	stored := fmt.Sprintf(`{"format":1,"node":{"server":"https://control.test","caPins":["sha256:00"],`+
		`"settings":{"name":"a","ips":["192.0.2.1"],"labels":["a=b"],"taints":["a:NoSchedule"],"runtimeEndpoint":"npipe","extraArgs":["--v=2"],"patches":[{"maxPods":1}]},`+
		`"version":"1.33.0","joined":true,"upgradingTo":"1.34.0","cordoned":true},"containerd":"2.3.3","awaitsReboot":true,"entries":[`+
		`{"kind":"feature","name":"Containers","runtime":true},{"kind":"service","name":"kubelet"},{"kind":"firewallRule","name":"rule"},`+
		`{"kind":"file","name":%q},{"kind":"folder","name":%[1]q},{"kind":"contents","name":%[1]q,"keep":["x"]},{"kind":"access","name":%[1]q,"previous":"D:"}]}`, t.TempDir())
	read, err := open(t, "\ufeff"+stored+"\r\n")
	if err != nil {
		t.Fatal(err)
	}
	written, err := json.Marshal(read)
	if diff := cmp.Diff(stored, string(written)); diff != "" || err != nil {
		t.Error(diff, err)
	}
}

func TestAJournalInDoubtIsRefused(t *testing.T) {
	for text, phrase := range map[string]string{
		``:                           "damaged",
		`{}`:                         "no format",
		`{"format":2,"entries":"x"}`: "newer refit",
		`{"format":1,"entries":[{"kind":"registryKey","name":"x"}]}`: "not a kind",
		`{"format":1,"entries":[{"kind":"contents","name":"."}]}`:    "not a full path",
		`{"format":1,"entries":[{"kind":"contents","name":"/"}]}`:    "not a full path",
	} {
		if _, err := open(t, text); !strings.Contains(fmt.Sprint(err), phrase) {
			t.Errorf("%s: %v", text, err)
		}
	}
}
