package install

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/internal/admission/certs"
	"refit.dev/refit/internal/node/readiness"
)

const pollInterval = 500 * time.Millisecond

// Status describes an installation. It is the output of `refit status -o json`.
type Status struct {
	Version   string `json:"version"`
	Namespace string `json:"namespace"`
	// ExternalManager is true if the installation was made for a manager that runs as a process.
	ExternalManager bool        `json:"externalManager"`
	Ready           bool        `json:"ready"`
	Components      []Component `json:"components"`
	// WindowsNodes do not count towards Ready: their network is not Refit's to install.
	WindowsNodes []readiness.State `json:"windowsNodes,omitempty"`
}

// Component is a part of an installation. It is ready when it has no problem.
type Component struct {
	Name     string   `json:"name"`
	Ready    int      `json:"ready"`
	Desired  int      `json:"desired"`
	Image    string   `json:"image,omitempty"`
	Problems []string `json:"problems,omitempty"`
}

// Problems lists those of all components.
func (s Status) Problems() []string {
	var problems []string
	for _, component := range s.Components {
		for _, problem := range component.Problems {
			problems = append(problems, component.Name+": "+problem)
		}
	}
	return problems
}

func (c *Component) count(problem string) {
	c.Desired++
	if problem == "" {
		c.Ready++
	} else {
		c.Problems = append(c.Problems, problem)
	}
}

// Status reads the state of the installation. It writes nothing.
func (c *Cluster) Status(ctx context.Context) (Status, error) {
	found, err := c.find(ctx)
	if err != nil {
		return Status{}, err
	}
	status := Status{Version: found.version, Namespace: found.namespace, ExternalManager: !slices.Contains(found.workloads, managerName)}
	if status.Components, err = c.workloads(ctx, found.namespace); err != nil {
		return Status{}, err
	}
	for _, name := range found.workloads {
		if !slices.ContainsFunc(status.Components, func(c Component) bool { return c.Name == name }) {
			status.Components = append(status.Components, Component{Name: name, Problems: []string{"it is missing; install again"}})
		}
	}
	callers, err := c.callers(ctx)
	if err != nil {
		return Status{}, err
	}
	crds, webhooks := Component{Name: "crds"}, Component{Name: "webhooks"}
	for _, each := range callers {
		if each.isCRD() {
			crds.count(each.definitionProblem())
		}
		if each.object == nil && !each.isCRD() {
			webhooks.count(each.String() + " is missing")
		} else if hooks := certs.HooksOf(each.object); slices.ContainsFunc(hooks, func(h certs.Hook) bool { return len(h.Config.CABundle) == 0 }) {
			webhooks.count(each.String() + " has no CA bundle yet")
		} else if len(hooks) > 0 {
			webhooks.count("")
		}
	}
	status.Components = append(status.Components, crds, webhooks)
	status.Ready = len(status.Problems()) == 0
	return status, nil
}

func (c caller) definitionProblem() string {
	crd, found := c.object.(*apiextensionsv1.CustomResourceDefinition)
	switch {
	case !found:
		return c.name + " is missing"
	case !apihelpers.IsCRDConditionTrue(crd, apiextensionsv1.Established):
		return c.name + " is not established"
	}
	return ""
}

// Await returns once the installation works. Until the timeout, it passes each look's problems to progress.
// Of a manager outside the cluster it expects nothing, since that is started afterwards.
func (c *Cluster) Await(ctx context.Context, timeout time.Duration, progress func(problems []string)) (Status, error) {
	for deadline := time.Now().Add(timeout); ; {
		status, problems := c.look(ctx)
		if len(problems) == 0 {
			return status, nil
		}
		if time.Now().After(deadline) {
			return status, fmt.Errorf("not ready after %s:\n%s", timeout, strings.Join(problems, "\n"))
		}
		if ctx.Err() == nil {
			progress(problems)
		}
		select {
		case <-ctx.Done():
			return status, context.Cause(ctx)
		case <-time.After(pollInterval):
		}
	}
}

func (c *Cluster) look(ctx context.Context) (Status, []string) {
	status, err := c.Status(ctx)
	if err != nil {
		return status, []string{err.Error()}
	}
	if status.ExternalManager {
		status.Components = slices.DeleteFunc(status.Components, func(c Component) bool { return c.Name == "webhooks" })
	}
	if problems := status.Problems(); len(problems) > 0 || status.ExternalManager {
		return status, problems
	}
	// Ready pods are not yet a Service that answers. Any verdict on an empty set shows that the manager was reached.
	set := &unstructured.Unstructured{}
	set.SetAPIVersion("apps.kruise.io/v1beta1")
	set.SetKind("CloneSet")
	set.SetNamespace(status.Namespace)
	set.SetGenerateName("refit-install-")
	err = c.api.Create(ctx, set, client.DryRunAll)
	if err != nil && !apierrors.IsInvalid(err) && !apierrors.IsBadRequest(err) && !apierrors.IsForbidden(err) {
		return status, []string{fmt.Sprintf("webhooks: the API server cannot reach the manager: %v", err)}
	}
	return status, nil
}
