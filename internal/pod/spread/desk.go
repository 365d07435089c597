package spread

import (
	"context"
	"fmt"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// seatingPatience leaves time to answer before the API server gives up.
const seatingPatience = 20 * time.Second

type ticket struct {
	applicant
	deadline time.Time
	answer   chan seating
}

type seating struct {
	// spread is the version that the position refers to.
	spread   *spread
	position int
	err      error
}

// desks holds, for each spread that is being written, the pods that wait for the next write.
type desks struct {
	mu      sync.Mutex
	waiting map[client.ObjectKey][]ticket
}

// apply waits for a place. Pods that arrive during one write share the next.
func (p *Spreads) apply(ctx context.Context, key client.ObjectKey, a applicant) seating {
	t := ticket{a, time.Now().Add(seatingPatience), make(chan seating, 1)}
	p.desks.mu.Lock()
	queue, open := p.desks.waiting[key]
	p.desks.waiting[key] = append(queue, t)
	p.desks.mu.Unlock()
	if !open {
		go p.serve(context.WithoutCancel(ctx), key)
	}
	select {
	case answer := <-t.answer:
		return answer
	case <-ctx.Done():
		return seating{err: ctx.Err()}
	}
}

// take adds the waiting pods to the batch. With none in either, it closes the desk.
func (d *desks) take(key client.ObjectKey, batch []ticket) []ticket {
	d.mu.Lock()
	defer d.mu.Unlock()
	if batch = append(batch, d.waiting[key]...); len(batch) == 0 {
		delete(d.waiting, key)
	} else {
		d.waiting[key] = nil
	}
	return batch
}

func (p *Spreads) serve(ctx context.Context, key client.ObjectKey) {
	for batch := p.desks.take(key, nil); len(batch) > 0; batch = p.desks.take(key, batch) {
		applicants := make([]applicant, len(batch))
		for i, t := range batch {
			applicants[i] = t.applicant
		}
		attempt, cancel := context.WithTimeout(ctx, seatingPatience)
		s, positions, err := p.seat(attempt, key, applicants)
		cancel()
		// After a conflict, a pod stays for the next round while it has time.
		var staying []ticket
		for i, t := range batch {
			switch {
			case err == nil:
				t.answer <- seating{spread: s, position: positions[i]}
			case apierrors.IsConflict(err) && time.Now().Before(t.deadline):
				staying = append(staying, t)
			default:
				t.answer <- seating{err: err}
			}
		}
		if batch = staying; len(batch) > 0 {
			time.Sleep(wait.Jitter(time.Millisecond, 4))
		}
	}
}

// seat finds and stores the places of a batch.
func (p *Spreads) seat(ctx context.Context, key client.ObjectKey, applicants []applicant) (*spread, []int, error) {
	s := &spread{}
	if err := p.Live.Get(ctx, key, s); err != nil {
		return nil, nil, err
	}
	target := sync.OnceValues(func() (*workload, error) { return p.readWorkload(ctx, s) })
	limits, err := limitsOf(s, 0)
	if hasPercentages(s) {
		var w *workload
		if w, err = target(); err == nil {
			limits, err = w.limits(s)
		}
	}
	if err != nil {
		return nil, nil, err
	}
	l, positions := seatAll(s, limits, nil, applicants, time.Now())
	// No webhook hears of deletions, so the stored counts may still hold the pods that
	// these replace. After an edit they may lack those of a subset that had no limit.
	if edited := l.changed && s.Status.ObservedGeneration != s.Generation; edited || l.overflowed {
		w, _ := target() // Without it, the census is merely dearer.
		if edited || w == nil || !growing(s, w.total, applicants) {
			c, err := p.census(ctx, s, w)
			if err != nil {
				return nil, nil, fmt.Errorf("counting its pods: %w", err)
			}
			l, positions = seatAll(s, limits, c, applicants, time.Now())
		}
	}
	if !l.changed {
		return s, positions, nil
	}
	// Left out, they stay as they are, and need not be sent.
	l.spread.ManagedFields = nil
	return s, positions, p.Client.Status().Update(ctx, l.spread)
}

var unfinished = fields.AndSelectors(
	fields.OneTermNotEqualSelector("status.phase", string(corev1.PodSucceeded)),
	fields.OneTermNotEqualSelector("status.phase", string(corev1.PodFailed)))

func (p *Spreads) census(ctx context.Context, s *spread, w *workload) (*census, error) {
	selector := filterOf(s)
	if w != nil && w.selector != nil {
		requirements, _ := w.selector.Requirements()
		selector = selector.Add(requirements...)
	}
	var list metav1.PartialObjectMetadataList
	list.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("PodList"))
	err := p.Live.List(ctx, &list, client.InNamespace(s.Namespace),
		client.MatchingLabelsSelector{Selector: selector}, client.MatchingFieldsSelector{Selector: unfinished})
	pods := make([]metav1.Object, 0, len(list.Items))
	for i := range list.Items {
		pods = append(pods, &list.Items[i])
	}
	return takeCensus(s, pods), err
}
