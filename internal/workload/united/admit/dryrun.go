package admit

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"refit.dev/refit/internal/podtemplate"
)

// dryRunTimeout leaves an admission request time to answer without a verdict.
const dryRunTimeout = 10 * time.Second

// dryRunner asks the API server what it would make of an object, and creates none.
type dryRunner struct {
	pods      *podtemplate.Judge
	workloads dynamic.Interface
}

func newDryRunner(config *rest.Config) (*dryRunner, error) {
	config = rest.CopyConfig(config)
	config.WarningHandler, config.WarningHandlerWithContext = nil, rest.NoWarnings{}
	config.QPS, config.RateLimiter = -1, nil
	pods, err := podtemplate.NewJudge(config)
	if err != nil {
		return nil, err
	}
	workloads, err := dynamic.NewForConfig(config)
	return &dryRunner{pods, workloads}, err
}

// create returns the server's objections to a workload's fields, or an error if it gave no such verdict.
func (d *dryRunner) create(ctx context.Context, workload *unstructured.Unstructured) (field.ErrorList, error) {
	// A verbose client logs request bodies, and env values may be secrets.
	ctx, cancel := context.WithTimeout(logr.NewContext(ctx, logr.Discard()), dryRunTimeout)
	defer cancel()
	resource, _ := meta.UnsafeGuessKindToResource(workload.GroupVersionKind())
	_, err := d.workloads.Resource(resource).Namespace(workload.GetNamespace()).Create(ctx, workload, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
	refusal, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok || !apierrors.IsInvalid(err) || refusal.ErrStatus.Details == nil {
		return nil, err
	}
	var faults field.ErrorList
	for _, cause := range refusal.ErrStatus.Details.Causes {
		if kind := field.ErrorType(cause.Type); strings.HasPrefix(cause.Field, "spec") || strings.HasPrefix(cause.Field, "metadata") {
			detail := strings.TrimPrefix(strings.TrimPrefix(cause.Message, kind.String()), ": ")
			faults = append(faults, &field.Error{Type: kind, Field: cause.Field, BadValue: field.OmitValueType{}, Detail: detail})
		}
	}
	if len(faults) == 0 { // an admission policy answers Invalid too, but names no field
		return nil, err
	}
	return faults, nil
}
