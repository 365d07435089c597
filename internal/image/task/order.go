package task

import "refit.dev/refit/api/apps/pub"

// OrderAnnotation, on a job with a podSelector, holds an Order as JSON.
const OrderAnnotation = "refit.dev/update-order"

// Order is how a workload orders its pods for an update. A job that pulls ahead
// of the update visits their nodes in the same order.
type Order struct {
	// HighestOrdinalFirst goes by the number that ends a pod's name. Otherwise
	// the pods whose disruption loses least go first.
	HighestOrdinalFirst bool                        `json:"highestOrdinalFirst,omitempty"`
	Priority            *pub.UpdatePriorityStrategy `json:"priority,omitempty"`
	Scatter             []pub.UpdateScatterTerm     `json:"scatter,omitempty"`
}
