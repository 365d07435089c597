package credentials

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/clock"
)

const (
	pluginTimeout = time.Minute
	maxAnswer     = 1 << 20
)

// Plugin is one of the kubelet's credential providers.
type Plugin struct {
	name, program string
	config        provider
	clock         clock.PassiveClock
	// turn guards the cache, and lets pulls that start together share one run.
	turn  chan struct{}
	cache map[cacheKey]cached
}

type cacheKey struct{ scope, name string }

type cached struct {
	keyring Keyring
	expires time.Time
}

type pluginRequest struct {
	metav1.TypeMeta
	Image string `json:"image"`
}

type pluginAnswer struct {
	metav1.TypeMeta
	CacheKeyType  string                 `json:"cacheKeyType"`
	CacheDuration *metav1.Duration       `json:"cacheDuration"`
	Auth          map[string]storedLogin `json:"auth"`
}

func newPlugin(config provider, program string, clock clock.PassiveClock) *Plugin {
	return &Plugin{name: config.Name, program: program, config: config, clock: clock, turn: make(chan struct{}, 1), cache: map[cacheKey]cached{}}
}

// Provide returns nothing for a repository that the plugin is not configured for.
func (p *Plugin) Provide(ctx context.Context, repository string) (Keyring, error) {
	if !slices.ContainsFunc(p.config.MatchImages, func(pattern string) bool { return Matches(pattern, repository) }) {
		return nil, nil
	}
	select {
	case p.turn <- struct{}{}:
		defer func() { <-p.turn }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	image := FullName(repository)
	registry, _, _ := strings.Cut(image, "/")
	keys := []cacheKey{{"Image", image}, {"Registry", registry}, {"Global", ""}}
	maps.DeleteFunc(p.cache, func(_ cacheKey, entry cached) bool { return !p.clock.Now().Before(entry.expires) })
	for _, key := range keys {
		if entry, ok := p.cache[key]; ok {
			return entry.keyring, nil
		}
	}

	answer, err := p.ask(ctx, image)
	if err != nil {
		return nil, err
	}
	scope := slices.IndexFunc(keys, func(key cacheKey) bool { return key.scope == answer.CacheKeyType })
	if scope < 0 {
		return nil, errors.New("the answer's cacheKeyType is not Image, Registry or Global")
	}
	keyring, err := keyringOf(answer.Auth)
	if duration := cmp.Or(answer.CacheDuration, p.config.DefaultCacheDuration).Duration; err == nil && duration > 0 {
		p.cache[keys[scope]] = cached{keyring, p.clock.Now().Add(duration)}
	}
	return keyring, err
}

// ask discards the program's standard error, which may hold a secret.
func (p *Plugin) ask(ctx context.Context, image string) (*pluginAnswer, error) {
	request, err := json.Marshal(pluginRequest{metav1.TypeMeta{APIVersion: p.config.APIVersion, Kind: "CredentialProviderRequest"}, image})
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, pluginTimeout)
	defer cancel()
	var output boundedBuffer
	command := exec.CommandContext(ctx, p.program, p.config.Args...)
	command.Stdin, command.Stdout, command.Env = bytes.NewReader(append(request, '\n')), &output, os.Environ()
	command.WaitDelay = time.Second // a child of the program may hold its output open
	for _, variable := range p.config.Env {
		command.Env = append(command.Env, variable.Name+"="+variable.Value)
	}
	if err := command.Run(); err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return nil, cmp.Or(output.overflow, ctx.Err(), err)
	}
	answer := &pluginAnswer{}
	if err := decode(output.data, answer); err != nil {
		return nil, fmt.Errorf("the answer is %w", err)
	}
	if answer.Kind != "CredentialProviderResponse" || answer.APIVersion != p.config.APIVersion {
		return nil, fmt.Errorf("the answer is not a CredentialProviderResponse of %s", p.config.APIVersion)
	}
	return answer, nil
}

type boundedBuffer struct {
	data     []byte
	overflow error
}

func (b *boundedBuffer) Write(data []byte) (int, error) {
	if len(b.data)+len(data) > maxAnswer {
		b.overflow = errors.New("the answer is larger than 1 MiB")
		return 0, b.overflow
	}
	b.data = append(b.data, data...)
	return len(data), nil
}
