package sidecars

import (
	"context"
	"flag"
	"fmt"
	"slices"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	admissionv1 "k8s.io/api/admission/v1"
	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/admission/pods"
	"refit.dev/refit/internal/pod/launch"
	"refit.dev/refit/internal/pod/sidecar/inject"
	"refit.dev/refit/internal/pod/sidecar/record"
	"refit.dev/refit/test/suite"
)

var settledSets = flag.Int("sets", 50000, "settled SidecarSets in BenchmarkRestart")

// load creates sets labelled for the scene, which start with "bulk-".
func (s *scene) load(from, to int, spec func(i int) string) {
	s.Helper()
	var group errgroup.Group
	group.SetLimit(16)
	for i := from; i < to; i++ {
		set := s.object(kindSet, fmt.Sprintf(`metadata: {name: bulk-NAME-%d, labels: {bulk: NAME}}, spec: {%s}`, i, spec(i)))
		group.Go(func() error { return api.Create(s.Context(), set) })
	}
	s.Must(group.Wait())
}

func (s *scene) unload() {
	mine := client.MatchingLabels{"bulk": s.name}
	s.Must(api.DeleteAllOf(s.Context(), &v1beta1.SidecarSet{}, mine))
	s.Must(api.DeleteAllOf(s.Context(), &appsv1.ControllerRevision{}, mine, client.InNamespace(systemNamespace)))
}

// awaitStatuses has patience for every thousand sets anew.
func (s *scene) awaitStatuses(sets int) {
	s.Helper()
	for goal := 0; goal < sets; {
		goal = min(goal+1000, sets)
		s.Eventually(func() error {
			return suite.Differs("sets with a status", goal, min(goal, len(slices.Compact(slices.Sorted(slices.Values(requests.Writes("/bulk-")))))))
		})
	}
	s.Eventually(func() error {
		var list v1beta1.SidecarSetList
		s.Must(api.List(s.Context(), &list, client.MatchingLabels{"bulk": s.name}))
		return suite.Differs("sets without a revision", 0, len(slices.DeleteFunc(list.Items, func(set v1beta1.SidecarSet) bool { return set.Status.LatestRevision != "" })))
	})
}

// settle makes one set with a pod, and many without.
func (s *scene) settle(sets int) {
	s.start(1, side("1"))
	s.withoutRefit(func() {
		s.load(0, sets, func(i int) string { return fmt.Sprintf(`selector: {matchLabels: {scene: NAME-%d}}, %s`, i, side("1")) })
	})
	s.awaitStatuses(sets)
}

// restartAndEdit returns the time from the manager being ready until the pod has
// the image, once the settled sets have had their rounds too.
func (s *scene) restartAndEdit(tag string, sets int) time.Duration {
	rounds := s.roundsSoFar()
	s.Must(startManager())
	ready := time.Now()
	s.patchSet(side(tag))
	s.Eventually(func() error {
		return suite.Differs("the image", "lab.test/side:"+tag, record.Container(s.pod("p0"), "side").Image)
	})
	took := time.Since(ready)
	s.counts(1, 1, 1)
	s.Eventually(func() error { return suite.Differs("rounds", sets, min(sets, s.roundsSoFar()-rounds)) })
	return took
}

func TestSettledSetsCauseNoWritesAfterARestart(t *testing.T) {
	s := alone(t)
	s.settle(120)
	s.Must(running.Stop())
	s.restartAndEdit("2", 120)
	// Beyond 100 sets, conflicts are found in the cache.
	s.invalid(s.trySet(`name: NAME-rival`, `selector: {matchLabels: {scene: NAME-99}}, `+side("1")), "in conflict with SidecarSet bulk-"+s.name+"-99")
	suite.Same(s, "writes for settled sets", nil, requests.Writes("/bulk-"))
	suite.Same(s, "new revisions", 1, len(requests.Writes("POST /apis/apps/v1/namespaces/kruise-system/controllerrevisions")))
	s.unload()
}

// roundsSoFar counts the controller's, in all managers of this process.
func (s *scene) roundsSoFar() (rounds int) {
	families, err := metrics.Registry.Gather()
	s.Must(err)
	for _, family := range families {
		for _, metric := range family.GetMetric() {
			if family.GetName() == "controller_runtime_reconcile_total" && metric.GetLabel()[0].GetValue() == "sidecarset-controller" {
				rounds += int(metric.GetCounter().GetValue())
			}
		}
	}
	return rounds
}

// BenchmarkRestart reports how soon a rollout begins among many settled sets.
func BenchmarkRestart(b *testing.B) {
	s := alone(b)
	s.settle(*settledSets)
	var began time.Duration
	var rounds, written float64
	for b.Loop() {
		s.Must(running.Stop())
		rounds++
		began += s.restartAndEdit(fmt.Sprint(rounds+1), *settledSets)
		written += float64(len(requests.Writes("/bulk-")))
	}
	b.ReportMetric(began.Seconds()/rounds, "s-to-rollout")
	b.ReportMetric(written/rounds, "writes-to-settled")
}

// podHandler is the sidecars' part of the pod pipeline, over a cache of its own.
func (s *scene) podHandler() admission.Handler {
	cached, err := cache.New(cluster.Config(), cache.Options{Scheme: scheme})
	s.Must(err)
	catalog := inject.NewCatalog(cached)
	s.Must(catalog.Index(s.Context(), cached))
	ended := make(chan error)
	go func() { ended <- cached.Start(s.Context()) }()
	s.Cleanup(func() { s.Must(<-ended) })
	cached.WaitForCacheSync(s.Context())
	return pods.Handler((&inject.Injector{Catalog: catalog, Live: api}).Step, launch.Step)
}

func (s *scene) creation(pod []byte) admission.Request {
	request := admission.Request{AdmissionRequest: admissionv1.AdmissionRequest{Operation: admissionv1.Create, Namespace: s.name}}
	request.Object.Raw = pod
	return request
}

// BenchmarkPodHandler takes a pod from its JSON to its patch. All sets share one label of their selectors.
func BenchmarkPodHandler(b *testing.B) {
	s := alone(b)
	// One set selects team t0, ten select t1, and each of the rest a team of its own.
	spec := func(i int) string {
		team := i
		if i >= 1 && i <= 10 {
			team = 1
		}
		return fmt.Sprintf(`selector: {matchLabels: {inject: "true", team: t%d}}, containers: [{name: side-%d, image: "lab.test/side:1", shareVolumePolicy: {type: enabled}}]`, team, i)
	}
	s.withoutRefit(func() {
		loaded := 0
		for _, sets := range []int{20, 1000} {
			s.load(loaded, sets, spec)
			loaded = sets
			handler := s.podHandler()
			for _, c := range []struct {
				team     string
				matching int
			}{{"none", 0}, {"t0", 1}, {"t1", 10}} {
				request := s.creation(s.json(`metadata: {generateName: web-, labels: {app: web, inject: "true", team: ` + c.team + `}}, spec: {volumes: [{name: logs, emptyDir: {}}],
					containers: [{name: app, image: "lab.test/app:1", env: [{name: A, value: a}], resources: {requests: {cpu: 100m}}, volumeMounts: [{name: logs, mountPath: /logs}]}]}`))
				b.Run(fmt.Sprintf("sets=%d/matching=%d", sets, c.matching), func(b *testing.B) {
					measure(b, func(ctx context.Context) admission.Response { return handler.Handle(ctx, request) }, c.matching)
				})
			}
		}
		s.unload()
	})
}

func measure(b *testing.B, handle func(context.Context) admission.Response, sidecars int) {
	// A patch has an operation for each sidecar, and one for the annotations.
	if response := handle(b.Context()); !response.Allowed || len(response.Patches) != sidecars+min(sidecars, 1) {
		b.Fatal(response)
	}
	var times []time.Duration
	for b.Loop() {
		start := time.Now()
		handle(b.Context())
		times = append(times, time.Since(start))
	}
	slices.Sort(times)
	b.ReportMetric(times[len(times)*99/100].Seconds()*1000, "p99-ms")
}
