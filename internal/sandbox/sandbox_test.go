package sandbox_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"refit.dev/refit/internal/sandbox"
	"refit.dev/refit/internal/sandbox/sandboxtest"
	"refit.dev/refit/internal/sandbox/volumes"
)

// ownerEnv makes the test binary hold a sandbox until it is killed.
const ownerEnv = "REFIT_TEST_SANDBOX_OWNER"

var (
	cluster *sandbox.Cluster
	api     kubernetes.Interface
)

func TestMain(m *testing.M) {
	sandboxtest.Main(m, sandbox.Options{Nodes: 4, PodsPerNode: 50}, func(c *sandbox.Cluster) (_ func() error, err error) {
		if os.Getenv(ownerEnv) != "" {
			fmt.Println(c.Dir())
			_, _ = os.Stdin.Read(make([]byte, 1))
			os.Exit(1)
		}
		cluster = c
		api, err = kubernetes.NewForConfig(c.Config())
		return nil, err
	})
}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func kubectl(t *testing.T, args ...string) string {
	t.Helper()
	output, err := cluster.Kubectl(t.Context(), args...).CombinedOutput()
	if err != nil {
		t.Fatalf("kubectl %v: %v\n%s", args, err, output)
	}
	return string(output)
}

func TestNodesAreReadyUntaintedAndSpreadOverZones(t *testing.T) {
	var zones []string
	for _, node := range must(api.CoreV1().Nodes().List(t.Context(), metav1.ListOptions{}))(t).Items {
		zones = append(zones, node.Labels[corev1.LabelTopologyZone])
		if len(node.Spec.Taints) > 0 || node.Status.Allocatable.Pods().Value() != 50 || node.Status.Conditions[0].Status != corev1.ConditionTrue ||
			node.Labels[corev1.LabelHostname] != node.Name || node.Labels[corev1.LabelOSStable] != "linux" {
			t.Errorf("unexpected node: %v", &node)
		}
	}
	if got, want := strings.Join(zones, " "), "zone-a zone-b zone-c zone-a"; got != want {
		t.Errorf("zones = %s, want %s", got, want)
	}
}

func TestOnlyTheAdministratorHasRights(t *testing.T) {
	t.Parallel()
	list := func(config *rest.Config) error {
		_, err := must(kubernetes.NewForConfig(config))(t).CoreV1().Secrets("").List(t.Context(), metav1.ListOptions{})
		return err
	}
	if err := list(rest.AnonymousClientConfig(cluster.Config())); !apierrors.IsUnauthorized(err) {
		t.Errorf("without credentials: %v, want Unauthorized", err)
	}
	stranger := cluster.Config()
	stranger.Impersonate.UserName = "stranger"
	if err := list(stranger); !apierrors.IsForbidden(err) {
		t.Errorf("without a role: %v, want Forbidden", err)
	}
	if err := list(cluster.Config()); err != nil {
		t.Errorf("as administrator: %v", err)
	}
}

func TestDeploymentRollsOutAndIsCollected(t *testing.T) {
	t.Parallel()
	namespace := sandboxtest.Namespace(t, cluster.Config())
	kubectl(t, "-n", namespace, "create", "deployment", "web", "--image=nginx", "--replicas=3")
	kubectl(t, "-n", namespace, "rollout", "status", "deployment/web", "--timeout=2m")
	addresses := map[string]bool{}
	for _, pod := range must(api.CoreV1().Pods(namespace).List(t.Context(), metav1.ListOptions{}))(t).Items {
		addresses[pod.Status.PodIP] = true
	}
	if len(addresses) != 3 {
		t.Errorf("pod IPs = %v, want three", addresses)
	}
	kubectl(t, "-n", namespace, "delete", "deployment", "web")
	sandboxtest.Eventually(t, func() error {
		if left := len(must(api.CoreV1().Pods(namespace).List(t.Context(), metav1.ListOptions{}))(t).Items); left > 0 {
			return fmt.Errorf("%d pods are left", left)
		}
		return nil
	})
}

func TestClaimsGetVolumesThatGoWithThem(t *testing.T) {
	t.Parallel()
	late := must(api.StorageV1().StorageClasses().Create(t.Context(), &storagev1.StorageClass{
		ObjectMeta:        metav1.ObjectMeta{GenerateName: "late-"},
		Provisioner:       volumes.ProvisionerName,
		VolumeBindingMode: new(storagev1.VolumeBindingWaitForFirstConsumer),
	}, metav1.CreateOptions{}))(t)
	for name, class := range map[string]*string{"default class": nil, "late binding": &late.Name} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			pod := newPod(t, func(pod *corev1.Pod) {
				pod.Spec.Volumes = []corev1.Volume{{Name: "data", VolumeSource: corev1.VolumeSource{
					PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: "data"},
				}}}
			})
			claims := api.CoreV1().PersistentVolumeClaims(pod.namespace)
			must(claims.Create(t.Context(), &corev1.PersistentVolumeClaim{
				ObjectMeta: metav1.ObjectMeta{Name: "data"},
				Spec: corev1.PersistentVolumeClaimSpec{
					StorageClassName: class,
					AccessModes:      []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
					Resources:        corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")}},
				},
			}, metav1.CreateOptions{}))(t)
			pod.await("Running Ready app:running/0 side:running/0")
			volume := must(claims.Get(t.Context(), "data", metav1.GetOptions{}))(t).Spec.VolumeName
			kubectl(t, "-n", pod.namespace, "delete", "--wait=false", "pod/"+podName, "pvc/data")
			awaitGone(t, func() error {
				_, err := api.CoreV1().PersistentVolumes().Get(t.Context(), volume, metav1.GetOptions{})
				return err
			})
		})
	}
}

func awaitGone(t *testing.T, get func() error) {
	t.Helper()
	sandboxtest.Eventually(t, func() error {
		if err := get(); !apierrors.IsNotFound(err) {
			return fmt.Errorf("not gone: %w", err)
		}
		return nil
	})
}
