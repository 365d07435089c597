package scope

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"gomodules.xyz/jsonpatch/v2"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/internal/admission/certs"
)

// A configuration is the mutating or the validating one.
type configuration struct {
	phase phase
	api   rest.Interface
	hooks []Hook
	// claims are as last watched.
	claims atomic.Pointer[[]claim]

	// writing lets one request write for all that queued meanwhile.
	writing sync.Mutex
	queue   struct {
		sync.Mutex
		next *batch
	}
}

type phase string

const (
	mutating   phase = "mutating"
	validating phase = "validating"
)

func (p phase) resource() string { return string(p) + "webhookconfigurations" }

func (p phase) name() string {
	if p == validating {
		return certs.ValidatingConfiguration
	}
	return certs.MutatingConfiguration
}

func (p phase) probeEntry() string { return string(p[0]) + "scopeprobe" + entrySuffix }
func (p phase) probeLabel() string { return "refit.dev/" + string(p) + "-scope" }

type stored = admissionv1.MutatingWebhookConfiguration

func (c *configuration) read(ctx context.Context) (*stored, error) {
	text, err := c.api.Get().Resource(c.phase.resource()).Name(c.phase.name()).SetHeader("Accept", "application/json").DoRaw(ctx)
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", c.phase.name(), err)
	}
	var present stored
	return &present, json.Unmarshal(text, &present)
}

var errCrowded = errors.New("too many objects are being admitted at once")

// write makes the hooks cover the interests, unless the configuration has
// changed since it was read. It returns a generation that holds the result.
func (c *configuration) write(ctx context.Context, present *stored, interests []Interest, claims []claim, keep bool) (int64, error) {
	entries, generation := slices.Clone(present.Webhooks), present.Generation
	for _, hook := range c.hooks {
		entries = hook.cover(entries, interests, keep)
	}
	probe := slices.IndexFunc(entries, func(e entry) bool { return e.Name == c.phase.probeEntry() })
	if probe >= 0 && (keep || len(entries[probe].Rules) == 0) {
		generation++
		entries[probe].Rules = []admissionv1.RuleWithOperations{Rule("podtemplates", admissionv1.Create)}
		entries[probe] = withCondition(entries[probe], selectedCondition,
			fmt.Sprintf("int(object.metadata.labels[%s]) <= %d", literal(c.phase.probeLabel()), generation))
	}
	var noted *string
	if len(claims) > 0 {
		text, err := json.Marshal(claims)
		if err != nil || len(text) > maxClaimsSize {
			return 0, errors.Join(err, errCrowded)
		}
		noted = new(string(text))
	}
	before, hadClaims := present.Annotations[claimsAnnotation]
	if equality.Semantic.DeepEqual(entries, present.Webhooks) && hadClaims == (noted != nil) && (noted == nil || *noted == before) {
		return generation, nil
	}
	return generation, c.patch(ctx, present, entries, noted)
}

// patch names only the entries that changed, and of those the installer's only
// by the fields that the manager owns.
func (c *configuration) patch(ctx context.Context, present *stored, entries []entry, claims *string) error {
	patch := []jsonpatch.Operation{jsonpatch.NewOperation("replace", "/metadata/resourceVersion", present.ResourceVersion)}
	claimsPath := "/metadata/annotations/" + strings.ReplaceAll(claimsAnnotation, "/", "~1")
	switch _, had := present.Annotations[claimsAnnotation]; {
	case claims != nil && present.Annotations == nil:
		patch = append(patch, jsonpatch.NewOperation("add", "/metadata/annotations", map[string]string{claimsAnnotation: *claims}))
	case claims != nil:
		patch = append(patch, jsonpatch.NewOperation("add", claimsPath, *claims))
	case had:
		patch = append(patch, jsonpatch.NewOperation("remove", claimsPath, nil))
	}
	// Entries keep their order, and new ones come last.
	next := 0
	for _, before := range present.Webhooks {
		path := "/webhooks/" + strconv.Itoa(next)
		if next == len(entries) || entries[next].Name != before.Name {
			patch = append(patch, jsonpatch.NewOperation("remove", path, nil))
			continue
		}
		after := entries[next]
		next++
		switch {
		case equality.Semantic.DeepEqual(before, after):
		case slices.ContainsFunc(c.hooks, func(h Hook) bool { return h.isVariant(after) }):
			patch = append(patch, jsonpatch.NewOperation("replace", path, after))
		default:
			patch = append(patch, jsonpatch.NewOperation("add", path+"/rules", after.Rules), jsonpatch.NewOperation("add", path+"/matchConditions", after.MatchConditions))
		}
	}
	for _, added := range entries[next:] {
		patch = append(patch, jsonpatch.NewOperation("add", "/webhooks/-", added))
	}
	body, err := json.Marshal(patch)
	if err == nil {
		err = c.api.Patch(types.JSONPatchType).Resource(c.phase.resource()).Name(c.phase.name()).Body(body).Do(ctx).Error()
	}
	// The server applies a patch before it compares versions, so a path that has gone meanwhile hides the conflict.
	if apierrors.IsInvalid(err) {
		if now, readErr := c.read(ctx); readErr == nil && now.ResourceVersion != present.ResourceVersion {
			err = apierrors.NewConflict(admissionv1.Resource(c.phase.resource()), c.phase.name(), err)
		}
	}
	if err != nil {
		return fmt.Errorf("patching %s: %w", c.phase.name(), err)
	}
	return nil
}

// confirmPatience is far beyond what an API server takes to load a configuration.
const confirmPatience = 5 * time.Second

// inForce asks whether the API server has loaded that generation. From then on,
// the probe entry refuses this dry run.
func (p phase) inForce(ctx context.Context, api client.Writer, namespace string, generation int64) bool {
	probe := &corev1.PodTemplate{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "refit-scope-probe", Labels: map[string]string{p.probeLabel(): strconv.FormatInt(generation, 10)}},
		Template:   corev1.PodTemplateSpec{Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "probe", Image: "probe"}}}},
	}
	err := api.Create(ctx, probe, client.DryRunAll)
	return err != nil && strings.Contains(err.Error(), p.probeEntry())
}

// confirm gives up quietly: a policy may refuse the probe before Refit sees it.
func (p phase) confirm(ctx context.Context, api client.Writer, namespace string, generation int64) {
	_ = wait.PollUntilContextTimeout(ctx, 10*time.Millisecond, confirmPatience, true, func(ctx context.Context) (bool, error) {
		return p.inForce(ctx, api, namespace, generation), nil
	})
}

// InForce reports whether a leader has set the scope, and the API server has loaded it.
func InForce(ctx context.Context, api client.Writer, namespace string) bool {
	return mutating.inForce(ctx, api, namespace, 0) && validating.inForce(ctx, api, namespace, 0)
}
