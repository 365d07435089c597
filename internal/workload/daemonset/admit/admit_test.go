package admit

import (
	"testing"

	"refit.dev/refit/api/apps/v1alpha1"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/features"
	"refit.dev/refit/internal/workload/review"
	"refit.dev/refit/internal/workload/review/reviewtest"
)

func TestVerdicts(t *testing.T) {
	const path = "spec.updateStrategy.rollingUpdate."
	rolling := func(fields string) string { return `updateStrategy: {rollingUpdate: {` + fields + `}}` }
	badSelector := rolling(`maxSurge: 1, selector: {matchExpressions: [{key: a, operator: Near}]}`)
	kind := func(features.Gates) review.Kind[v1alpha1.DaemonSet, v1beta1.DaemonSet] { return Kind() }
	reviewtest.Run(t, kind, map[string]reviewtest.Case{
		"minimal":                 {},
		"percentages":             {Spec: `burstReplicas: 1%, ` + rolling(`maxSurge: 100%, maxUnavailable: 0%, partition: 100%`)},
		"anything under OnDelete": {Spec: `updateStrategy: {type: OnDelete, rollingUpdate: {maxSurge: many}}`},
		"unknown strategy":        {Spec: `updateStrategy: {type: Never}`, Fault: "spec.updateStrategy.type: OnDelete"},
		"both budgets":            {Spec: rolling(`maxSurge: 1, maxUnavailable: 1%`), Fault: path + "maxSurge: may not be set when maxUnavailable is non-zero"},
		"no budget":               {Spec: rolling(`maxSurge: 0`), Fault: path + "maxUnavailable: cannot be 0 when maxSurge is 0"},
		"more than all":           {Spec: rolling(`maxUnavailable: 101%`), Fault: path + "maxUnavailable: 100%"},
		"negative partition":      {Spec: rolling(`maxSurge: 1, partition: -1`), Fault: path + "partition: 0"},
		"surge in place":          {Spec: rolling(`maxSurge: 1, rollingUpdateType: InPlaceIfPossible`), Fault: path + "maxSurge: must be 0 for InPlaceIfPossible type"},
		"Surging in v1beta1":      {Spec: rolling(`maxSurge: 1, rollingUpdateType: Surging`), Fault: path + "rollingUpdateType: Standard"},
		"update hook":             {Spec: `lifecycle: {inPlaceUpdate: {}}`, Fault: "spec.lifecycle.inPlaceUpdate: inPlaceUpdate hook has not supported yet"},
		"preNormal hook":          {Spec: `lifecycle: {preNormal: {}}`, Warning: "spec.lifecycle.preNormal: ignored"},
		"no burst":                {Spec: `burstReplicas: 0`, Fault: "spec.burstReplicas: above 0"},
		"no burst, as stored":     {Old: `burstReplicas: 0`, Spec: `burstReplicas: 0, minReadySeconds: 1`, Warning: "spec.burstReplicas: above 0"},
		"bad selector":            {Spec: badSelector, Fault: path + "selector.matchExpressions[0].operator: "},
		"bad selector, as stored": {Old: badSelector, Spec: badSelector + `, minReadySeconds: 1`, Warning: path + "selector.matchExpressions[0].operator: "},
		"new pod selector":        {Old: `selector: {matchLabels: {b: c}}`, Fault: "spec.selector: updates to daemonset spec for fields other than"},
	})
}
