// Package brief bounds the text that goes into events and statuses.
package brief

import (
	"fmt"
	"strings"
)

const maxCause = 1000

// Cut keeps at most so many bytes, and only whole characters.
func Cut(text string, bytes int) string { return strings.ToValidUTF8(text[:min(len(text), bytes)], "") }

// Cause keeps the first line of an error: the server follows some refusals with
// a diff of the object, env values included.
func Cause(err error) string {
	line, _, _ := strings.Cut(err.Error(), "\n")
	return Cut(line, maxCause)
}

// List joins the first items, and counts the rest.
func List(items []string, most int) string {
	if len(items) <= most {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:most], ", "), len(items)-most)
}
