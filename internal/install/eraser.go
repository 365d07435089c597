package install

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	eraserv1 "refit.dev/refit/api/eraser/v1"
	"refit.dev/refit/internal/image/eraserconfig"
)

const (
	eraserNamespace = "eraser-system"
	eraserConfig    = "eraser-manager-config"
)

// runsEraser also knows a Deployment of another name, by the configuration that it mounts.
func runsEraser(deployment *appsv1.Deployment) bool {
	config := cmp.Or(variable(deployment, "ERASER_CONFIGMAP_NAME"), eraserConfig)
	mounts := slices.ContainsFunc(deployment.Spec.Template.Spec.Volumes, func(v corev1.Volume) bool { return v.ConfigMap != nil && v.ConfigMap.Name == config })
	return deployment.Name == "eraser-controller-manager" || mounts && strings.HasSuffix(deployment.Name, "controller-manager")
}

func variable(deployment *appsv1.Deployment, name string) string {
	for _, container := range deployment.Spec.Template.Spec.Containers {
		for _, env := range container.Env {
			if env.Name == name {
				return env.Value
			}
		}
	}
	return ""
}

func (t *takeOver) planEraser(ctx context.Context) error {
	if !t.eraser.found() {
		return nil
	}
	home := eraserNamespace
	if t.eraser.manager != nil {
		home = t.eraser.manager.Namespace
	}
	copies, err := t.eraserSettings(ctx, home)
	if err != nil {
		return err
	}
	if len(copies) > 0 {
		t.step("Copy Eraser's exclusion lists and settings to namespace "+t.target.namespace, func(ctx context.Context) error {
			err := t.ensureNamespace(ctx, t.target)
			for i := 0; err == nil && i < len(copies); i++ {
				err = client.IgnoreAlreadyExists(t.api.Create(ctx, copies[i]))
			}
			return err
		})
	}
	t.step("Stop Eraser, drop its unfinished jobs and replace its CRDs", func(ctx context.Context) error { return t.stopEraser(ctx, home) })
	return nil
}

func (t *takeOver) stopEraser(ctx context.Context, home string) error {
	if t.eraser.manager != nil {
		if err := t.stop(ctx, t.eraser, t.timeout); err != nil {
			return err
		}
	}
	if len(t.eraser.parts) == 0 {
		return nil
	}
	// Refit would resume them on every node.
	err := each(ctx, t.api, &eraserv1.ImageJobList{}, func(job *eraserv1.ImageJob) error {
		if job.Status.Phase == eraserv1.JobCompleted || job.Status.Phase == eraserv1.JobFailed {
			return nil
		}
		return t.remove(ctx, job)
	})
	if err != nil && !meta.IsNoMatchError(err) {
		return err
	}
	if err := t.api.DeleteAllOf(ctx, &corev1.Pod{}, client.InNamespace(home), client.HasLabels{eraserv1.WorkerLabel}); err != nil {
		return err
	}
	err = t.awaitEnd(ctx, t.timeout, home, func(pod *corev1.Pod) bool { return pod.Labels[eraserv1.WorkerLabel] != "" && !isOverdue(pod) })
	if err != nil {
		return err
	}
	return t.replaceCRDs(ctx, t.eraser)
}

// eraserSettings returns the copies to make. The exclusion lists come first, and the configuration, which can start a run, last.
func (t *takeOver) eraserSettings(ctx context.Context, home string) (copies []client.Object, err error) {
	var originals []client.Object
	err = each(ctx, t.api, &corev1.ConfigMapList{}, func(list *corev1.ConfigMap) error {
		originals = append(originals, list)
		return nil
	}, client.InNamespace(home), client.MatchingLabels{eraserv1.ExclusionLabel: "true"})
	if err != nil {
		return nil, err
	}
	configName := ""
	if manager := t.eraser.manager; manager != nil {
		configName = cmp.Or(variable(manager, "ERASER_CONFIGMAP_NAME"), eraserConfig)
		more, err := t.eraserConfig(ctx, client.ObjectKey{Namespace: home, Name: configName})
		if err != nil {
			return nil, err
		}
		originals = append(originals, more...)
	}
	for _, original := range originals {
		name, kind := original.GetName(), "ConfigMap"
		if _, isSecret := original.(*corev1.Secret); isSecret {
			kind = "Secret"
		} else if name == configName {
			name = eraserConfig
		}
		wanted, present := copyOf(original, t.target.namespace, name), copyOf(original, "", "")
		t.tell(titleCarried, fmt.Sprintf("Eraser's %s %s", kind, original.GetName()))
		switch err := t.api.Get(ctx, client.ObjectKeyFromObject(wanted), present); {
		case apierrors.IsNotFound(err):
			copies = append(copies, wanted)
		case err != nil:
			return nil, err
		case !equality.Semantic.DeepEqual(wanted, copyOf(present, t.target.namespace, name)):
			return nil, fmt.Errorf("%s %s differs from Eraser's %s: make them alike, or delete the first", kind, client.ObjectKeyFromObject(wanted), client.ObjectKeyFromObject(original))
		}
	}
	return copies, nil
}

// eraserConfig returns what the configuration names, and then its own ConfigMap.
func (t *takeOver) eraserConfig(ctx context.Context, key client.ObjectKey) (found []client.Object, err error) {
	source := &corev1.ConfigMap{}
	if err := t.api.Get(ctx, key, source); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	config, err := eraserconfig.Parse([]byte(source.Data[eraserconfig.Key]))
	if err != nil {
		return nil, fmt.Errorf("mend Eraser's ConfigMap %s, then take over: %w", key, err)
	}
	if config.Scheduled && config.BeginImmediately {
		t.tell(titleMind, "Eraser's schedule has beginImmediately, so a cleanup starts as soon as Refit does")
	}
	if names := variable(t.eraser.manager, "ERASER_PULL_SECRET_NAMES"); names != "" {
		t.tell(titleDropped, "Eraser's ERASER_PULL_SECRET_NAMES. If the scanner needs them, list these under manager.pullSecrets first: "+names)
	}
	var needed []client.Object
	for _, name := range config.Scanner.PullSecrets {
		needed = append(needed, &corev1.Secret{ObjectMeta: named(key.Namespace, name)})
	}
	for _, volume := range config.Scanner.Volumes {
		if volume.Secret != nil {
			needed = append(needed, &corev1.Secret{ObjectMeta: named(key.Namespace, volume.Secret.SecretName)})
		} else if volume.ConfigMap != nil {
			needed = append(needed, &corev1.ConfigMap{ObjectMeta: named(key.Namespace, volume.ConfigMap.Name)})
		}
	}
	for _, object := range needed {
		if err := t.api.Get(ctx, client.ObjectKeyFromObject(object), object); err == nil {
			found = append(found, object)
		} else if !apierrors.IsNotFound(err) {
			return nil, err
		}
	}
	return append(found, source), nil
}

// copyOf keeps a ConfigMap's or a Secret's content, and none of the marks by which another tool would take it for its own.
func copyOf(original client.Object, namespace, name string) client.Object {
	header := named(namespace, name)
	if value, isList := original.GetLabels()[eraserv1.ExclusionLabel]; isList {
		header.Labels = map[string]string{eraserv1.ExclusionLabel: value}
	}
	if secret, ok := original.(*corev1.Secret); ok {
		return &corev1.Secret{ObjectMeta: header, Type: secret.Type, Data: maps.Clone(secret.Data)}
	}
	source := original.(*corev1.ConfigMap)
	return &corev1.ConfigMap{ObjectMeta: header, Data: maps.Clone(source.Data), BinaryData: maps.Clone(source.BinaryData)}
}
