package lab

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	runtimeapi "k8s.io/cri-api/pkg/apis/runtime/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	eraserv1 "refit.dev/refit/api/eraser/v1"
	"refit.dev/refit/api/refit/v1alpha1"
	"refit.dev/refit/internal/image/eraserconfig"
)

// Pause is the workers' sandbox image. The registry does not have it.
const Pause = Host + "/pause:1"

// Images connects to the node's runtime until the test ends.
func (n *Node) Images(t testing.TB) runtimeapi.ImageServiceClient {
	t.Helper()
	return runtimeapi.NewImageServiceClient(n.connect(t))
}

// Containers is like Images.
func (n *Node) Containers(t testing.TB) runtimeapi.RuntimeServiceClient {
	t.Helper()
	return runtimeapi.NewRuntimeServiceClient(n.connect(t))
}

func (n *Node) connect(t testing.TB) *grpc.ClientConn {
	t.Helper()
	connection, err := grpc.NewClient("unix://"+n.Socket(), grpc.WithTransportCredentials(insecure.NewCredentials()))
	Must(t, err)
	t.Cleanup(func() { Must(t, connection.Close()) })
	return connection
}

// Pull puts images on the node, past Refit.
func (n *Node) Pull(t testing.TB, names ...string) {
	t.Helper()
	images := n.Images(t)
	for _, name := range names {
		_, err := images.PullImage(t.Context(), &runtimeapi.PullImageRequest{Image: &runtimeapi.ImageSpec{Image: name}})
		Must(t, err)
	}
}

// Place pushes a new image, pulls it onto the nodes and returns its name.
func (l *Lab) Place(t testing.TB, prefix string, nodes ...*Node) string {
	t.Helper()
	name := l.Registry.Push(t, Repository(prefix)+":1").Name
	for _, node := range nodes {
		node.Pull(t, name)
	}
	return name
}

// Create makes an object that is deleted after the test.
func (l *Lab) Create(t testing.TB, object client.Object) {
	t.Helper()
	Must(t, l.Client.Create(t.Context(), object))
	t.Cleanup(func() { Must(t, client.IgnoreNotFound(l.Client.Delete(context.Background(), object))) })
}

// Exclude adds an exclusion list. It also has the images that the lab itself needs, other than Pause.
func (l *Lab) Exclude(t testing.TB, patterns ...string) {
	t.Helper()
	list, err := json.Marshal(map[string][]string{"excluded": append(patterns, App1, App2)})
	Must(t, err)
	l.Create(t, &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Namespace: SystemNamespace, GenerateName: "excluded-", Labels: map[string]string{eraserv1.ExclusionLabel: "true"}},
		Data:       map[string]string{"list.json": string(list)},
	})
}

// ConfigureCleanup takes an EraserConfig without its apiVersion. The test must not be parallel.
func (l *Lab) ConfigureCleanup(t testing.TB, format string, args ...any) {
	t.Helper()
	config := &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Namespace: SystemNamespace, Name: "eraser-manager-config"},
		Data:       map[string]string{eraserconfig.Key: "apiVersion: eraser.sh/v1alpha3\n" + fmt.Sprintf(format, args...)},
	}
	err := l.Client.Update(t.Context(), config)
	if Must(t, client.IgnoreNotFound(err)); err == nil {
		return
	}
	t.Cleanup(func() {
		Eventually(t, func() error {
			err := l.Client.Get(context.Background(), client.ObjectKey{Namespace: SystemNamespace, Name: "refit-cleanup-schedule"}, &corev1.ConfigMap{})
			if err == nil {
				return errors.New("the manager still has a schedule")
			}
			return client.IgnoreNotFound(err)
		})
		Must(t, l.Client.DeleteAllOf(context.Background(), &eraserv1.ImageJob{}))
	})
	l.Create(t, config)
}

// RunList applies the ImageList, waits for its run and deletes it. The test must not be parallel.
func (l *Lab) RunList(t testing.TB, images ...string) eraserv1.ImageListStatus {
	t.Helper()
	list := &eraserv1.ImageList{ObjectMeta: metav1.ObjectMeta{Name: eraserv1.ListName}, Spec: eraserv1.ImageListSpec{Images: images}}
	changes, err := l.Client.Watch(t.Context(), &eraserv1.ImageListList{}, &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: "0", TimeoutSeconds: new(int64(600))}})
	Must(t, err)
	defer changes.Stop()
	l.Create(t, list)
	for change := range changes.ResultChan() {
		if now, ok := change.Object.(*eraserv1.ImageList); ok && now.UID == list.UID && now.Status.Timestamp != nil {
			Must(t, l.Client.Delete(t.Context(), list))
			return now.Status
		}
	}
	t.Fatal("the watch ended before the run")
	return eraserv1.ImageListStatus{}
}

// Record is a NodeCleanup that has ended.
type Record struct{ *v1alpha1.NodeCleanup }

// AwaitRecord takes a NodeCleanup's name. That of a job's is the job's name, a dash and the node's.
func (l *Lab) AwaitRecord(t testing.TB, name string, phase v1alpha1.CleanupPhase) Record {
	t.Helper()
	var order *v1alpha1.NodeCleanup
	Eventually(t, func() error {
		order = &v1alpha1.NodeCleanup{}
		if err := l.Client.Get(t.Context(), client.ObjectKey{Name: name}, order); err != nil || order.Status.Phase.Finished() {
			return err
		}
		return fmt.Errorf("%s is %s: %s", name, order.Status.Phase, order.Status.Message)
	})
	if order.Status.Phase != phase {
		t.Fatalf("%s is %s: %s; scan: %+v", name, order.Status.Phase, order.Status.Message, order.Status.Scan)
	}
	return Record{order}
}

// Outcome is "removed", or why the image of that name was kept.
func (r Record) Outcome(name string) string {
	for _, image := range r.Status.Images {
		switch {
		case !slices.Contains(image.Names, name):
		case image.Removed:
			return "removed"
		default:
			return string(image.Reason)
		}
	}
	return "not listed"
}

// Expect checks the outcomes in the record, and that the node agrees.
func (r Record) Expect(t testing.TB, node *Node, outcomes map[string]string) {
	t.Helper()
	for name, want := range outcomes {
		if got, present := r.Outcome(name), node.HasImage(t, name); got != want || present == (want == "removed") {
			t.Errorf("%s on %s: want %s; the record says %s, and the image is present: %t", name, node.Name, want, got, present)
		}
	}
}
