package node

import (
	"errors"
	"fmt"
	"strings"
)

// Level is how much a finding matters. Only a failure stops a join.
type Level string

// The levels.
const (
	OK      Level = "ok"
	Warning Level = "warning"
	Failure Level = "failure"
)

// Finding is the result of one check. All but those that are OK have a remedy.
type Finding struct {
	Check  string `json:"check"`
	Level  Level  `json:"level"`
	Detail string `json:"detail"`
	Remedy string `json:"remedy,omitempty"`
}

// Report is the output of `refit node check -o json`.
type Report struct {
	// Passed is true if no finding is a failure.
	Passed   bool      `json:"passed"`
	Joined   bool      `json:"joined"`
	Findings []Finding `json:"findings"`
}

// Err lists the failures with their remedies.
func (r Report) Err() error {
	var lines []string
	for _, finding := range r.Findings {
		if finding.Level == Failure {
			lines = append(lines, finding.Check+": "+finding.Detail, "  "+finding.Remedy)
		}
	}
	if len(lines) == 0 {
		return nil
	}
	return errors.New("a check failed, and nothing was changed\n" + strings.Join(lines, "\n"))
}

// check is the name of one, which scripts may rely on.
type check string

func (c check) ok(format string, args ...any) Finding {
	return Finding{Check: string(c), Level: OK, Detail: fmt.Sprintf(format, args...)}
}

func (c check) warn(format string, args ...any) Finding {
	return Finding{Check: string(c), Level: Warning, Detail: fmt.Sprintf(format, args...)}
}

func (c check) fail(format string, args ...any) Finding {
	return Finding{Check: string(c), Level: Failure, Detail: fmt.Sprintf(format, args...)}
}

func (f Finding) fix(format string, args ...any) Finding {
	f.Remedy = fmt.Sprintf(format, args...)
	return f
}
