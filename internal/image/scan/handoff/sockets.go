package handoff

import (
	"context"
	"fmt"
	"net"
	"path/filepath"
)

// Sockets is the transport of Windows, which has no FIFOs: the reader listens on a
// Unix domain socket, and the writer dials until it connects.
func Sockets(directory string) Transport {
	return &sockets{directory: directory, listeners: map[string]net.Listener{}}
}

type sockets struct {
	directory string
	listeners map[string]net.Listener
}

func (s *sockets) prepare(receives ...string) (err error) {
	for _, channel := range receives {
		if s.listeners[channel], err = net.Listen("unix", filepath.Join(s.directory, channel)); err != nil {
			return err
		}
	}
	return nil
}

func (s *sockets) send(ctx context.Context, channel string, message []byte) error {
	for {
		connection, err := new(net.Dialer).DialContext(ctx, "unix", filepath.Join(s.directory, channel))
		if err == nil {
			return writeMessage(connection, message)
		}
		if ended := pause(ctx); ended != nil {
			return fmt.Errorf("%w: %w", ended, err)
		}
	}
}

func (s *sockets) receive(ctx context.Context, channel string) ([]byte, error) {
	listener := s.listeners[channel]
	defer func() { _ = listener.Close() }()
	return blocking(ctx, func() ([]byte, error) {
		connection, err := listener.Accept()
		if err != nil {
			return nil, err
		}
		return readMessage(connection)
	})
}
