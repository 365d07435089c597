// Package terminal prints for people. Text is only ever text: whatever a
// cluster or a file supplies cannot move the cursor or set colours.
package terminal

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"
)

// Tone is what a piece of text means, which decides its style.
type Tone int

// The tones.
const (
	Plain Tone = iota
	Strong
	Faint
	Good
	Busy
	Bad
)

func (t Tone) style() lipgloss.Style {
	style := lipgloss.NewStyle()
	switch t {
	case Strong:
		return style.Bold(true)
	case Faint:
		return style.Faint(true)
	case Good:
		return style.Foreground(lipgloss.Green)
	case Busy:
		return style.Foreground(lipgloss.Yellow)
	case Bad:
		return style.Foreground(lipgloss.Red)
	default:
		return style
	}
}

// Text returns a span in this tone.
func (t Tone) Text(text string) Span { return Span{text: escape(text), tone: t} }

// Span is harmless text in one tone.
type Span struct {
	text string
	tone Tone
}

// Line is one line of output.
type Line []Span

// String returns the line without styles.
func (l Line) String() string {
	var text strings.Builder
	for _, span := range l {
		text.WriteString(span.text)
	}
	return text.String()
}

func (l Line) render() string {
	var text strings.Builder
	for _, span := range l {
		text.WriteString(span.tone.style().Render(span.text))
	}
	return text.String()
}

// escape spells out control characters, line breaks and direction overrides.
func escape(text string) string {
	var safe strings.Builder
	for _, r := range text {
		if unicode.IsGraphic(r) {
			safe.WriteRune(r)
		} else {
			safe.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return safe.String()
}

// HarmlessJSON spells out what an encoder lets through, and a terminal may obey:
// the 8-bit controls and direction overrides. The meaning stays the same.
func HarmlessJSON(text []byte) []byte {
	safe := make([]byte, 0, len(text))
	for _, r := range string(text) {
		if unicode.IsGraphic(r) || r == '\n' {
			safe = utf8.AppendRune(safe, r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			safe = fmt.Appendf(safe, `\u%04x`, unit)
		}
	}
	return safe
}

// Few joins the first items, and counts the rest.
func Few(items []string, most int) string {
	if len(items) <= most+1 {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:most], ", "), len(items)-most)
}

// Bar draws progress.
func Bar(done, total int) string {
	const width = 24
	filled := width * min(done, total) / max(total, 1)
	return strings.Repeat("█", filled) + strings.Repeat("░", width-filled)
}

// Table indents rows and aligns their spans as columns.
func Table(rows []Line) []Line {
	var widths []int
	for _, row := range rows {
		for column, cell := range row {
			if column == len(widths) {
				widths = append(widths, 0)
			}
			widths[column] = max(widths[column], ansi.StringWidth(cell.text))
		}
	}
	lines := make([]Line, len(rows))
	for i, row := range rows {
		padding := 0
		for column, cell := range row {
			lines[i] = append(lines[i], Plain.Text(strings.Repeat(" ", padding+2)), cell)
			padding = widths[column] - ansi.StringWidth(cell.text)
		}
	}
	return lines
}

// Screen writes lines, with colour where the output takes it and NO_COLOR is
// unset. It is for one goroutine.
type Screen struct {
	out io.Writer
	// size is nil unless the cursor can be moved.
	size  func() (width, height int, err error)
	frame []string
}

// New returns a screen that writes to out.
func New(out io.Writer) *Screen {
	colours := colorprofile.NewWriter(out, os.Environ())
	// The library heeds only values that read as true; the convention is any.
	if os.Getenv("NO_COLOR") != "" {
		colours.Profile = min(colours.Profile, colorprofile.ASCII)
	}
	screen := &Screen{out: colours}
	if file, ok := out.(*os.File); ok && term.IsTerminal(int(file.Fd())) && colours.Profile != colorprofile.NoTTY {
		lipgloss.EnableLegacyWindowsANSI(file)
		screen.size = func() (int, int, error) { return term.GetSize(int(file.Fd())) }
	}
	return screen
}

// Live reports whether Redraw can replace what it drew before.
func (s *Screen) Live() bool { return s.size != nil }

// Print writes lines for good, below the last frame.
func (s *Screen) Print(lines ...Line) {
	s.frame = nil
	for _, line := range lines {
		_, _ = io.WriteString(s.out, line.render()+"\n")
	}
}

// Say prints one line in one tone.
func (s *Screen) Say(tone Tone, format string, args ...any) {
	s.Print(Line{tone.Text(fmt.Sprintf(format, args...))})
}

// Heading starts a section.
func (s *Screen) Heading(format string, args ...any) {
	s.Print(nil)
	s.Say(Strong, format, args...)
}

// Error prints err. Its further lines are indented, so that none can pass for
// other output.
func (s *Screen) Error(err error) {
	prefix := "Error: "
	for line := range strings.SplitSeq(err.Error(), "\n") {
		s.Print(Line{Bad.Text(prefix), Plain.Text(line)})
		prefix = "       "
	}
}

// Write prints whole lines of progress from code that knows only io.Writer.
func (s *Screen) Write(text []byte) (int, error) {
	for line := range strings.Lines(string(text)) {
		s.Say(Faint, "%s", strings.TrimSuffix(line, "\n"))
	}
	return len(text), nil
}

// Redraw replaces the last frame of a live screen. The frame is cut to the
// window, since lines that wrap or scroll away could not be replaced.
func (s *Screen) Redraw(lines []Line) {
	width, height, err := s.size()
	if err != nil || width < 2 || height < 3 {
		width, height = 80, 24
	}
	if len(lines) >= height {
		shown := height - 2
		lines = append(lines[:shown:shown], Line{Faint.Text(fmt.Sprintf("  and %d more", len(lines)-shown))})
	}
	frame := make([]string, len(lines))
	for i, line := range lines {
		frame[i] = ansi.Truncate(line.render(), width-1, "…") + ansi.EraseLineRight + "\n"
	}
	if slices.Equal(frame, s.frame) {
		return
	}
	rewind := "\r"
	if len(s.frame) > 0 {
		rewind += ansi.CursorUp(len(s.frame))
	}
	_, _ = io.WriteString(s.out, rewind+strings.Join(frame, "")+ansi.EraseScreenBelow)
	s.frame = frame
}
