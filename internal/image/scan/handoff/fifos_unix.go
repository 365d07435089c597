//go:build !windows

package handoff

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
)

// Native returns this system's transport in a folder.
func Native(directory string) Transport { return fifos(directory) }

// fifos are made by their writer, except the last, which the scanner makes at its start.
type fifos string

func (f fifos) path(channel string) string { return filepath.Join(string(f), channel) }

func (f fifos) create(channel string, mode uint32) error {
	if err := syscall.Mkfifo(f.path(channel), mode); err != nil {
		return fmt.Errorf("making %s: %w", f.path(channel), err)
	}
	return os.Chmod(f.path(channel), fs.FileMode(mode)) // whatever the umask
}

func (f fifos) open(channel string, flag int) (*os.File, error) {
	if info, err := os.Lstat(f.path(channel)); err != nil {
		return nil, err
	} else if info.Mode().Type() != fs.ModeNamedPipe {
		return nil, fmt.Errorf("%s is no FIFO", f.path(channel))
	}
	return os.OpenFile(f.path(channel), flag|syscall.O_NOFOLLOW, 0)
}

func (f fifos) prepare(receives ...string) error {
	if slices.Contains(receives, doneChannel) {
		return f.create(doneChannel, 0o600)
	}
	return nil
}

func (f fifos) send(ctx context.Context, channel string, message []byte) error {
	if channel != doneChannel {
		if err := f.create(channel, 0o644); err != nil {
			return err
		}
	}
	_, err := blocking(ctx, func() (struct{}, error) {
		file, err := f.open(channel, os.O_WRONLY)
		if err != nil {
			return struct{}{}, err
		}
		return struct{}{}, writeMessage(file, message)
	})
	return err
}

func (f fifos) receive(ctx context.Context, channel string) ([]byte, error) {
	return blocking(ctx, func() ([]byte, error) {
		for {
			file, err := f.open(channel, os.O_RDONLY)
			if err == nil {
				return readMessage(file)
			}
			if !errors.Is(err, fs.ErrNotExist) || pause(ctx) != nil {
				return nil, err
			}
		}
	})
}
