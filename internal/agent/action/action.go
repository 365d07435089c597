// Package action runs the handlers that probes and lifecycle hooks share.
package action

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	runtimeapi "k8s.io/cri-api/pkg/apis/runtime/v1"

	"refit.dev/refit/internal/agent/cri"
	"refit.dev/refit/internal/brief"
)

const (
	maxMessage   = 1024
	maxRedirects = 10
	// execSlack lets the runtime report its own timeout, after it has ended the command.
	execSlack = 2 * time.Second
)

// Result is the verdict on an action that ran. An action that could not be
// run gives an error instead.
type Result struct {
	OK bool
	// Message is valid UTF-8 of 1024 bytes at most.
	Message string
}

func result(ok bool, message string) (Result, error) {
	return Result{ok, brief.Cut(message, maxMessage)}, nil
}

// Exec runs a command in a container, named by the runtime's own ID. The message
// is standard output on success and standard error on failure.
func Exec(ctx context.Context, runtime *cri.Runtime, containerID string, command []string, timeout time.Duration) (Result, error) {
	seconds := max(1, int64(math.Ceil(timeout.Seconds())))
	bounded, cancel := context.WithTimeout(ctx, time.Duration(seconds)*time.Second+execSlack)
	defer cancel()
	answer, err := runtime.Containers.ExecSync(bounded, &runtimeapi.ExecSyncRequest{ContainerId: containerID, Cmd: command, Timeout: seconds})
	switch {
	case status.Code(err) == codes.DeadlineExceeded && ctx.Err() == nil:
		return result(false, fmt.Sprintf("command timed out after %ds", seconds))
	case err != nil:
		return Result{}, err
	case answer.ExitCode != 0:
		return result(false, string(answer.Stderr))
	}
	return result(true, string(answer.Stdout))
}

// Address joins a host and a port, which may name one of the container's ports.
// It refuses an empty host, which would mean the node itself.
func Address(host string, port intstr.IntOrString, ports []corev1.ContainerPort) (string, error) {
	if host == "" {
		return "", errors.New("the pod has no IP address")
	}
	number := port.IntValue()
	for _, declared := range ports {
		if port.Type == intstr.String && declared.Name == port.StrVal {
			number = int(declared.ContainerPort)
		}
	}
	if number < 1 || number > math.MaxUint16 {
		return "", fmt.Errorf("port %q is neither a number from 1 to 65535 nor the name of one of the container's ports", port.String())
	}
	return net.JoinHostPort(host, strconv.Itoa(number)), nil
}

// TCP opens a connection and closes it.
func TCP(ctx context.Context, address string, timeout time.Duration) (Result, error) {
	connection, err := (&net.Dialer{Timeout: timeout}).DialContext(ctx, "tcp", address)
	if err != nil {
		return failure(ctx, err)
	}
	_ = connection.Close()
	return result(true, "")
}

// HTTP sends the GET to the address, whatever host and port it names itself.
// Codes from 200 to 399 are a success, and then the message is the body.
func HTTP(ctx context.Context, address string, get *corev1.HTTPGetAction, userAgent string, timeout time.Duration) (Result, error) {
	target, err := url.Parse(get.Path)
	if err != nil {
		target = &url.URL{Path: get.Path}
	}
	target = &url.URL{
		Scheme: strings.ToLower(string(cmp.Or(get.Scheme, corev1.URISchemeHTTP))), Host: address,
		Path: target.Path, RawPath: target.RawPath, RawQuery: target.RawQuery,
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, target.String(), nil)
	if err != nil {
		return Result{}, err
	}
	request.Header = headers(get.HTTPHeaders, userAgent)
	request.Host = cmp.Or(request.Header.Get("Host"), request.Host)

	client := http.Client{Timeout: timeout, CheckRedirect: stayOnHost, Transport: &http.Transport{
		DisableKeepAlives: true, DisableCompression: true, MaxResponseHeaderBytes: 64 << 10,
		TLSClientConfig: &tls.Config{InsecureSkipVerify: true}, //nolint:gosec // As in the kubelet: no certificate names a pod's IP.
	}}
	response, err := client.Do(request)
	if err != nil {
		return failure(ctx, err)
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode < http.StatusOK || response.StatusCode >= http.StatusBadRequest {
		return result(false, fmt.Sprintf("HTTP probe failed with statuscode: %d", response.StatusCode))
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, maxMessage))
	if err != nil {
		return failure(ctx, err)
	}
	return result(true, string(body))
}

func headers(given []corev1.HTTPHeader, userAgent string) http.Header {
	header := http.Header{}
	for _, h := range given {
		header.Add(h.Name, h.Value)
	}
	if header["User-Agent"] == nil {
		header.Set("User-Agent", userAgent)
	}
	if header["Accept"] == nil {
		header.Set("Accept", "*/*")
	} else if header.Get("Accept") == "" {
		header.Del("Accept")
	}
	return header
}

// stayOnHost keeps a pod from steering the agent around the node's network.
func stayOnHost(next *http.Request, earlier []*http.Request) error {
	switch {
	case next.URL.Hostname() != earlier[0].URL.Hostname():
		return http.ErrUseLastResponse
	case len(earlier) > maxRedirects:
		return fmt.Errorf("stopped after %d redirects", maxRedirects)
	}
	return nil
}

// failure passes no verdict on an action that the caller called off.
func failure(ctx context.Context, err error) (Result, error) {
	if ctx.Err() != nil {
		return Result{}, ctx.Err()
	}
	return result(false, err.Error())
}
