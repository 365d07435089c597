package terminal

import (
	"errors"
	"strings"
	"testing"
)

func TestTextCannotDriveTheTerminal(t *testing.T) {
	const want = `a\x1b[2Jb\u009b\r\nc\u202e größe`
	if got := (Line{Plain.Text("a\x1b[2Jb\u009b\r\nc\u202e größe")}).render(); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestColourFollowsTheEnvironment(t *testing.T) {
	t.Setenv("TERM", "xterm-256color")
	t.Setenv("CLICOLOR_FORCE", "1")
	for noColor, want := range map[string]bool{"": true, "1": false, "please": false} {
		t.Setenv("NO_COLOR", noColor)
		var out strings.Builder
		New(&out).Say(Good, "done")
		if coloured := strings.Contains(out.String(), "\x1b[32m"); coloured != want {
			t.Errorf("NO_COLOR=%s: %q", noColor, out.String())
		}
	}
}

func TestPipesGetPlainAlignedLines(t *testing.T) {
	t.Setenv("CLICOLOR_FORCE", "")
	var out strings.Builder
	screen := New(&out)
	screen.Print(Table([]Line{{Faint.Text("POD"), Faint.Text("IP")}, {Good.Text("日本語"), Plain.Text("10.0.0.1")}})...)
	screen.Error(errors.New("first\nsecond"))
	if want := "  POD     IP\n  日本語  10.0.0.1\nError: first\n       second\n"; out.String() != want || screen.Live() {
		t.Errorf("got %q, want %q; live: %t", out.String(), want, screen.Live())
	}
}

func TestRedrawFitsTheWindowAndReplacesTheLastFrame(t *testing.T) {
	var out strings.Builder
	screen := &Screen{out: &out, size: func() (int, int, error) { return 16, 3, nil }}
	long := Line{Plain.Text(strings.Repeat("x", 40))}
	screen.Redraw([]Line{long, long, long})
	screen.Redraw([]Line{long, long, long})
	screen.Redraw([]Line{{Plain.Text("done")}})
	want := "\rxxxxxxxxxxxxxx…\x1b[K\n\x1b[2m  and 2 more\x1b[m\x1b[K\n\x1b[J" + "\r\x1b[2Adone\x1b[K\n\x1b[J"
	if out.String() != want {
		t.Errorf("got %q, want %q", out.String(), want)
	}
}
