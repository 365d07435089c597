package commands_test

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/internal/cli"
	"refit.dev/refit/internal/cli/access"
	"refit.dev/refit/internal/cli/migrate"
	"refit.dev/refit/test/scene"
	"refit.dev/refit/test/suite"
)

const (
	claimed = `volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]`
	// twoNodes keeps a DaemonSet off the nodes that other tests add.
	twoNodes = `affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [
		{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [node-1, node-2]}]}]}}}`
)

// counterparts are two kinds, with the fields of a set of two pods that both read alike.
type counterparts struct{ builtIn, refit, spec, inPlace string }

func allCounterparts() []counterparts {
	return []counterparts{
		{"Deployment", "CloneSet", `replicas: 2`, `podUpdatePolicy: InPlaceIfPossible`},
		{"StatefulSet", "StatefulSet", `replicas: 2, serviceName: web, persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete, whenScaled: Delete}, ` + claimed,
			`podUpdatePolicy: InPlaceIfPossible`},
		{"DaemonSet", "DaemonSet", `revisionHistoryLimit: 3`, `rollingUpdateType: InPlaceIfPossible`},
	}
}

func (c counterparts) there() string { return strings.ToLower(c.builtIn) + "/web" }
func (c counterparts) back() string  { return strings.ToLower(c.refit) + ".apps.kruise.io/web" }

func (s stage) addBuiltIn(kind, spec string) *unstructured.Unstructured {
	s.Helper()
	set := s.Add(fmt.Sprintf(`apiVersion: apps/v1, kind: %s, metadata: {name: web, labels: {team: shop}, annotations: {note: kept}},
		spec: {%s, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, image: %q}], %s}}}`,
		kind, spec, s.image("1"), twoNodes))
	s.awaitRolled(set, "1")
	return set
}

// awaitRolled waits until the set's two pods run the image, and its status knows.
func (s stage) awaitRolled(set *unstructured.Unstructured, tag string) {
	s.Helper()
	s.AwaitPods(2, func(pod *corev1.Pod) bool {
		return scene.Ready(pod) && pod.Status.ContainerStatuses[0].Image == s.image(tag) && !slices.Contains([]string{"PreparingNormal", "Updating"}, pod.Labels[pub.LifecycleStateLabel])
	})
	s.AwaitPods(2, all)
	s.Eventually(func() error {
		s.Get("web", set)
		status := func(fields ...string) (sum int64) {
			for _, field := range fields {
				count, _, _ := unstructured.NestedInt64(set.Object, "status", field)
				sum += count
			}
			return sum
		}
		return suite.Differs("generation, pods, updated and ready", []int64{set.GetGeneration(), 2, 2, 2}, []int64{status("observedGeneration"),
			status("replicas", "currentNumberScheduled"), status("updatedReplicas", "updatedNumberScheduled"), status("readyReplicas", "numberReady")})
	})
}

func (s stage) rollTo(set *unstructured.Unstructured, tag string) {
	s.Helper()
	s.Must(s.API.Patch(s.Context(), set, client.RawPatch(types.JSONPatchType,
		fmt.Appendf(nil, `[{"op": "replace", "path": "/spec/template/spec/containers/0/image", "value": %q}]`, s.image(tag)))))
	s.awaitRolled(set, tag)
}

// undisturbed fails if a pod comes, goes, restarts or is unready at any moment of the act, or a claim is lost.
func (s stage) undisturbed(act func()) {
	s.Helper()
	var before corev1.PodList
	s.Must(s.API.List(s.Context(), &before))
	claims := s.claimUIDs()
	api, err := kubernetes.NewForConfig(cluster.Config())
	s.Must(err)
	changes, err := api.CoreV1().Pods(s.Namespace).Watch(s.Context(), metav1.ListOptions{ResourceVersion: before.ResourceVersion})
	s.Must(err)
	defer changes.Stop()
	act()
	s.Must(suite.Differs("claims", claims, s.claimUIDs()))
	s.Patch(before.Items[0].DeepCopy(), fmt.Sprintf(`metadata: {annotations: {over: %q}}`, before.ResourceVersion))
	for change := range changes.ResultChan() {
		pod, ok := change.Object.(*corev1.Pod)
		if !ok || change.Type != watch.Modified || !scene.Ready(pod) || !slices.ContainsFunc(before.Items, func(was corev1.Pod) bool {
			return was.UID == pod.UID && was.Status.ContainerStatuses[0].ContainerID == pod.Status.ContainerStatuses[0].ContainerID
		}) {
			s.Fatalf("%s: %v", change.Type, change.Object)
		}
		if pod.Annotations["over"] == before.ResourceVersion {
			return
		}
	}
	s.Fatal("the watch ended early")
}

func (s stage) claims() []corev1.PersistentVolumeClaim {
	var list corev1.PersistentVolumeClaimList
	s.Must(s.API.List(s.Context(), &list))
	return list.Items
}

func (s stage) claimUIDs() (uids []types.UID) {
	for _, claim := range s.claims() {
		if claim.DeletionTimestamp == nil {
			uids = append(uids, claim.UID)
		}
	}
	return uids
}

// migrated checks what a migration leaves, and returns the new set.
func (s stage) migrated(old, manifest *unstructured.Unstructured, tag string) *unstructured.Unstructured {
	s.Helper()
	s.Refused(s.API.Get(s.Context(), client.ObjectKeyFromObject(old), old.DeepCopy()), "not found")
	set := manifest.DeepCopy()
	s.awaitRolled(set, tag)
	applied := set.DeepCopy()
	applied.Object["spec"] = manifest.DeepCopy().Object["spec"]
	s.Must(s.API.Patch(s.Context(), applied, client.MergeFrom(set), client.DryRunAll))
	s.Must(suite.Differs("the spec, were the manifest applied", set.Object["spec"], applied.Object["spec"]))
	if _, held := set.GetAnnotations()["refit.dev/migrating-from"]; held {
		s.Error("the set is still held")
	}
	var revisions appsv1.ControllerRevisionList
	s.Must(s.API.List(s.Context(), &revisions))
	for _, r := range revisions.Items {
		if bytes.Contains(r.Data.Raw, []byte("serviceAccountName")) || set.GetKind() == "Deployment" {
			s.Errorf("revision %s is left over", r.Name)
		}
	}
	var replicaSets appsv1.ReplicaSetList
	s.Must(s.API.List(s.Context(), &replicaSets))
	s.Must(suite.Differs("ReplicaSets", map[string]int{"Deployment": 1}[set.GetKind()], len(replicaSets.Items)))
	s.Eventually(func() (err error) {
		for _, claim := range s.claims() {
			if len(claim.OwnerReferences) != 1 || claim.OwnerReferences[0].UID != set.GetUID() {
				err = fmt.Errorf("claim %s has the owners %v", claim.Name, claim.OwnerReferences)
			}
		}
		return err
	})
	return set
}

func (s stage) migrate(args ...string) (manifest *unstructured.Unstructured, progress string) {
	s.Helper()
	var out, told bytes.Buffer
	args = slices.Concat([]string{"migrate"}, args, []string{"--kubeconfig", cluster.Kubeconfig(), "-n", s.Namespace, "--timeout", "1m"})
	if code := cli.Run(s.Context(), args, nil, &out, &told); code != 0 {
		s.Fatalf("%s: exit %d: %s", args[1], code, &told)
	}
	manifest = &unstructured.Unstructured{}
	s.Must(yaml.Unmarshal(out.Bytes(), manifest))
	for _, field := range []string{"status", "uid", "resourceVersion", "generation", "creationTimestamp", "managedFields", "finalizers", "refit.dev", "null"} {
		if strings.Contains(out.String(), field) {
			s.Errorf("the manifest has %s:\n%s", field, &out)
		}
	}
	return manifest, told.String()
}

// cutter lets a number of writes reach the server, and loses the answer to the last of them.
type cutter struct {
	http.RoundTripper
	mutex   sync.Mutex
	allowed int
}

var errCut = errors.New("cut off")

func (c *cutter) RoundTrip(request *http.Request) (*http.Response, error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.allowed < 0 {
		return nil, errCut
	}
	writes := request.Method != http.MethodGet && !isDryRun(request)
	if writes && c.allowed == 0 {
		c.allowed--
		return nil, errCut
	}
	response, err := c.RoundTripper.RoundTrip(request)
	if writes && err == nil && response.StatusCode < http.StatusMultipleChoices {
		c.allowed = -1
		return nil, errors.Join(errCut, response.Body.Close())
	}
	return response, err
}

// isDryRun looks into the body too, where a deletion has its options.
func isDryRun(request *http.Request) bool {
	if request.Method != http.MethodDelete {
		return request.URL.Query().Has("dryRun")
	}
	var options bytes.Buffer
	body, err := request.GetBody()
	if err == nil {
		_, err = options.ReadFrom(body)
	}
	return err == nil && strings.Contains(options.String(), metav1.DryRunAll)
}

// migrateCut runs a migration that is cut off at its first write, or right after it.
func (s stage) migrateCut(target string, dryRun bool, writes int) (*unstructured.Unstructured, error) {
	s.Helper()
	flags := genericclioptions.NewConfigFlags(false)
	flags.KubeConfig, flags.Namespace = new(cluster.Kubeconfig()), &s.Namespace
	cut := &cutter{allowed: writes}
	flags.WrapConfigFn = func(config *rest.Config) *rest.Config {
		config.Wrap(func(next http.RoundTripper) http.RoundTripper { cut.RoundTripper = next; return cut })
		return config
	}
	connected, err := access.Connect(flags)
	s.Must(err)
	parsed, err := access.ParseTarget(migrate.Kinds(), []string{target})
	s.Must(err)
	return migrate.Run(s.Context(), connected, parsed, migrate.Options{DryRun: dryRun, Tell: func(string, ...any) {}})
}

func forEachCounterparts(t *testing.T, test func(stage, counterparts)) {
	t.Parallel()
	for _, kinds := range allCounterparts() {
		t.Run(kinds.builtIn, func(t *testing.T) { test(parallel(t), kinds) })
	}
}

func TestMigrationThereAndBackKeepsThePodsAndLaterRollsThem(t *testing.T) {
	forEachCounterparts(t, func(s stage, kinds counterparts) {
		set := s.addBuiltIn(kinds.builtIn, kinds.spec)
		// History, and on a DaemonSet's pods a template generation that its successor will reach.
		s.rollTo(set, "2")
		s.rollTo(set, "3")
		original := set.Object["spec"]
		s.undisturbed(func() {
			for _, target := range []string{kinds.there(), kinds.back()} {
				foreseen, err := s.migrateCut(target, true, 0)
				s.Must(err)
				manifest, _ := s.migrate(target)
				s.Must(suite.Differs("the dry run's manifest", manifest, foreseen))
				again, progress := s.migrate(target, "-o", "json")
				s.Must(errors.Join(suite.Differs("the manifest of a second run", manifest, again), suite.Lacks(progress, "Nothing to do")))
				set = s.migrated(set, manifest, "3")
			}
		})
		s.Must(suite.Differs("the spec after the round trip", original, set.Object["spec"]))
		s.Must(suite.Differs("metadata", "shop kept", set.GetLabels()["team"]+" "+set.GetAnnotations()["note"]))
		s.rollTo(set, "4")
		manifest, _ := s.migrate(kinds.there())
		s.rollTo(s.migrated(set, manifest, "4"), "5")
	})
}

func TestMigrationResumesAfterEachWrite(t *testing.T) {
	forEachCounterparts(t, func(s stage, kinds counterparts) {
		set := s.addBuiltIn(kinds.builtIn, kinds.spec)
		s.undisturbed(func() {
			for _, target := range []string{kinds.there(), kinds.back()} {
				cuts := 0
				manifest, err := s.migrateCut(target, false, 1)
				for ; errors.Is(err, errCut) && cuts < 50; cuts++ {
					manifest, err = s.migrateCut(target, false, 1)
				}
				if s.Must(err); cuts < 5 {
					s.Fatalf("%s took only %d writes", target, cuts)
				}
				s.Logf("%s was cut %d times", target, cuts)
				set = s.migrated(set, manifest, "1")
			}
		})
	})
}

func TestPodsWithRefitsGatesStayReadyUnderABuiltInKind(t *testing.T) {
	forEachCounterparts(t, func(s stage, kinds counterparts) {
		set := s.Add(object(kinds.refit, "web", kinds.spec+", updateStrategy: {rollingUpdate: {"+kinds.inPlace+"}}, "+s.pods("web", twoNodes)))
		s.awaitRolled(set, "1")
		s.rollTo(set, "2")
		s.undisturbed(func() {
			manifest, progress := s.migrate(kinds.back())
			s.Must(suite.Lacks(progress, "Updates will recreate the pods", "readiness gates are left out"))
			set = s.migrated(set, manifest, "2")
		})
		s.rollTo(set, "3")
	})
}

func TestMigrationNamesWhatPointsAtTheOldObject(t *testing.T) {
	s := parallel(t)
	s.addBuiltIn("Deployment", "replicas: 2")
	const web = `{apiVersion: apps/v1, kind: Deployment, name: web}`
	s.Add(`apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: load}, spec: {maxReplicas: 3, scaleTargetRef: ` + web + `}`)
	s.Add(`apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: other},
		spec: {maxReplicas: 3, scaleTargetRef: {apiVersion: apps/v1, kind: StatefulSet, name: web}}`)
	s.Add(`apiVersion: policy.kruise.io/v1beta1, kind: PodUnavailableBudget, metadata: {name: spare}, spec: {maxUnavailable: 1, targetRef: ` + web + `}`)
	s.Add(object("WorkloadSpread", "zones", `subsets: [{name: a}], targetRef: `+web))
	for _, args := range [][]string{{"deploy", "web", "--dry-run"}, {"deploy/web"}} {
		_, progress := s.migrate(args...)
		s.Must(suite.Lacks(progress, "podunavailablebudget/spare still", "workloadspread/zones still",
			"horizontalpodautoscaler/load still points at the old object: set spec.scaleTargetRef to {apiVersion: apps.kruise.io/v1beta1, kind: CloneSet, name: web}"))
		s.Must(suite.Differs("references", 3, strings.Count(progress, "still points")))
	}
}

func TestAnUnfinishedMigrationReplacesALostPodOnceResumed(t *testing.T) {
	s := parallel(t)
	old := s.addBuiltIn("Deployment", "replicas: 2")
	for set := s.Parse(object("CloneSet", "web", "")); s.API.Get(s.Context(), client.ObjectKeyFromObject(set), set) != nil; {
		_, err := s.migrateCut("deployment/web", false, 1)
		s.Refused(err, errCut.Error())
	}
	s.AwaitEvent("FailedCreate", "refit-migration-in-progress")
	pods := s.AwaitPods(2, all)
	s.Must(s.API.Delete(s.Context(), pods[0]))
	_, err := s.try("", "migrate", "cloneset/web")
	s.Refused(err, "finish that with refit migrate deployment/web")
	manifest, _ := s.migrate("deployment/web")
	s.migrated(old, manifest, "1")
	s.AwaitPods(1, func(pod *corev1.Pod) bool { return pod.UID == pods[1].UID && scene.Ready(pod) })
}

func TestMigrationRefusesWithFieldAndRemedy(t *testing.T) {
	t.Parallel()
	deployment := func(patch string, more ...string) func(stage) string {
		return func(s stage) string {
			s.Patch(s.addBuiltIn("Deployment", "replicas: 2"), patch)
			for _, fields := range more {
				s.Add(strings.ReplaceAll(fields, "HASH", s.Pods(all)[0].Labels["pod-template-hash"]))
			}
			return "deployment/web"
		}
	}
	refits := func(kind, spec string) func(stage) string {
		return func(s stage) string {
			s.Add(object(kind, "web", spec+", "+s.pods("web", "nodeSelector: {no: node}")))
			return kind + ".apps.kruise.io/web"
		}
	}
	for name, refusal := range map[string]struct {
		arrange func(stage) string
		want    string
	}{
		"recreate": {deployment(`spec: {strategy: {type: Recreate, rollingUpdate: null}}`), "nothing like its spec.strategy.type; remove that"},
		"rollout":  {deployment(`spec: {paused: true, template: {metadata: {annotations: {new: "yes"}}}}`), "mid-rollout, with 2 pods wanted, 2 there and 0 up to date"},
		"service": {deployment("", `apiVersion: v1, kind: Service, metadata: {name: pinned}, spec: {clusterIP: None, selector: {pod-template-hash: "HASH"}}`),
			"service pinned selects its pods by pod-template-hash"},
		"stray": {deployment("", `apiVersion: v1, kind: Pod, metadata: {name: debug, labels: {app: web}}, spec: {containers: [{name: app, image: x}]}`),
			"pod debug matches spec.selector and has no owner"},
		"namesake": {deployment("", object("CloneSet", "web", `replicas: 0, selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {containers: [{name: a, image: x}]}}`)),
			"cloneset/web exists already"},
		"admission": {func(s stage) string {
			s.addBuiltIn("StatefulSet", "replicas: 2, podManagementPolicy: Parallel, minReadySeconds: 301")
			return "sts/web"
		}, "minReadySeconds: Invalid value: 301"},
		"ordinals": {func(s stage) string {
			s.addBuiltIn("StatefulSet", "replicas: 2, ordinals: {start: 5}")
			return "sts/web"
		}, "gate StatefulSetStartOrdinal"},
		"claims":   {refits("CloneSet", "replicas: 0, "+claimed), "nothing like its spec.volumeClaimTemplates"},
		"insists":  {refits("CloneSet", "replicas: 0, updateStrategy: {rollingUpdate: {podUpdatePolicy: InPlaceOnly}}"), "rollingUpdate.podUpdatePolicy"},
		"reserved": {refits("StatefulSet", "replicas: 0, reserveOrdinals: [0]"), "spec.reserveOrdinals"},
		"hooks":    {refits("DaemonSet", "lifecycle: {preDelete: {labelsHandler: {hook: \"on\"}}}"), "spec.lifecycle.preDelete"},
		"starting": {func(s stage) string {
			set := s.Add(object("CloneSet", "web", "replicas: 2, "+s.pods("web", "")))
			s.awaitRolled(set, "1")
			pod := s.Pods(all)[0]
			s.Must(s.API.Status().Patch(s.Context(), pod, client.RawPatch(types.StrategicMergePatchType,
				[]byte(`{"status": {"conditions": [{"type": "KruisePodReady", "status": "False", "message": "[{\"userAgent\": \"a\", \"key\": \"b\"}]"}]}}`))))
			return "clone/web"
		}, "is still starting, being updated or held"},
		"absent": {func(stage) string { return "ds/web" }, `there is no DaemonSet.apps "web"`},
		"kind":   {func(stage) string { return "job/web" }, "give one of deployment, statefulset, daemonset, cloneset, daemonset.apps.kruise.io, statefulset.apps.kruise.io"},
	} {
		t.Run(name, func(t *testing.T) {
			s := parallel(t)
			out, err := s.try("", "migrate", refusal.arrange(s))
			if s.Refused(err, "exit 1", refusal.want); out != "" || strings.Count(err.Error(), "\n") != 1 {
				t.Errorf("%s%v", out, err)
			}
		})
	}
}

func TestARefusalWithdrawsThePlanOfARunThatWasCutOff(t *testing.T) {
	s := parallel(t)
	set := s.addBuiltIn("Deployment", "replicas: 2")
	_, err := s.migrateCut("deployment/web", false, 1)
	s.Refused(err, errCut.Error())
	s.Patch(set, `spec: {strategy: {type: Recreate, rollingUpdate: null}}`)
	s.Must(suite.Differs("finalizers", []string{"refit.dev/migration"}, set.GetFinalizers()))
	_, err = s.try("", "migrate", "deployment/web")
	s.Refused(err, "spec.strategy.type")
	s.Get("web", set)
	s.Must(errors.Join(suite.Differs("finalizers", nil, set.GetFinalizers()), suite.Differs("plan", "", set.GetAnnotations()["refit.dev/migration-plan"])))
}
