package podtemplate

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
)

// dryRunTimeout leaves an admission request time to answer without a verdict.
const dryRunTimeout = 5 * time.Second

// Judge asks the API server whether a template is valid, so that the rules are
// always those of the cluster's own version. It needs the right to create
// PodTemplates, and creates none.
type Judge struct {
	client rest.Interface
}

// NewJudge returns a Judge that asks the given server.
func NewJudge(config *rest.Config) (*Judge, error) {
	config = rest.CopyConfig(config)
	// Only JSON carries the fields that Refit does not know.
	config.ContentType, config.AcceptContentTypes = runtime.ContentTypeJSON, runtime.ContentTypeJSON
	config.WarningHandler, config.WarningHandlerWithContext = nil, rest.NoWarnings{}
	// Each request stands for one that the server has already let in.
	config.QPS, config.RateLimiter = -1, nil
	client, err := corev1client.NewForConfig(config)
	if err != nil {
		return nil, fmt.Errorf("making the client that checks templates: %w", err)
	}
	return &Judge{client: client.RESTClient()}, nil
}

// Validate returns the server's objections and warnings, with paths under the
// workload's spec.template and spec.volumeClaimTemplates. If the server gives
// no verdict, that is a warning.
func (j *Judge) Validate(ctx context.Context, namespace string, template *Template, claims []Claim) (field.ErrorList, []string) {
	body, err := json.Marshal(Tree{
		"apiVersion": "v1",
		"kind":       "PodTemplate",
		"metadata":   Tree{"generateName": "refit-dry-run-"},
		"template":   withStandIns(template, claims),
	})
	if err != nil {
		return nil, []string{unchecked(err)}
	}
	// A verbose client logs request bodies, and env values may be secrets.
	result := j.client.Post().Namespace(namespace).Resource("podtemplates").
		Param("dryRun", metav1.DryRunAll).Param("fieldValidation", metav1.FieldValidationWarn).
		SetHeader("Content-Type", runtime.ContentTypeJSON).Timeout(dryRunTimeout).Body(body).
		Do(logr.NewContext(ctx, logr.Discard()))

	var warnings []string
	for _, warning := range result.Warnings() {
		warnings = append(warnings, relocate(warning.Text, len(claims)))
	}
	err = result.Error()
	faults := templateFaults(err, len(claims))
	if err != nil && len(faults) == 0 {
		warnings = append(warnings, unchecked(err))
	}
	return faults, warnings
}

func unchecked(err error) string {
	return fmt.Sprintf("spec.template: not checked by the API server, so a fault in it will show only when pods are created: %v", err)
}

// withStandIns adds a volume for each claim template where a pod will have it.
func withStandIns(template *Template, claims []Claim) Tree {
	tree := template.Document().Tree()
	var volumes []any
	for _, claim := range claims {
		volumes = append(volumes, Tree{"name": claim.Name, "persistentVolumeClaim": Tree{"claimName": "stand-in"}})
	}
	own, _ := child(tree, "spec")["volumes"].([]any)
	fillNull(tree, "spec", Tree{})
	child(tree, "spec")["volumes"] = append(volumes, own...)
	return tree
}

// templateFaults keeps the causes that lie in the template. An admission policy
// that bars PodTemplates as such answers Invalid too, but names no field.
func templateFaults(err error, standIns int) field.ErrorList {
	refusal, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok || !apierrors.IsInvalid(err) || refusal.ErrStatus.Details == nil {
		return nil
	}
	var faults field.ErrorList
	for _, cause := range refusal.ErrStatus.Details.Causes {
		if !strings.HasPrefix(cause.Field, "template.") {
			continue
		}
		kind := field.ErrorType(cause.Type)
		detail := strings.TrimPrefix(strings.TrimPrefix(cause.Message, kind.String()), ": ")
		faults = append(faults, &field.Error{
			Type: kind, Field: relocate(cause.Field, standIns), BadValue: field.OmitValueType{}, Detail: withRemedy(kind, detail),
		})
	}
	return faults
}

// withRemedy completes the kinds of error that the server leaves unexplained.
func withRemedy(kind field.ErrorType, detail string) string {
	bareValue := strings.HasPrefix(detail, `"`) && strings.HasSuffix(detail, `"`)
	switch {
	case kind == field.ErrorTypeRequired && detail == "":
		return "set this field"
	case kind == field.ErrorTypeDuplicate && bareValue:
		return detail + ": use each value once"
	case kind == field.ErrorTypeNotFound && bareValue:
		return detail + ": define it, or correct the name"
	default:
		return detail
	}
}

// templatePath matches the start of a PodTemplate's field path, at the start of
// a text or of a quotation.
var templatePath = regexp.MustCompile(`(^|")template\.(?:(labels|annotations)|spec\.volumes\[(\d+)\](\.name)?)?`)

// relocate turns a PodTemplate's field paths into the workload's.
func relocate(text string, standIns int) string {
	return templatePath.ReplaceAllStringFunc(text, func(match string) string {
		parts := templatePath.FindStringSubmatch(match)
		quote, metadata, name := parts[1], parts[2], parts[4]
		volume, err := strconv.Atoi(parts[3])
		switch {
		case metadata != "":
			return quote + "spec.template.metadata." + metadata
		case err != nil:
			return quote + "spec.template."
		case volume < standIns:
			return fmt.Sprintf("%sspec.volumeClaimTemplates[%d].metadata%s", quote, volume, name)
		default:
			return fmt.Sprintf("%sspec.template.spec.volumes[%d]%s", quote, volume-standIns, name)
		}
	})
}
