// Package volumes simulates a volume provisioner, so that pods with claims can
// be scheduled. Its volumes are API objects only.
package volumes

import (
	"context"
	"fmt"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coreinformers "k8s.io/client-go/informers/core/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	storagehelpers "k8s.io/component-helpers/storage/volume"
	"k8s.io/klog/v2"
)

const (
	// ProvisionerName is what a StorageClass names to get simulated volumes.
	ProvisionerName = "refit.dev/simulated"
	// DefaultClass is the name of the default StorageClass.
	DefaultClass = "simulated"

	// retryPeriod is how often every object is looked at again, which is how
	// a failed write is repeated.
	retryPeriod = 10 * time.Second
)

// Provisioner makes a volume for each claim and deletes released ones.
type Provisioner struct {
	client kubernetes.Interface
	cancel context.CancelFunc
	wg     sync.WaitGroup
}

// Start creates the default StorageClass and provisions until Stop.
func Start(ctx context.Context, client kubernetes.Interface) (*Provisioner, error) {
	if _, err := client.StorageV1().StorageClasses().Create(ctx, &storagev1.StorageClass{
		ObjectMeta: metav1.ObjectMeta{
			Name:        DefaultClass,
			Annotations: map[string]string{"storageclass.kubernetes.io/is-default-class": "true"},
		},
		Provisioner: ProvisionerName,
	}, metav1.CreateOptions{}); err != nil {
		return nil, fmt.Errorf("creating the default storage class: %w", err)
	}
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	p := &Provisioner{client: client, cancel: cancel}
	claims := coreinformers.NewPersistentVolumeClaimInformer(client, metav1.NamespaceAll, retryPeriod, nil)
	volumes := coreinformers.NewPersistentVolumeInformer(client, retryPeriod, nil)
	for informer, handler := range map[cache.SharedIndexInformer]cache.ResourceEventHandler{
		claims:  onChange(ctx, p.provision),
		volumes: onChange(ctx, p.reclaim),
	} {
		if _, err := informer.AddEventHandler(handler); err != nil {
			p.Stop()
			return nil, err
		}
		p.wg.Go(func() { informer.RunWithContext(ctx) })
	}
	return p, nil
}

// Stop returns when the provisioner is idle for good.
func (p *Provisioner) Stop() {
	p.cancel()
	p.wg.Wait()
}

func onChange[T metav1.Object](ctx context.Context, act func(context.Context, T) error) cache.ResourceEventHandler {
	handle := func(object any) {
		err := act(ctx, object.(T))
		if err != nil && ctx.Err() == nil && !apierrors.IsAlreadyExists(err) && !apierrors.IsNotFound(err) {
			klog.FromContext(ctx).Error(err, "Simulated provisioner failed", "object", klog.KObj(object.(T)))
		}
	}
	return cache.ResourceEventHandlerFuncs{AddFunc: handle, UpdateFunc: func(_, object any) { handle(object) }}
}

// provision answers the volume binder, which annotates a claim once it wants a
// volume for it and binds the two afterwards.
func (p *Provisioner) provision(ctx context.Context, claim *corev1.PersistentVolumeClaim) error {
	if claim.Annotations[storagehelpers.AnnStorageProvisioner] != ProvisionerName || claim.Spec.VolumeName != "" || claim.DeletionTimestamp != nil {
		return nil
	}
	name := "pvc-" + string(claim.UID)
	_, err := p.client.CoreV1().PersistentVolumes().Create(ctx, &corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{Name: name, Annotations: map[string]string{storagehelpers.AnnDynamicallyProvisioned: ProvisionerName}},
		Spec: corev1.PersistentVolumeSpec{
			Capacity:                      corev1.ResourceList{corev1.ResourceStorage: *claim.Spec.Resources.Requests.Storage()},
			AccessModes:                   claim.Spec.AccessModes,
			VolumeMode:                    claim.Spec.VolumeMode,
			StorageClassName:              storagehelpers.GetPersistentVolumeClaimClass(claim),
			PersistentVolumeReclaimPolicy: corev1.PersistentVolumeReclaimDelete,
			PersistentVolumeSource:        corev1.PersistentVolumeSource{CSI: &corev1.CSIPersistentVolumeSource{Driver: "simulated.refit.dev", VolumeHandle: name}},
			ClaimRef:                      &corev1.ObjectReference{APIVersion: "v1", Kind: "PersistentVolumeClaim", Namespace: claim.Namespace, Name: claim.Name, UID: claim.UID},
		},
	}, metav1.CreateOptions{})
	return err
}

func (p *Provisioner) reclaim(ctx context.Context, volume *corev1.PersistentVolume) error {
	if volume.Annotations[storagehelpers.AnnDynamicallyProvisioned] != ProvisionerName || volume.DeletionTimestamp != nil ||
		volume.Status.Phase != corev1.VolumeReleased || volume.Spec.PersistentVolumeReclaimPolicy != corev1.PersistentVolumeReclaimDelete {
		return nil
	}
	return p.client.CoreV1().PersistentVolumes().Delete(ctx, volume.Name, *metav1.NewRVDeletionPrecondition(volume.ResourceVersion))
}
