package lab

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// ServerScript, run by sh in one of the busybox images, answers on port 8080 with the pod's host name.
const ServerScript = `hostname >/tmp/index.html; trap "exit 0" TERM; httpd -f -p 8080 -h /tmp & wait`

// ServerContainer is a container named app that runs ServerScript, in YAML on one line.
const ServerContainer = `{name: app, image: "` + App1 + `", imagePullPolicy: IfNotPresent, command: [sh, -c, '` + ServerScript + `']}`

const callInterval = 50 * time.Millisecond

// Caller is a client of some pods. The lab has no kube-proxy, so it calls each pod's address, and counts it as a
// failure too when a Service would drop the pod: it turns unready, loses a selected label or is deleted.
type Caller struct {
	stop    context.CancelFunc
	running sync.WaitGroup

	mutex    sync.Mutex
	calls    int
	failures []error
}

// Call waits until the namespace's pods with these labels, or all its pods, are ready and answer as ServerScript
// does. It then calls each of them 20 times a second until Stop. Later pods are not called.
func (l *Lab) Call(t testing.TB, namespace string, labels client.MatchingLabels) *Caller {
	t.Helper()
	var pods corev1.PodList
	Eventually(t, func() error {
		if err := l.Client.List(t.Context(), &pods, client.InNamespace(namespace), labels); err != nil || len(pods.Items) == 0 {
			return errors.Join(errors.New("no pod to call"), err)
		}
		var err error
		for i := range pods.Items {
			err = errors.Join(err, Ready(&pods.Items[i]), call(t.Context(), &pods.Items[i]))
		}
		return err
	})
	ctx, stop := context.WithCancel(t.Context())
	c := &Caller{stop: stop}
	t.Cleanup(c.running.Wait)
	changes, err := l.Client.Watch(ctx, &corev1.PodList{}, client.InNamespace(namespace), labels,
		&client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: pods.ResourceVersion}})
	Must(t, err)
	called := map[string]bool{}
	for _, pod := range pods.Items {
		called[pod.Name] = true
		c.running.Go(func() { c.keepCalling(ctx, &pod) })
	}
	c.running.Go(func() { c.follow(ctx, changes, called) })
	return c
}

// Stop ends the calls. It returns their number, and an error if anything failed.
func (c *Caller) Stop() (calls int, err error) {
	c.stop()
	c.running.Wait()
	if len(c.failures) > 0 {
		return c.calls, fmt.Errorf("%d failures during %d calls, first:\n%w", len(c.failures), c.calls, errors.Join(c.failures[:min(len(c.failures), 5)]...))
	}
	return c.calls, nil
}

func (c *Caller) keepCalling(ctx context.Context, pod *corev1.Pod) {
	for ctx.Err() == nil {
		c.record(1, call(context.WithoutCancel(ctx), pod))
		time.Sleep(callInterval)
	}
}

func (c *Caller) follow(ctx context.Context, changes watch.Interface, called map[string]bool) {
	defer changes.Stop()
	for change := range changes.ResultChan() {
		switch pod, ok := change.Object.(*corev1.Pod); {
		case !ok || !called[pod.Name]:
		case change.Type == watch.Deleted:
			c.record(0, fmt.Errorf("pod %s is gone, or no longer has the labels", pod.Name))
		default:
			c.record(0, Ready(pod))
		}
	}
	if ctx.Err() == nil {
		c.record(0, errors.New("the watch of the pods ended early"))
	}
}

func (c *Caller) record(calls int, failure error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.calls += calls; failure != nil {
		c.failures = append(c.failures, fmt.Errorf("%s: %w", time.Now().Format("15:04:05.000"), failure))
	}
}

func call(ctx context.Context, pod *corev1.Pod) error {
	if pod.Status.PodIP == "" {
		return fmt.Errorf("pod %s has no address", pod.Name)
	}
	body, err := Get(ctx, "http://"+net.JoinHostPort(pod.Status.PodIP, "8080"))
	if err != nil {
		return fmt.Errorf("calling pod %s: %w", pod.Name, err)
	}
	if body != pod.Name+"\n" {
		return fmt.Errorf("pod %s answered %q", pod.Name, body)
	}
	return nil
}
