package pull

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"google.golang.org/grpc/status"
	runtimeapi "k8s.io/cri-api/pkg/apis/runtime/v1"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/internal/agent/credentials"
	"refit.dev/refit/internal/agent/cri"
	"refit.dev/refit/internal/image/task"
)

// An attempt waits this long for a runtime that is restarting, or not yet found.
const runtimePatience, runtimeRecheck = 5 * time.Second, 100 * time.Millisecond

type result struct {
	imageID string
	// pulled is false if the node had the image already.
	pulled bool
}

func (p *puller) attempt(ctx context.Context, current *pull, want wanted) (result, error) {
	runtime, err := p.runtime(ctx)
	if err != nil {
		return result{}, err
	}
	if want.ifNotPresent {
		if imageID := find(ctx, runtime, current.id); imageID != "" {
			return result{imageID: imageID}, nil
		}
	}
	keyring, remarks, err := p.secrets.keyring(ctx, want)
	if err != nil {
		return result{}, err
	}
	request := &runtimeapi.PullImageRequest{Image: &runtimeapi.ImageSpec{Image: current.id.String()}, SandboxConfig: sandboxOf(current.sandbox)}
	var tried []credentials.Login
	succeeds := func(logins []credentials.Login) bool {
		for _, login := range logins {
			if !slices.Contains(tried, login) {
				tried = append(tried, login)
				if err = pullAs(ctx, runtime, request, login); err == nil {
					return true
				}
			}
		}
		return false
	}
	// The node's plugins run only if the job's own credentials do not do.
	if !succeeds(keyring.For(current.id.Repository)) {
		logins, faults := p.credentials.For(ctx, current.id.Repository)
		if remarks = append(remarks, faults...); len(logins)+len(tried) == 0 {
			logins = []credentials.Login{{}}
			if len(keyring) > 0 {
				remarks = append(remarks, errors.New("no pull secret has an entry for this registry"))
			}
		}
		if !succeeds(logins) {
			for _, remark := range remarks {
				err = fmt.Errorf("%w; %w", err, remark)
			}
			return result{}, err
		}
	}
	return result{imageID: find(ctx, runtime, current.id), pulled: true}, nil
}

func (p *puller) runtime(ctx context.Context) (*cri.Runtime, error) {
	giveUp := p.kit.Clock.Now().Add(runtimePatience)
	for {
		err := p.kit.Runtimes.Check(ctx)
		if err == nil {
			return p.kit.Runtimes.Default()
		}
		if !p.kit.Clock.Now().Before(giveUp) || !sleep(ctx, p.kit.Clock, runtimeRecheck) {
			return nil, absentRuntime{err}
		}
	}
}

// absentRuntime is a cause that says more than the timeout that may come with it.
type absentRuntime struct{ error }

// find is empty if the runtime has no such image, or cannot tell.
func find(ctx context.Context, runtime *cri.Runtime, id task.ID) string {
	answer, err := runtime.Images.ImageStatus(ctx, &runtimeapi.ImageStatusRequest{Image: &runtimeapi.ImageSpec{Image: id.String()}})
	if err != nil || answer.GetImage().GetId() == "" {
		return ""
	}
	return id.Repository + "@" + answer.Image.Id
}

// pullAs pulls anonymously with the zero login.
func pullAs(ctx context.Context, runtime *cri.Runtime, request *runtimeapi.PullImageRequest, login credentials.Login) error {
	if request.Auth = nil; login != (credentials.Login{}) {
		request.Auth = &runtimeapi.AuthConfig{Username: login.Username, Password: login.Password}
	}
	_, err := runtime.Images.PullImage(ctx, request)
	if err == nil {
		return nil
	}
	message := redact(status.Convert(err).Message(), login)
	if cri.Unreachable(err) {
		return fmt.Errorf("the container runtime at %s is unavailable: %s", runtime.Endpoint, message)
	}
	return errors.New(message)
}

// redact is for a registry that quotes the request in its refusal.
func redact(message string, login credentials.Login) string {
	if login.Password == "" {
		return message
	}
	header := base64.StdEncoding.EncodeToString([]byte(login.Username + ":" + login.Password))
	return strings.NewReplacer(header, "***", login.Password, "***").Replace(message)
}

func sandboxOf(config *pub.SandboxConfig) *runtimeapi.PodSandboxConfig {
	sandbox := &runtimeapi.PodSandboxConfig{Annotations: map[string]string{}}
	if config != nil {
		sandbox.Labels = config.Labels
		maps.Copy(sandbox.Annotations, config.Annotations)
	}
	sandbox.Annotations["apps.kruise.io/pulling-image-by"] = "kruise-daemon"
	return sandbox
}
