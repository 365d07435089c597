package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/internal/apischeme"
	"refit.dev/refit/internal/sandbox"
	"refit.dev/refit/internal/sandbox/operator"
)

// phase is either the scaling or the update of one pair of runs.
type phase struct {
	floor, refit timing
	usage        usage
}

type pair struct{ scale, update phase }

type bench struct {
	options
	workload workload
	cluster  *sandbox.Cluster
	core     kubernetes.Interface
	objects  client.Client
	nodes    []string
}

func measure(ctx context.Context, w workload, o options) (pairs []pair, err error) {
	b := &bench{options: o, workload: w}
	if b.cluster, err = sandbox.Start(ctx, sandbox.Options{Nodes: w.nodes(o.pods), Progress: os.Stderr}); err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, b.cluster.Stop()) }()
	if err := b.connect(ctx); err != nil {
		return nil, err
	}
	fmt.Printf("%s: %d pods on %d simulated nodes that answer at once\n", w.kind, o.pods, len(b.nodes))
	for i := range o.pairs {
		var p pair
		runs := []func(context.Context, *pair) error{b.runFloor, b.runRefit}
		// Taking turns to go first evens out the server's warming and etcd's growth.
		for j := range runs {
			if err := b.empty(ctx); err != nil {
				return nil, err
			}
			if err := runs[(i+j)%len(runs)](ctx, &p); err != nil {
				return nil, err
			}
		}
		printPair(i+1, p, o.pods)
		pairs = append(pairs, p)
	}
	return pairs, nil
}

func (b *bench) connect(ctx context.Context) error {
	config, scheme := b.cluster.Config(), apischeme.New()
	err := operator.Install(ctx, config)
	if err != nil {
		return err
	}
	config.ContentType = ""
	if b.objects, err = client.New(config, client.Options{Scheme: scheme}); err != nil {
		return err
	}
	config.ContentType = runtime.ContentTypeProtobuf
	if b.core, err = kubernetes.NewForConfig(config); err != nil {
		return err
	}
	nodes, err := b.core.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	for _, node := range nodes.Items {
		b.nodes = append(b.nodes, node.Name)
	}
	return nil
}

func (b *bench) runFloor(ctx context.Context, p *pair) error {
	namespace, err := b.newNamespace(ctx)
	if err != nil {
		return err
	}
	f := &floor{pods: b.core.CoreV1().Pods(namespace), count: b.pods, nodes: b.nodes, place: b.workload.place}
	if p.scale.floor, err = b.time(ctx, namespace, oldImage, f.scale); err != nil {
		return err
	}
	p.update.floor, err = b.time(ctx, namespace, newImage, f.update)
	return err
}

// runRefit has a manager of its own, so that none watches while the floor runs.
func (b *bench) runRefit(ctx context.Context, p *pair) error {
	namespace, err := b.newNamespace(ctx)
	if err != nil {
		return err
	}
	sets := make([]client.Object, b.sets)
	for i := range sets {
		if sets[i], err = b.workload.set(namespace, fmt.Sprint("bench-", i), b.pods/b.sets); err != nil {
			return err
		}
	}
	each := func(do func(context.Context, client.Object) error) func(context.Context) error {
		return func(ctx context.Context) error {
			return (&floor{count: b.sets}).each(ctx, func(ctx context.Context, i int, _ string) error { return do(ctx, sets[i]) })
		}
	}
	manager, err := b.startManager(ctx)
	if err != nil {
		return err
	}
	image := fmt.Appendf(nil, `[{"op":"replace","path":"/spec/template/spec/containers/0/image","value":%q}]`, newImage)
	err = b.quiet(ctx)
	if err == nil {
		err = b.timeManager(ctx, manager, namespace, oldImage, &p.scale, each(func(ctx context.Context, set client.Object) error { return b.objects.Create(ctx, set) }))
	}
	if err == nil {
		err = b.timeManager(ctx, manager, namespace, newImage, &p.update, each(func(ctx context.Context, set client.Object) error {
			return b.objects.Patch(ctx, set, client.RawPatch(types.JSONPatchType, image))
		}))
	}
	if err := errors.Join(err, manager.Stop()); err != nil {
		return err
	}
	return each(func(ctx context.Context, set client.Object) error { return b.objects.Delete(ctx, set) })(ctx)
}

// startManager keeps NodeImages out of the count: the first manager to see the nodes Ready for 30 s would write one for each.
func (b *bench) startManager(ctx context.Context) (*operator.Process, error) {
	return operator.StartProcess(ctx, b.cluster, b.manager, "--nodeimage-creation-delay=24h")
}

func (b *bench) timeManager(ctx context.Context, manager *operator.Process, namespace, image string, into *phase, begin func(context.Context) error) error {
	before, err := readUsage(ctx, manager.MetricsURL())
	if err != nil {
		return err
	}
	if into.refit, err = b.time(ctx, namespace, image, begin); err != nil {
		return err
	}
	after, err := readUsage(ctx, manager.MetricsURL())
	into.usage = after.since(before)
	return err
}

// time ends by letting the phase's stragglers finish, so that their writes are
// counted and the next phase starts on an idle machine.
func (b *bench) time(ctx context.Context, namespace, image string, begin func(context.Context) error) (timing, error) {
	report := b.profile(ctx)
	result, err := timePhase(ctx, b.core.CoreV1().Pods(namespace), b.pods, image, begin)
	if err := errors.Join(err, report()); err != nil {
		return result, err
	}
	return result, b.quiet(ctx)
}

// quiet waits until nothing but leases is written any more.
func (b *bench) quiet(ctx context.Context) error {
	const leaseWrites = 3
	last := 0
	return wait.PollUntilContextTimeout(ctx, time.Second, phaseTimeout, true, func(ctx context.Context) (bool, error) {
		// Events bypass the server's cache, so their list has etcd's latest revision.
		list, err := b.core.CoreV1().Events("default").List(ctx, metav1.ListOptions{Limit: 1})
		if err != nil {
			return false, err
		}
		revision, err := strconv.Atoi(list.ResourceVersion)
		still := revision-last <= leaseWrites
		last = revision
		return still, err
	})
}

func (b *bench) newNamespace(ctx context.Context) (string, error) {
	namespace, err := b.core.CoreV1().Namespaces().Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "bench-"}}, metav1.CreateOptions{})
	if err != nil {
		return "", err
	}
	return namespace.Name, b.quiet(ctx)
}

// empty deletes the pods of the run before, if any. One request for 10,000 would outlast the server's timeout.
func (b *bench) empty(ctx context.Context) error {
	pods, err := b.core.CoreV1().Pods(metav1.NamespaceAll).List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	return (&floor{count: len(pods.Items)}).each(ctx, func(ctx context.Context, i int, _ string) error {
		pod := &pods.Items[i]
		return client.IgnoreNotFound(b.core.CoreV1().Pods(pod.Namespace).Delete(ctx, pod.Name, metav1.DeleteOptions{GracePeriodSeconds: new(int64)}))
	})
}
