// Package migrate hands a workload's running pods and claims to its counterpart: from a built-in kind to Refit's, or back.
//
// The old set is deleted first, without its pods. A finalizer keeps it until the end, inert, with the plan in an
// annotation: that is all the state there is. The new set begins held, unable to create or replace a pod, and is
// let go once its own status shows that it sees every pod as up to date. Each step looks before it writes.
package migrate

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/internal/cli/access"
)

const (
	// finalizer and planAnnotation are on the old set.
	finalizer      = "refit.dev/migration"
	planAnnotation = "refit.dev/migration-plan"
	// heldAnnotation, on the new set, has the old one's UID for as long as the new one is held.
	heldAnnotation = "refit.dev/migrating-from"
)

const unfinished = "The migration is unfinished, and a pod that fails may not be replaced. To go on, run this command again."

// plan is what cannot be worked out again once the old set has let go of its dependents.
type plan struct {
	Manifest *unstructured.Unstructured `json:"manifest"`
	// ReplicaSets are a Deployment's, and Revisions a CloneSet's. The new set has no use for them.
	ReplicaSets map[string]types.UID `json:"replicaSets,omitempty"`
	Revisions   map[string]types.UID `json:"revisions,omitempty"`
	// Hash is the pod-template-hash of a new Deployment's pods.
	Hash string `json:"hash,omitempty"`
}

// Options say how to migrate.
type Options struct {
	DryRun bool
	// Tell takes progress and advice.
	Tell func(format string, args ...any)
}

type migration struct {
	*access.Cluster
	Options
	route
	plan
	name     string
	source   *object
	selector labels.Selector
}

// Run migrates a set, or finishes its migration, and returns the new manifest.
func Run(ctx context.Context, cluster *access.Cluster, target access.Target, options Options) (*unstructured.Unstructured, error) {
	m := &migration{Cluster: cluster, Options: options, route: routeFrom(target.Kind.GroupVersionKind), name: target.Name}
	var err error
	if m.source, err = m.fetch(ctx, m.from, m.name); err != nil {
		return nil, err
	}
	successor, err := m.fetch(ctx, m.to, m.name)
	switch {
	case err != nil:
		return nil, err
	case m.source == nil && successor == nil:
		return nil, fmt.Errorf("there is no %s %q in namespace %s", m.from.GroupKind(), m.name, m.Namespace)
	case successor != nil && migrating(successor):
		return nil, fmt.Errorf("%s is being migrated itself; finish that with refit migrate %[1]s", m.Name(successor))
	case m.source == nil && m.isHeld(successor):
		field, _ := m.holdField()
		return nil, fmt.Errorf("%s is still held, and its plan went with the old object; mend its spec.%s and serviceAccountName, and remove annotation %s",
			m.Name(successor), field, heldAnnotation)
	case m.source == nil:
		m.Tell("Nothing to do: this is %s already.", m.Name(successor))
		m.tellOfReferences(ctx)
		return clean(successor), nil
	case migrating(m.source):
		err = m.resume()
	default:
		err = m.begin(ctx, successor)
	}
	if err != nil {
		return nil, err
	}
	if m.DryRun {
		m.Tell("%s would become %s (dry run).", m.Name(m.source), m.Name(m.Manifest))
	} else if err := m.carryOut(ctx); err != nil {
		m.Tell(unfinished)
		return nil, err
	}
	m.tellOfReferences(ctx)
	return m.Manifest, nil
}

// migrating is true once there is no way back but through.
func migrating(set *object) bool {
	return set.GetDeletionTimestamp() != nil && slices.Contains(set.GetFinalizers(), finalizer)
}

func (m *migration) resume() (err error) {
	err = json.Unmarshal([]byte(m.source.GetAnnotations()[planAnnotation]), &m.plan)
	if err != nil || m.Manifest == nil || m.Manifest.GroupVersionKind() != m.to || templateOf(m.Manifest) == nil ||
		client.ObjectKeyFromObject(m.Manifest) != client.ObjectKeyFromObject(m.source) {
		return fmt.Errorf("annotation %s of %s is damaged; save the manifest, remove finalizer %s, and create it again to take its pods back",
			planAnnotation, m.Name(m.source), finalizer)
	}
	m.Tell("The migration of %s has begun already.", m.Name(m.source))
	m.selector, err = selectorOf(m.source)
	return err
}

// begin checks all that can be checked, stores the plan and deletes the old set.
func (m *migration) begin(ctx context.Context, successor *object) error {
	notes, err := m.prepare(ctx, successor)
	if err == nil && !m.DryRun {
		if err = m.commit(ctx); err != nil && !m.withdraw(ctx) {
			m.Tell(unfinished)
		}
	} else if !m.DryRun && slices.Contains(m.source.GetFinalizers(), finalizer) {
		m.withdraw(ctx)
	}
	if err != nil {
		return fmt.Errorf("cannot migrate %s: %w", m.Name(m.source), err)
	}
	for _, note := range notes {
		m.Tell("%s", note)
	}
	return nil
}

func (m *migration) carryOut(ctx context.Context) error {
	m.Tell("Releasing the pods of %s.", m.Name(m.source))
	if err := m.retire(ctx); err != nil {
		return err
	}
	m.Tell("Handing them to %s.", m.Name(m.Manifest))
	if err := m.handOver(ctx); err != nil {
		return err
	}
	if err := m.tidy(ctx); err != nil {
		return err
	}
	m.Tell("%s is now %s. Put its manifest in place of the old one, before anything applies that again.", m.Name(m.source), m.Name(m.Manifest))
	return nil
}

// pending is what a step still waits for.
type pending string

func (p pending) Error() string { return string(p) }

// until repeats each step in turn while it is pending, or meets a conflict.
func until(ctx context.Context, steps ...func(context.Context) error) error {
	for _, step := range steps {
		var awaited pending
		for pause := 20 * time.Millisecond; ; pause = min(pause*3/2, 2*time.Second) {
			err := step(ctx)
			if err == nil {
				break
			}
			again := errors.As(err, &awaited) || apierrors.IsConflict(err)
			if ctx.Err() != nil && awaited != "" {
				return fmt.Errorf("%w while waiting for %w", context.Cause(ctx), awaited)
			} else if ctx.Err() != nil {
				return context.Cause(ctx)
			} else if !again {
				return err
			}
			select {
			case <-ctx.Done():
			case <-time.After(pause):
			}
		}
	}
	return nil
}

// fetch returns nil if there is no such object.
func (m *migration) fetch(ctx context.Context, kind schema.GroupVersionKind, name string) (*object, error) {
	found := &object{}
	found.SetGroupVersionKind(kind)
	if err := m.Get(ctx, client.ObjectKey{Namespace: m.Namespace, Name: name}, found); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return found, nil
}

// edit patches the very version that was read, if the change is one.
func edit[Object client.Object](ctx context.Context, api client.Client, target Object, change func(Object)) error {
	before, _ := target.DeepCopyObject().(Object)
	change(target)
	if body, err := client.MergeFrom(before).Data(target); err != nil || string(body) == "{}" {
		return err
	}
	return api.Patch(ctx, target, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
}
