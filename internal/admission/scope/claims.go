package scope

import (
	"encoding/json"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	claimsAnnotation = "refit.dev/pending-scope"
	// maxClaimsSize leaves room within the 256 KiB that annotations may take.
	maxClaimsSize = 128 << 10
	// claimLinger is how long other replicas can learn from a claim whose object the
	// leader has seen. In a crowd, claims go at once.
	claimLinger = 5 * time.Second
	claimCrowd  = 100
	// claimLifetime outlasts the 34 s that a write may take, so the object was refused if it is not there by then.
	claimLifetime = 45 * time.Second
)

// A claim holds the scope open for an object that is admitted and may not be in
// every cache yet.
type claim struct {
	Kind       string      `json:"kind"`
	Namespace  string      `json:"namespace,omitempty"`
	Name       string      `json:"name"`
	UID        types.UID   `json:"uid"`
	Generation int64       `json:"generation"`
	At         metav1.Time `json:"at"`
	Interests  []Interest  `json:"interests"`
}

// readClaims takes an unreadable annotation for an empty one, which replaces it.
func readClaims(configuration metav1.Object) []claim {
	var claims []claim
	if json.Unmarshal([]byte(configuration.GetAnnotations()[claimsAnnotation]), &claims) != nil {
		return nil
	}
	return claims
}

func (c claim) key() client.ObjectKey { return client.ObjectKey{Namespace: c.Namespace, Name: c.Name} }

func (c claim) metBy(object client.Object) bool {
	return object.GetUID() == c.UID && object.GetGeneration() >= c.Generation
}

// mayConcern errs toward yes.
func (c claim) mayConcern(pod *corev1.Pod) bool {
	return slices.ContainsFunc(c.Interests, func(i Interest) bool {
		selector, err := metav1.LabelSelectorAsSelector(i.Labels)
		return (i.Namespace == "" || i.Namespace == pod.Namespace) && (i.Labels == nil || err == nil && selector.Matches(labels.Set(pod.Labels)))
	})
}

func interestsOf(claims []claim) []Interest {
	var interests []Interest
	for _, c := range claims {
		interests = append(interests, c.Interests...)
	}
	return interests
}

// brief drops the selectors of interests that would crowd out other claims.
func brief(interests []Interest) []Interest {
	if text, err := json.Marshal(interests); err == nil && len(text) <= maxClaimsSize/16 {
		return interests
	}
	var broad []Interest
	for _, i := range interests {
		broad = append(broad, Interest{Hook: i.Hook, Namespace: i.Namespace})
	}
	return slices.Compact(broad)
}
