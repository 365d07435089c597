package manager

import (
	"context"
	"fmt"
	"runtime"
	"strconv"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	apiruntime "k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/yaml"
)

const (
	samplePod = `
metadata:
  name: web-7f6d8c9b5d-%06[1]d
  namespace: team-%[2]d
  uid: 77dfc7e3-13b0-466c-9237-%012[1]d
  labels: {app.kubernetes.io/name: web, app.kubernetes.io/instance: shop, team: checkout, pod-template-hash: 7f6d8c9b5d}
  annotations: {config: %[4]s}
  ownerReferences: [{apiVersion: %[3]s, kind: Set, name: web-7f6d8c9b5d, uid: 4fe14935-4224-4044-8804-e38f21c4c722, controller: true}]
spec:
  nodeName: ip-10-0-12-34.compute.internal
  containers:
  - {name: app, image: "example.com/shop/web:1.2.3", ports: [{name: http, containerPort: 8080}], env: [%[5]s],
     resources: {requests: {cpu: 100m, memory: 128Mi}, limits: {memory: 256Mi}}}
status:
  phase: Running
  podIP: 192.0.2.1
  conditions: [{type: Initialized, status: "True"}, {type: Ready, status: "True"}, {type: ContainersReady, status: "True"}, {type: PodScheduled, status: "True"}]
  containerStatuses: [{name: app, image: "example.com/shop/web:1.2.3", imageID: "example.com/shop/web@sha256:%064[1]d", containerID: "containerd://%064[1]d", state: {running: {}}}]`
	sampleNode = `
metadata: {name: node, labels: {%s}, annotations: {csi: %s}}
status:
  allocatable: {cpu: "16", memory: 64Gi, pods: "110", ephemeral-storage: 100Gi}
  conditions: [{type: Ready, status: "True", reason: KubeletReady, message: kubelet is posting ready status}, {type: DiskPressure, status: "False"}]
  images: [%s]`
)

func repeated(count int, format string) string {
	items := make([]string, count)
	for i := range items {
		items[i] = fmt.Sprintf(format, i)
	}
	return strings.Join(items, ", ")
}

type message interface {
	apiruntime.Object
	metav1.Object
	Marshal() ([]byte, error)
	Unmarshal([]byte) error
}

// BenchmarkCache streams objects into the manager's informer, as an API server does, and weighs what stays.
func BenchmarkCache(b *testing.B) {
	pod := func(ownerVersion string) string {
		return fmt.Sprintf(samplePod, 1, 1, ownerVersion, strings.Repeat("a", 2048), repeated(20, `{name: SETTING_%d, value: "`+strings.Repeat("v", 64)+`"}`))
	}
	node := fmt.Sprintf(sampleNode, repeated(20, "topology.example.com/label-%d: some-value"), strings.Repeat("a", 1024),
		repeated(50, `{names: ["example.com/image@sha256:%064d"]}`))
	for _, c := range []struct {
		name, sample string
		count        int
		blank        func() message
	}{
		{"OtherPods", pod("apps/v1"), 100_000, func() message { return &corev1.Pod{} }},
		{"OwnPods", pod("apps.kruise.io/v1beta1"), 20_000, func() message { return &corev1.Pod{} }},
		{"Nodes", node, 5_000, func() message { return &corev1.Node{} }},
	} {
		b.Run(c.name, func(b *testing.B) {
			sample := c.blank()
			if err := yaml.Unmarshal([]byte(c.sample), sample); err != nil {
				b.Fatal(err)
			}
			wire, err := sample.Marshal()
			if err != nil {
				b.Fatal(err)
			}
			weigh(b, c.count, c.blank, wire)
		})
	}
}

func weigh(b *testing.B, count int, blank func() message, wire []byte) {
	heap := func() (stats runtime.MemStats) {
		runtime.ReadMemStats(&stats)
		return stats
	}
	runtime.GC()
	before := heap().HeapAlloc
	var peak uint64
	events := make(chan watch.Event)
	go func() {
		for i := range count {
			object := blank()
			if err := object.Unmarshal(wire); err != nil {
				b.Error(err)
			}
			object.SetName(object.GetName() + strconv.Itoa(i))
			if events <- (watch.Event{Type: watch.Added, Object: object}); i%500 == 0 {
				peak = max(peak, heap().HeapInuse)
			}
		}
		end := blank()
		end.SetResourceVersion("1")
		end.SetAnnotations(map[string]string{metav1.InitialEventsAnnotationKey: "true"})
		events <- watch.Event{Type: watch.Bookmark, Object: end}
	}()
	source := &toolscache.ListWatch{WatchFuncWithContext: func(context.Context, metav1.ListOptions) (watch.Interface, error) {
		return watch.NewProxyWatcher(events), nil
	}}
	informer := new(intake).newInformer(source, blank(), 0, toolscache.Indexers{toolscache.NamespaceIndex: toolscache.MetaNamespaceIndexFunc})
	if err := informer.SetTransform(trim); err != nil {
		b.Fatal(err)
	}
	go informer.RunWithContext(b.Context())
	toolscache.WaitForCacheSync(b.Context().Done(), informer.HasSynced)
	peak = max(peak, heap().HeapInuse)
	runtime.GC()
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(heap().HeapAlloc-before)/1024/float64(len(informer.GetStore().ListKeys())), "KiB/object")
	b.ReportMetric(float64(peak-before)/(1<<20), "peak-MiB")
}
