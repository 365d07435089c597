package process

import (
	"os"
	"strings"
)

const tailLines = 20

// LogTail returns the last lines of a program's log, for an error message.
func LogTail(path string) string {
	log, err := os.ReadFile(path)
	if err != nil {
		return err.Error()
	}
	lines := strings.Split(strings.TrimSpace(string(log)), "\n")
	return strings.Join(lines[max(0, len(lines)-tailLines):], "\n")
}
