package lab

import (
	"encoding/json"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-containerregistry/pkg/registry"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	// Host is the registry's name on the workers. They also pull docker.io and registry.k8s.io from it.
	Host = "lab.test"
	// DeadHost is a registry that refuses connections.
	DeadHost = "dead.lab.test"

	registryAddress = "198.18.0.1:5000"
)

var repositoryInPath = regexp.MustCompile(`^/v2/(.+)/(?:manifests|blobs)/`)

// Registry keeps images in memory. Its faults and passwords apply to one repository each, so tests can share it.
type Registry struct {
	store  http.Handler
	layers baseLayers

	mutex        sync.Mutex
	repositories map[string]repository
}

type repository struct {
	user, password string
	delay          time.Duration
	// hold is closed when requests may go on.
	hold     chan struct{}
	dead     bool
	requests []Request
}

// Request is one that a runtime sent. User is empty if it was anonymous.
type Request struct{ Method, Path, User string }

func serveRegistry() (*Registry, error) {
	layers, err := newBaseLayers()
	if err != nil {
		return nil, err
	}
	r := &Registry{store: registry.New(registry.Logger(log.New(io.Discard, "", 0))), layers: layers, repositories: map[string]repository{}}
	if err := r.pushPreloaded(); err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", registryAddress)
	if err != nil {
		return nil, err
	}
	server := &http.Server{Handler: http.HandlerFunc(r.serve), ReadHeaderTimeout: time.Minute}
	go func() { _ = server.Serve(listener) }()
	return r, nil
}

func (r *Registry) serve(w http.ResponseWriter, request *http.Request) {
	var rules repository
	user, password, _ := request.BasicAuth()
	if match := repositoryInPath.FindStringSubmatch(request.URL.Path); match != nil {
		rules = r.change(match[1], func(repo *repository) {
			repo.requests = append(repo.requests, Request{request.Method, request.URL.Path, user})
		})
	}
	if rules.dead {
		panic(http.ErrAbortHandler)
	}
	if rules.user != "" && (user != rules.user || password != rules.password) {
		w.Header().Set("WWW-Authenticate", `Basic realm="lab"`)
		http.Error(w, `{"errors":[{"code":"UNAUTHORIZED","message":"wrong user or password"}]}`, http.StatusUnauthorized)
		return
	}
	if rules.hold != nil {
		select {
		case <-rules.hold:
		case <-request.Context().Done():
			return
		}
	}
	time.Sleep(rules.delay)
	r.store.ServeHTTP(w, request)
}

// change takes a repository, or the name of an image in it.
func (r *Registry) change(image string, edit func(*repository)) repository {
	name := strings.TrimPrefix(image, Host+"/")
	if end := strings.IndexAny(name, ":@"); end >= 0 {
		name = name[:end]
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	repo := r.repositories[name]
	edit(&repo)
	r.repositories[name] = repo
	return repo
}

// Protect makes an image's repository ask for a password.
func (r *Registry) Protect(image, user, password string) {
	r.change(image, func(repo *repository) { repo.user, repo.password = user, password })
}

// Slow delays each answer from an image's repository.
func (r *Registry) Slow(image string, delay time.Duration) {
	r.change(image, func(repo *repository) { repo.delay = delay })
}

// Hold leaves requests to an image's repository unanswered until release, or the end of the test.
func (r *Registry) Hold(t testing.TB, image string) (release func()) {
	hold := make(chan struct{})
	r.change(image, func(repo *repository) { repo.hold = hold })
	release = sync.OnceFunc(func() { close(hold) })
	t.Cleanup(release)
	return release
}

// Kill drops each connection that asks for an image's repository, until revive.
func (r *Registry) Kill(image string) (revive func()) {
	r.change(image, func(repo *repository) { repo.dead = true })
	return func() { r.change(image, func(repo *repository) { repo.dead = false }) }
}

// Requests lists what has reached an image's repository, held and refused requests included.
func (r *Registry) Requests(image string) []Request {
	return r.change(image, func(*repository) {}).requests
}

// PullSecret returns a Secret, not yet created, with credentials for the registry.
func PullSecret(t testing.TB, namespace, name, user, password string) *corev1.Secret {
	t.Helper()
	config, err := json.Marshal(map[string]map[string]map[string]string{"auths": {Host: {"username": user, "password": password}}})
	Must(t, err)
	return &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name},
		Type:       corev1.SecretTypeDockerConfigJson,
		Data:       map[string][]byte{corev1.DockerConfigJsonKey: config},
	}
}

// direct reaches the store past passwords and faults, with no connection.
type direct struct{ store http.Handler }

func (d direct) RoundTrip(request *http.Request) (*http.Response, error) {
	received := request.Clone(request.Context())
	if received.Body == nil {
		received.Body = http.NoBody
	}
	recorder := httptest.NewRecorder()
	d.store.ServeHTTP(recorder, received)
	response := recorder.Result()
	response.Request = request
	return response, received.Body.Close()
}
