package imageref

import (
	"strings"
	"testing"

	"refit.dev/refit/internal/image/task"
)

func TestReferencesSplitIntoRepositoryAndTag(t *testing.T) {
	digest := "sha256:" + strings.Repeat("0a", 32)
	for written, want := range map[string][3]string{
		"nginx":                   {"nginx", "latest", "nginx:latest"},
		"docker.io/library/nginx": {"nginx", "latest", "nginx:latest"},
		"docker.io/team/app:1":    {"team/app", "1", "team/app:1"},
		"reg.example:5000/a/b:1":  {"reg.example:5000/a/b", "1", "reg.example:5000/a/b:1"},
		"app@" + digest:           {"app", digest, "app@" + digest},
		"app:1@" + digest:         {"app", digest, "app@" + digest},
	} {
		id, err := Parse(written)
		if err != nil || id != (task.ID{Repository: want[0], Tag: want[1]}) || id.String() != want[2] {
			t.Errorf("%s: got %#v, pulled as %s, and %v; want %q", written, id, id, err, want)
		}
	}
	for _, bad := range []string{"", "App", "app:", "app@sha256:short", "app:1 ", strings.Repeat("a", 300)} {
		if id, err := Parse(bad); err == nil {
			t.Errorf("%q was read as %s", bad, id)
		}
	}
}
