package action_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"refit.dev/refit/internal/agent/action"
)

func TestHTTP(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/echo":
			_, _ = fmt.Fprint(w, r.URL.RawQuery, " ", r.UserAgent(), " ", r.Header["Accept"], " ", r.Host == "virtual")
		case "/long":
			_, _ = fmt.Fprint(w, "a", strings.Repeat("é", 1000))
		case "/near":
			http.Redirect(w, r, "/echo?moved", http.StatusFound)
		case "/far":
			w.Header().Set("Location", "https://localhost:1/")
			w.WriteHeader(http.StatusFound)
		case "/loop":
			http.Redirect(w, r, "/loop", http.StatusFound)
		default:
			w.WriteHeader(http.StatusTeapot)
		}
	}))
	defer server.Close()
	for _, c := range []struct {
		path    string
		headers []corev1.HTTPHeader
		ok      bool
		ending  string
	}{
		{path: "echo?a=1", ok: true, ending: "a=1 agent [*/*] false"},
		{path: "//localhost:1/echo", headers: []corev1.HTTPHeader{{Name: "accept"}, {Name: "host", Value: "virtual"}}, ok: true, ending: " agent [] true"},
		{path: "/long", ok: true, ending: "a" + strings.Repeat("é", 511)},
		{path: "/near", ok: true, ending: "moved agent [*/*] false"},
		{path: "/far", ok: true},
		{path: "/loop", ending: "stopped after 10 redirects"},
		{path: "/other", ending: "HTTP probe failed with statuscode: 418"},
	} {
		get := &corev1.HTTPGetAction{Scheme: corev1.URISchemeHTTPS, Path: c.path, HTTPHeaders: c.headers}
		got, err := action.HTTP(t.Context(), server.Listener.Addr().String(), get, "agent", time.Minute)
		if err != nil || got.OK != c.ok || !strings.HasSuffix(got.Message, c.ending) {
			t.Errorf("%s gave %+v and %v", c.path, got, err)
		}
	}
}

func TestAnAddressNeedsAHostAndAKnownPort(t *testing.T) {
	ports := []corev1.ContainerPort{{Name: "web", ContainerPort: 8080}}
	for _, c := range [][3]string{{"fd00::1", "web", "[fd00::1]:8080"}, {"10.0.0.1", "80", "10.0.0.1:80"}, {"", "80"}, {"10.0.0.1", "db"}, {"10.0.0.1", "65536"}} {
		if got, err := action.Address(c[0], intstr.Parse(c[1]), ports); got != c[2] || (err == nil) != (c[2] != "") {
			t.Errorf("%v gave %q and %v", c, got, err)
		}
	}
}
