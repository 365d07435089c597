package admit

import (
	"strings"
	"testing"

	"refit.dev/refit/internal/workload/review/reviewtest"
)

const (
	rollingPath = "spec.updateStrategy.rollingUpdate."
	inParallel  = `podManagementPolicy: Parallel, `
)

func rolling(fields string) string { return `updateStrategy: {rollingUpdate: {` + fields + `}}` }

func TestCreation(t *testing.T) {
	reviewtest.Run(t, Kind, map[string]reviewtest.Case{
		"minimal":                   {},
		"partition beyond replicas": {Spec: rolling(`partition: 9`)},
		"percentage beyond all":     {Spec: inParallel + rolling(`maxUnavailable: 150%`)},
		"overlapping and vast":      {Spec: `reserveOrdinals: [1, 1, "0-2000000000", "4-4"]`},
		"quoted ordinal":            {Spec: `reserveOrdinals: [0, "3"]`, Fault: "spec.reserveOrdinals[1]: without quotes"},
		"signed range":              {Spec: `reserveOrdinals: ["1-+3"]`, Fault: "spec.reserveOrdinals[0]: range"},
		"too many reservations":     {Spec: `reserveOrdinals: [` + strings.Repeat("1, ", maxReservedItems) + `1]`, Fault: "spec.reserveOrdinals: at most"},
		"zero percent":              {Spec: inParallel + rolling(`maxUnavailable: 0%`), Fault: rollingPath + "maxUnavailable: less than 1"},
		"ordered percentage":        {Spec: rolling(`maxUnavailable: 1%`), Fault: rollingPath + "maxUnavailable: can only work with Parallel"},
		"ordered scale limit":       {Spec: `scaleStrategy: {maxUnavailable: 2}`, Fault: "spec.scaleStrategy.maxUnavailable: can only work with Parallel"},
		"unknown management":        {Spec: `podManagementPolicy: Random`, Fault: "spec.podManagementPolicy: Parallel"},
		"unknown policy":            {Spec: rolling(`podUpdatePolicy: Recreate`), Fault: rollingPath + "podUpdatePolicy: ReCreate"},
		"in place without the gate": {Spec: rolling(`podUpdatePolicy: InPlaceIfPossible`), Fault: "spec.template.spec.readinessGates: must contains InPlaceUpdateReady"},
		"settings beside OnDelete":  {Spec: `updateStrategy: {type: OnDelete, rollingUpdate: {}}`, Fault: "spec.updateStrategy.rollingUpdate: only allowed for updateStrategy"},
		"start without its gate":    {Spec: `ordinals: {start: 1}`, Warning: "spec.ordinals.start: StatefulSetStartOrdinal"},
		"growth without its gate":   {Spec: `volumeClaimUpdateStrategy: {type: OnPodRollingUpdate}`, Warning: "spec.volumeClaimUpdateStrategy.type: gate"},
		"unknown claim update":      {Gates: growthGate, Spec: `volumeClaimUpdateStrategy: {type: Now}`, Fault: "spec.volumeClaimUpdateStrategy.type: OnDelete"},
		"empty priority key": {
			Spec:  inParallel + rolling(`unorderedUpdate: {priorityStrategy: {orderPriority: [{orderedKey: ""}]}}`),
			Fault: rollingPath + "unorderedUpdate.priorityStrategy.orderPriority[0].orderedKey: ",
		},
	})
}

func TestUpdates(t *testing.T) {
	const immutable = ": updates to statefulset spec for fields other than"
	only := func(container string) string {
		return rolling(`podUpdatePolicy: InPlaceOnly`) + `, template: {spec: {readinessGates: [{conditionType: InPlaceUpdateReady}],
			containers: [{name: app, ` + container + `}]}}`
	}
	small, large := only(`image: a, resources: {limits: {cpu: 1}}`), only(`image: a, resources: {limits: {cpu: 2}}`)
	reviewtest.Run(t, Kind, map[string]reviewtest.Case{
		"service":              {Old: `serviceName: a`, Spec: `serviceName: b`, Fault: "spec.serviceName" + immutable},
		"management":           {Old: `replicas: 1`, Spec: inParallel, Fault: "spec.podManagementPolicy" + immutable},
		"selector":             {Old: `selector: {matchLabels: {b: c}}`, Fault: "spec.selector" + immutable},
		"claims":               {Old: `replicas: 1`, Spec: `volumeClaimTemplates: [{metadata: {name: data}}]`},
		"newly negative":       {Old: `replicas: 1`, Spec: `revisionHistoryLimit: -1`, Fault: "spec.revisionHistoryLimit: 0"},
		"negative as stored":   {Old: `ordinals: {start: -1}`, Spec: `ordinals: {start: -1}, replicas: 2`, Warning: "spec.ordinals.start: 0"},
		"image in place":       {Old: only(`image: a`), Spec: only(`image: b`)},
		"resize with the gate": {Gates: "InPlaceWorkloadVerticalScaling=true", Old: small, Spec: large},
		"resize without it":    {Old: small, Spec: large, Fault: "spec.template.spec.containers[0].resources.limits.cpu: only image update is allowed for InPlaceOnly"},
		"pull policy": {
			Old: only(`image: a, imagePullPolicy: Always`), Spec: only(`image: a, imagePullPolicy: Never`),
			Fault: "spec.template.spec.containers[0].imagePullPolicy: only image update is allowed for InPlaceOnly",
		},
	})
}

const growthGate = "StatefulSetAutoResizePVCGate=true"

func TestChangesToClaimsThatGrow(t *testing.T) {
	const (
		classes = "/apis/storage.k8s.io/v1/storageclasses"
		follow  = `volumeClaimUpdateStrategy: {type: OnPodRollingUpdate}, `
		first   = "spec.volumeClaimTemplates[0]."
	)
	claim := func(spec, size string) string {
		return follow + `volumeClaimTemplates: [{metadata: {name: data}, spec: {resources: {requests: {storage: ` + size + `}}, ` + spec + `}}]`
	}
	class := func(name, year, expands string) string {
		return `metadata: {name: ` + name + `, creationTimestamp: "` + year + `-01-01T00:00:00Z",
			annotations: {storageclass.kubernetes.io/is-default-class: "true"}}, allowVolumeExpansion: ` + expands
	}
	named := func(expands string) map[string]string {
		return map[string]string{classes + "/disk": class("disk", "2020", expands)}
	}
	small, large := claim(`storageClassName: disk`, "1Gi"), claim(`storageClassName: disk`, "2Gi")
	cases := map[string]reviewtest.Case{
		"growing":          {Old: small, Spec: large, Answers: named("true")},
		"respelled":        {Old: small, Spec: claim(`storageClassName: disk`, "1024Mi")},
		"silent class":     {Old: small, Spec: large, Answers: named("null"), Warning: first + "spec.resources: allowVolumeExpansion"},
		"fixed class":      {Old: large, Spec: small, Answers: named("false"), Fault: first + "spec.resources: does not support volume expansion"},
		"missing class":    {Old: small, Spec: large, Fault: first + "spec.resources: cannot be read"},
		"no default class": {Old: claim(``, "1Gi"), Spec: claim(``, "2Gi"), Answers: map[string]string{classes: `items: []`}},
		"newest default class": {
			Old: claim(``, "1Gi"), Spec: claim(``, "2Gi"), Fault: first + "spec.resources: newer does not support",
			Answers: map[string]string{classes: `items: [{` + class("newer", "2021", "false") + `}, {` + class("older", "2020", "true") + `}]`},
		},
		"other class":            {Old: small, Spec: claim(`storageClassName: tape`, "1Gi"), Fault: first + "spec.storageClassName: cannot change"},
		"other access":           {Old: claim(``, "1Gi"), Spec: claim(`accessModes: [ReadWriteMany]`, "1Gi"), Fault: first + "spec.accessModes: cannot change"},
		"renamed":                {Old: small, Spec: strings.Replace(small, "data", "logs", 1), Fault: first + "metadata.name: renamed"},
		"removed":                {Old: small, Spec: follow, Fault: "spec.volumeClaimTemplates: added or removed"},
		"unreadable":             {Old: small, Spec: follow + `volumeClaimTemplates: [{spec: text}]`, Fault: first + "spec: "},
		"removed under OnDelete": {Old: small, Spec: `volumeClaimUpdateStrategy: {type: OnDelete}`},
	}
	for name, test := range cases {
		test.Gates = growthGate
		cases[name] = test
	}
	reviewtest.Run(t, Kind, cases)
}
