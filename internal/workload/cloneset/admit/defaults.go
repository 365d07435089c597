package admit

import (
	"fmt"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1alpha1"
	"refit.dev/refit/internal/workload/review"
)

const defaultMaxUnavailable = "20%"

// defaultSpec fills in all but the templates.
func defaultSpec(spec review.Tree, alpha bool) (warnings []string) {
	review.Fill(spec, "replicas", int64(1))
	review.Fill(spec, "revisionHistoryLimit", int64(10))
	strategy := review.Section(spec, "updateStrategy")
	if alpha {
		warnings = dropPreDownloadFields(spec)
		review.FillName(strategy, "type", v1alpha1.Recreate)
		if strategy["type"] != string(v1alpha1.OnDelete) {
			defaultRolling(strategy, "type")
		}
		return warnings
	}
	review.Fill(review.Section(spec, "scaleStrategy"), "enablePVCReuse", false)
	review.FillName(strategy, "type", pub.RollingUpdate)
	if strategy["type"] != string(pub.OnDelete) {
		rolling := review.Section(strategy, "rollingUpdate")
		review.FillName(rolling, "podUpdatePolicy", pub.Recreate)
		defaultRolling(rolling, "podUpdatePolicy")
	}
	return nil
}

func defaultRolling(rolling review.Tree, policyField string) {
	review.Fill(rolling, "partition", int64(0))
	review.Fill(rolling, "maxUnavailable", defaultMaxUnavailable)
	review.Fill(rolling, "maxSurge", int64(0))
	if policy := rolling[policyField]; policy == string(pub.InPlaceIfPossible) || policy == string(pub.InPlaceOnly) {
		review.Fill(rolling, "inPlaceUpdateStrategy", review.Tree{})
	}
}

// dropPreDownloadFields removes the fields that v1alpha1's schema lists but
// conversion does not keep.
func dropPreDownloadFields(spec review.Tree) (warnings []string) {
	inPlace, _ := review.Section(spec, "updateStrategy")["inPlaceUpdateStrategy"].(review.Tree)
	for _, setting := range []struct{ field, annotation string }{
		{"imagePreDownloadParallelism", pub.PreDownloadParallelismAnnotation},
		{"imagePreDownloadTimeoutSeconds", pub.PreDownloadTimeoutAnnotation},
		{"imagePreDownloadMinUpdatedReadyPods", pub.PreDownloadMinReadyAnnotation},
	} {
		if inPlace[setting.field] != nil {
			delete(inPlace, setting.field)
			warnings = append(warnings, fmt.Sprintf("spec.updateStrategy.inPlaceUpdateStrategy.%s: dropped in v1alpha1; use annotation %s, or v1beta1",
				setting.field, setting.annotation))
		}
	}
	return warnings
}
