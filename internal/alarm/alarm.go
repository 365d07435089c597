// Package alarm tells a controller when its next round is due.
package alarm

import (
	"time"

	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// Alarm collects the moments at which a decision changes though no object does.
type Alarm struct {
	Now time.Time
	// At is the earliest that lies ahead, or zero.
	At time.Time
}

// Passed reports whether the moment has come, and otherwise sets the alarm for it.
func (a *Alarm) Passed(moment time.Time) bool {
	if !a.Now.Before(moment) {
		return true
	}
	if a.At.IsZero() || moment.Before(a.At) {
		a.At = moment
	}
	return false
}

// In sets the alarm for a time from now.
func (a *Alarm) In(delay time.Duration) { a.Passed(a.Now.Add(delay)) }

// Result asks for the next round.
func (a *Alarm) Result() reconcile.Result {
	if a.At.IsZero() {
		return reconcile.Result{}
	}
	return reconcile.Result{RequeueAfter: a.At.Sub(a.Now)}
}
