package rollouts

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/cli/access"
	"refit.dev/refit/internal/is"
	"refit.dev/refit/internal/rollout"
	"refit.dev/refit/internal/workload"
)

// Phase is how far a rollout is.
type Phase string

// The phases, from the best to the worst.
const (
	Complete Phase = "Complete"
	// Held is as far as the partition or the strategy lets it go.
	Held        Phase = "Held"
	Progressing Phase = "Progressing"
	Failed      Phase = "Failed"
)

// Picture is one look at a rollout, and the output of `refit rollout status -o json`.
type Picture struct {
	Object    string `json:"object"`
	Phase     Phase  `json:"phase"`
	Pods      int    `json:"pods"`
	Updated   int    `json:"updated"`
	Available int    `json:"available"`
	// UpdatedAvailable is what the progress is measured by.
	UpdatedAvailable int     `json:"updatedAvailable"`
	Groups           []Group `json:"revisions"`
	Reason           string  `json:"reason,omitempty"`
	Message          string  `json:"message,omitempty"`
}

// Group is the pods of one revision.
type Group struct {
	Revision string `json:"revision"`
	Updated  bool   `json:"updated"`
	// States counts pods by Available, a lifecycle state, or what keeps them from running.
	States map[string]int `json:"states"`
}

const available = "Available"

func (p *Picture) count(standing rollout.Standing, state string) {
	add := func(counter *int, applies bool) {
		if applies {
			*counter++
		}
	}
	add(&p.Pods, true)
	add(&p.Updated, standing.Updated)
	add(&p.Available, state == available)
	add(&p.UpdatedAvailable, standing.Updated && state == available)
	i := slices.IndexFunc(p.Groups, func(g Group) bool { return g.Revision == standing.Revision && g.Updated == standing.Updated })
	if i < 0 {
		i, p.Groups = len(p.Groups), append(p.Groups, Group{standing.Revision, standing.Updated, map[string]int{}})
	}
	p.Groups[i].States[state]++
}

// worsen keeps the worst phase, and the first reason given for it.
func (p *Picture) worsen(phase Phase, reason, message string) {
	order := []Phase{Complete, Held, Progressing, Failed}
	if slices.Index(order, phase) > slices.Index(order, p.Phase) || phase == p.Phase && p.Reason == "" {
		p.Phase, p.Reason, p.Message = phase, reason, message
	}
}

// Look takes a picture.
func Look(ctx context.Context, cluster *access.Cluster, object client.Object) (Picture, error) {
	p := Picture{Object: cluster.Name(object), Phase: Complete, Groups: []Group{}}
	err := p.add(ctx, cluster, object)
	slices.SortFunc(p.Groups, func(a, b Group) int {
		return cmp.Or(rollout.FalseFirst(!a.Updated, !b.Updated), cmp.Compare(a.Revision, b.Revision))
	})
	return p, err
}

func (p *Picture) add(ctx context.Context, cluster *access.Cluster, object client.Object) error {
	var stored struct {
		Status struct {
			ObservedGeneration int64
			Conditions         workload.Conditions
		}
	}
	text, err := json.Marshal(object)
	if err = errors.Join(err, json.Unmarshal(text, &stored)); err != nil {
		return err
	}
	waiting, progressing := stored.Status.Conditions.Find(pub.WorkloadWaiting), stored.Status.Conditions.Find("Progressing")
	switch reason := rollout.Reason(waiting.Reason); {
	case reason == rollout.WriteRefused || reason == rollout.HeldByBudget: // only the manager knows of these
		p.worsen(Progressing, waiting.Reason, waiting.Message)
	case stored.Status.ObservedGeneration < object.GetGeneration():
		p.worsen(Progressing, "", "")
	}
	if stored.Status.ObservedGeneration >= object.GetGeneration() && progressing.Reason == "ProgressDeadlineExceeded" {
		p.worsen(Failed, progressing.Reason, cmp.Or(waiting.Message, progressing.Message))
	}
	switch set := object.(type) {
	case *v1beta1.UnitedDeployment:
		return p.addSubsets(ctx, cluster, set, waiting)
	case *appsv1.Deployment:
		s, replicas := set.Status, ptr.Deref(set.Spec.Replicas, 1)
		if s.UpdatedReplicas != replicas || s.Replicas != replicas || s.AvailableReplicas != replicas {
			p.worsen(Progressing, "", "")
		}
		return p.addNative(ctx, cluster, set, set.Spec.Selector)
	case *appsv1.StatefulSet:
		s, replicas := set.Status, ptr.Deref(set.Spec.Replicas, 1)
		held := min(ptr.Deref(ptr.Deref(set.Spec.UpdateStrategy.RollingUpdate, appsv1.RollingUpdateStatefulSetStrategy{}).Partition, 0), replicas)
		if set.Spec.UpdateStrategy.Type == appsv1.OnDeleteStatefulSetStrategyType {
			held = replicas
		}
		if s.UpdatedReplicas < replicas-held || s.Replicas != replicas || s.AvailableReplicas != replicas {
			p.worsen(Progressing, "", "")
		} else if s.UpdatedReplicas < replicas {
			p.worsen(Held, string(rollout.HeldByPartition), "")
		}
		return p.addNative(ctx, cluster, set, set.Spec.Selector)
	default:
		return p.addPlanned(ctx, cluster, object)
	}
}

func (p *Picture) addSubsets(ctx context.Context, cluster *access.Cluster, set *v1beta1.UnitedDeployment, waiting pub.WorkloadCondition) error {
	if rollout.Reason(waiting.Reason).Stalls() {
		p.worsen(Failed, waiting.Reason, waiting.Message)
	}
	subsets, err := cluster.Subsets(ctx, set)
	for _, subset := range subsets {
		err = errors.Join(err, p.add(ctx, cluster, subset))
	}
	return err
}

func (p *Picture) addPlanned(ctx context.Context, cluster *access.Cluster, set client.Object) error {
	rehearsal, err := cluster.Rehearse(ctx, set)
	if invalid, ok := errors.AsType[*workload.SpecError](err); ok {
		p.worsen(Failed, string(rollout.InvalidSpec), invalid.Error())
		return nil
	} else if err != nil {
		return err
	}
	plan, err := rehearsal.Plan(ctx, rehearsal.Pods(), time.Now())
	if err != nil {
		return err
	}
	for _, pod := range rehearsal.Pods() {
		if standing := rehearsal.Standing(pod); standing.Counted {
			p.count(standing, stateOf(pod, standing.Available))
		}
	}
	switch reason, message := rollout.Explain(plan.Waits); {
	case reason.Stalls():
		p.worsen(Failed, string(reason), message)
	case !plan.Idle() && (reason == "" || reason.AtRest()):
		p.worsen(Progressing, "", "")
	case reason.AtRest():
		p.worsen(Held, string(reason), message)
	case reason != "":
		p.worsen(Progressing, string(reason), message)
	}
	return nil
}

// addNative counts a subset's pods by the revision of their UnitedDeployment.
func (p *Picture) addNative(ctx context.Context, cluster *access.Cluster, subset client.Object, selector *metav1.LabelSelector) error {
	pods, err := cluster.Selected(ctx, subset.GetNamespace(), selector)
	for i := range pods {
		revision := pods[i].Labels[pub.UnitedRevisionLabel]
		standing := rollout.Standing{Revision: revision, Updated: revision == subset.GetLabels()[pub.UnitedRevisionLabel]}
		p.count(standing, stateOf(&pods[i], is.Ready(&pods[i])))
	}
	return err
}

func stateOf(pod *corev1.Pod, isAvailable bool) string {
	if isAvailable {
		return available
	}
	facts := rollout.Observe(pod)
	if obstacle, _ := facts.Obstacle(); obstacle != "" {
		return string(obstacle)
	}
	if facts.State != pub.StateNormal {
		return string(facts.State)
	}
	return "NotReady"
}

// Watch shows each picture until the rollout is over or the context ends. It
// returns the last one.
func Watch(ctx context.Context, cluster *access.Cluster, target access.Target, show func(Picture) (again bool)) (last Picture, err error) {
	for {
		began := time.Now()
		object, err := cluster.Fetch(ctx, target)
		if err != nil {
			return last, cmp.Or(context.Cause(ctx), err)
		}
		next, err := Look(ctx, cluster, object)
		if err != nil {
			return last, cmp.Or(context.Cause(ctx), err)
		}
		if last = next; !show(last) || last.Phase != Progressing {
			return last, nil
		}
		if err := rest(ctx, began); err != nil {
			return last, err
		}
	}
}

// rest spaces looks so that a large set does not keep the API server busy.
func rest(ctx context.Context, lookBegan time.Time) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(max(400*time.Millisecond, 4*time.Since(lookBegan))):
		return nil
	}
}

// Err is nil unless the rollout has failed.
func (p Picture) Err() error {
	if p.Phase != Failed {
		return nil
	}
	return fmt.Errorf("the rollout has failed: %s: %s", p.Reason, p.Message)
}
