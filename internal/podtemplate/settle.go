package podtemplate

import (
	"encoding/json"
	"reflect"
	"slices"

	"refit.dev/refit/api/apps/pub"
)

// Settle prepares the template and volumeClaimTemplates of a workload's spec
// for storage. Each gets its defaults, unless it means the same as in the stored
// spec, with or without them: then it is replaced by the stored one, so that
// nothing changes. On creation stored is nil. With nil options nothing is defaulted.
func Settle(spec, stored Tree, options *DefaultOptions) {
	settle(spec, stored, "template", sameTemplate, func() {
		if options != nil {
			Default(child(spec, "template"), *options)
		}
	})
	settle(spec, stored, "volumeClaimTemplates", sameClaims, func() {
		if options != nil {
			for _, claim := range children(spec, "volumeClaimTemplates") {
				DefaultClaim(claim)
			}
		}
	})
}

func settle(spec, stored Tree, key string, same func(a, b []byte) bool, fillIn func()) {
	unchanged := func() bool {
		if spec[key] == nil || stored[key] == nil {
			return false
		}
		a, errA := json.Marshal(spec[key])
		b, errB := json.Marshal(stored[key])
		return errA == nil && errB == nil && (slices.Equal(a, b) || same(a, b))
	}
	if !unchanged() {
		if fillIn(); !unchanged() {
			return
		}
	}
	spec[key] = stored[key]
}

func sameTemplate(a, b []byte) bool {
	first, errA := Parse(pub.PodTemplate{JSON: a})
	second, errB := Parse(pub.PodTemplate{JSON: b})
	return errA == nil && errB == nil && first.Digest() == second.Digest()
}

func sameClaims(a, b []byte) bool {
	first, errA := ParseClaims(&pub.ClaimTemplates{JSON: a})
	second, errB := ParseClaims(&pub.ClaimTemplates{JSON: b})
	return errA == nil && errB == nil && slices.EqualFunc(first, second, func(a, b Claim) bool {
		return reflect.DeepEqual(meaningOf(a.document.tree), meaningOf(b.document.tree))
	})
}
