package demo

import (
	"cmp"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/go-logr/logr"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"refit.dev/refit/internal/cli/terminal"
	"refit.dev/refit/internal/sandbox"
	"refit.dev/refit/internal/sandbox/operator"
)

// stuckPatience is for sets that are meant to stand still.
const stuckPatience = 10 * time.Second

// cloneSet is named web, in a namespace that does not exist yet.
func cloneSet(namespace, version, spec, podSpec string) string {
	return fmt.Sprintf(`
apiVersion: apps.kruise.io/%s
kind: CloneSet
metadata: {name: web, namespace: %s}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web, hold: "true"}}
    spec: {containers: [{name: app, image: "example.com/app:1"}], %s}
  %s
---`, version, namespace, podSpec, strings.ReplaceAll(spec, "; ", "\n  "))
}

type scenario struct {
	manifests string
	patience  time.Duration
	// output and failure list phrases, in order.
	output, failure []string
}

func scenarios() map[string]scenario {
	const inPlace = "updateStrategy: {type: InPlaceIfPossible}"
	return map[string]scenario{
		"default policy recreates": {
			manifests: cloneSet("recreate", "v1alpha1", "replicas: 2", ""),
			output:    []string{"Pods will be replaced: the update policy is ReCreate", "0 of 2 pods kept their UID, node and IP. Deleted: 2. New: 2."},
		},
		"surge replaces some": {
			manifests: cloneSet("surge", "v1beta1", "replicas: 4; updateStrategy: {rollingUpdate: {podUpdatePolicy: InPlaceIfPossible, maxSurge: 1}}", ""),
			output:    []string{"Some pods will be replaced: maxSurge is 1", "of 4 pods kept their UID, node and IP. Deleted: "},
		},
		"paused behind a full partition": {
			manifests: cloneSet("paused", "v1alpha1", "replicas: 2; updateStrategy: {type: InPlaceOnly, paused: true, partition: 100%}", ""),
			output:    []string{"partition holds every pod back", "The demo resumes it", "canary, 1 of 2", "2 of 2 pods kept"},
		},
		"own partition is the canary": {
			manifests: cloneSet("partition", "v1alpha1", "replicas: 4; updateStrategy: {type: InPlaceIfPossible, partition: 25%}", ""),
			output:    []string{"canary, 3 of 4", "HeldByPartition", "all pods to example.com/app:2", "4 of 4 pods kept"},
		},
		"on delete": {
			manifests: cloneSet("on-delete", "v1beta1", "replicas: 2; updateStrategy: {type: OnDelete}", ""),
			output:    []string{"under OnDelete", "canary, 1 of 2", "0 of 2 pods kept"},
		},
		"no replicas and one replica": {
			manifests: cloneSet("zero", "v1alpha1", "replicas: 0", "") + cloneSet("one", "v1alpha1", inPlace, ""),
			output:    []string{"nothing to roll", "there is no canary", "1 of 1 pods kept"},
		},
		"objects around the set": {
			manifests: cloneSet("shop", "v1alpha1", inPlace+"; colour: red; volumeClaimTemplates: [{metadata: {name: data}, spec: "+
				"{storageClassName: fast, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]", "serviceAccountName: web") + `
{apiVersion: v1, kind: ServiceAccount, metadata: {name: web, namespace: shop, resourceVersion: "7", uid: elsewhere}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {team: shop}}}
---
{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {ports: [{port: 80}]}}
---
{apiVersion: monitoring.example.com/v1, kind: Probe, metadata: {name: web}}`,
			output: []string{
				"StorageClass fast is simulated", "Applied ServiceAccount shop/web", "Applied Namespace shop", "Applied Service default/web",
				"Skipped Probe web: the sandbox has no such kind", `Warning: unknown field "spec.colour"`, "1 of 1 pods kept",
			},
		},
		"a refused set stops no other": {
			manifests: cloneSet("refused", "v1alpha1", "updateStrategy: {type: Sideways}", "") + cloneSet("accepted", "v1alpha1", inPlace, ""),
			output:    []string{"Refused CloneSet refused/web", "1 of 1 pods kept"},
			failure:   []string{"stdin: CloneSet refused/web", "spec.updateStrategy.type"},
		},
		"hook that nobody releases": {
			manifests: cloneSet("hook", "v1alpha1", inPlace+`; lifecycle: {inPlaceUpdate: {labelsHandler: {hold: "true"}}}`, ""),
			patience:  stuckPatience,
			output:    []string{"PreparingUpdate"},
			failure:   []string{"CloneSet hook/web: no progress", "Waiting (", "hook"},
		},
		"unschedulable": {
			manifests: cloneSet("unschedulable", "v1alpha1", inPlace, "nodeSelector: {disk: tape}"),
			patience:  stuckPatience,
			failure:   []string{"no progress", "Waiting (", "didn't match Pod's node affinity/selector"},
		},
	}
}

func TestManifestsOfEveryStrategy(t *testing.T) {
	ctrllog.SetLogger(logr.Discard())
	cluster := startRefit(t)
	for name, test := range scenarios() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			script, err := prepare(t, test.manifests, "")
			if err != nil {
				t.Fatal(err)
			}
			var output strings.Builder
			err = perform(t.Context(), cluster.Config(), script, terminal.New(&output), cmp.Or(test.patience, defaultPatience))
			t.Logf("%s\nerror: %v", &output, err)
			if (err != nil) != (test.failure != nil) {
				t.Errorf("error = %v, want %q", err, test.failure)
			}
			expectInOrder(t, output.String(), test.output)
			expectInOrder(t, fmt.Sprint(err), test.failure)
		})
	}
}

func startRefit(t *testing.T) *sandbox.Cluster {
	t.Helper()
	stopLater := func(stop func() error) {
		t.Cleanup(func() {
			if err := stop(); err != nil {
				t.Error(err)
			}
		})
	}
	cluster, err := sandbox.Start(t.Context(), sandbox.Options{Progress: t.Output()})
	if err != nil {
		t.Fatal(err)
	}
	stopLater(cluster.Stop)
	if err := operator.Install(t.Context(), cluster.Config()); err != nil {
		t.Fatal(err)
	}
	running, err := operator.Start(t.Context(), cluster.Config())
	if err != nil {
		t.Fatal(err)
	}
	stopLater(running.Stop)
	return cluster
}

func expectInOrder(t *testing.T, text string, phrases []string) {
	t.Helper()
	for _, phrase := range phrases {
		var found bool
		if _, text, found = strings.Cut(text, phrase); !found {
			t.Errorf("missing, or out of order: %q", phrase)
			return
		}
	}
}
