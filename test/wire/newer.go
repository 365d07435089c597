package wire

import (
	"bufio"
	"bytes"
	"io"
	"net/http"
)

// HideWorkingDir makes the cluster look newer than the manager: in all that it
// reads, containers' workingDir has a name that its types do not know.
func HideWorkingDir(next http.RoundTripper) http.RoundTripper {
	return Func(func(request *http.Request) (*http.Response, error) {
		request = request.Clone(request.Context())
		accept := bytes.ReplaceAll([]byte(request.Header.Get("Accept")), []byte("vnd.kubernetes.protobuf"), []byte("json"))
		request.Header.Set("Accept", string(accept))
		response, err := next.RoundTrip(request)
		if err == nil {
			response.Body = &renamingBody{Closer: response.Body, lines: bufio.NewReader(response.Body)}
		}
		return response, err
	})
}

// renamingBody works by the line, as a watch sends one event on each.
type renamingBody struct {
	io.Closer
	lines   *bufio.Reader
	pending []byte
}

func (b *renamingBody) Read(into []byte) (int, error) {
	if len(b.pending) == 0 {
		line, err := b.lines.ReadBytes('\n')
		if len(line) == 0 {
			return 0, err
		}
		// The names are equally long, so Content-Length stays right.
		b.pending = bytes.ReplaceAll(line, []byte(`"workingDir"`), []byte(`"futureKnob"`))
	}
	n := copy(into, b.pending)
	b.pending = b.pending[n:]
	return n, nil
}
