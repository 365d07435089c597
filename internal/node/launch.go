package node

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
	"time"

	"refit.dev/refit/internal/node/host"
)

const (
	pollInterval = 200 * time.Millisecond
	tailBytes    = 8 << 10
	tailLines    = 15
)

// anyToken finds those of earlier runs, which a later command does not know.
var anyToken = regexp.MustCompile(`\b[a-z0-9]{6}\.[a-z0-9]{16}\b`)

// launch is the start of a service.
type launch struct {
	service, log string
	// timeout does not include minReady.
	timeout, minReady time.Duration
	// ready says what is still awaited.
	ready func(context.Context) error
	// secret is kept out of the log's end.
	secret string
}

// start gives up as soon as the service dies.
func (m *Machine) start(ctx context.Context, l launch) error {
	earlier, _ := os.Stat(l.log)
	end := func() string {
		// An earlier run's last words would name the wrong cause.
		if now, err := os.Stat(l.log); err == nil && earlier != nil && now.Size() == earlier.Size() && now.ModTime().Equal(earlier.ModTime()) {
			return "; it added nothing to " + l.log
		}
		return logTail(l.log, l.secret)
	}
	if err := m.host.StartService(l.service); err != nil {
		return fmt.Errorf("%w%s", err, end())
	}
	var readySince time.Time
	for deadline := time.Now().Add(l.timeout); ; {
		awaited := l.ready(ctx)
		if awaited != nil {
			readySince = time.Time{}
		} else if readySince.IsZero() {
			readySince = time.Now()
		}
		switch state, err := m.host.Service(l.service); {
		case err != nil:
			return err
		case state != host.Running:
			return errors.New("the service " + l.service + " stopped" + end())
		case awaited == nil && time.Since(readySince) >= l.minReady:
			return nil
		case awaited != nil && time.Now().After(deadline):
			return fmt.Errorf("after %s: %w%s", l.timeout, awaited, end())
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(pollInterval):
		}
	}
}

// logTail returns the end of a log, to append to a message.
func logTail(path, secret string) string {
	file, err := os.Open(path)
	if err != nil {
		return "; it wrote no " + path
	}
	defer func() { _ = file.Close() }()
	_, shortErr := file.Seek(-tailBytes, io.SeekEnd)
	end, _ := io.ReadAll(io.LimitReader(file, tailBytes))
	text := strings.ReplaceAll(strings.TrimSpace(string(end)), "\r", "")
	if secret != "" {
		text = strings.ReplaceAll(text, secret, "[token]")
	}
	lines := strings.Split(anyToken.ReplaceAllString(text, "[token]"), "\n")
	if shortErr == nil && len(lines) > 1 {
		lines = lines[1:] // It begins in the middle.
	}
	return "; " + path + " ends:\n" + strings.Join(lines[max(0, len(lines)-tailLines):], "\n")
}
