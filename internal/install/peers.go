package install

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	kruiseManager = "kruise-controller-manager"
	kruiseDaemon  = "kruise-daemon"
	// stoppedKey stops a DaemonSet as a node selector. On a Deployment it is an annotation, with the replicas that it had.
	stoppedKey = "refit.dev/taken-over"
)

// A peer is OpenKruise or Eraser, as the cluster has it.
type peer struct {
	name string
	// prefix begins the names of its accounts and roles.
	prefix string
	// manager is nil if only parts are left.
	manager *appsv1.Deployment
	daemons []appsv1.DaemonSet
	// parts are its CRDs and webhook configurations that are not Refit's yet.
	parts []caller
}

func (p *peer) found() bool { return p.manager != nil || len(p.parts) > 0 }

func (c *Cluster) findPeers(ctx context.Context) (kruise, eraser *peer, err error) {
	kruise, eraser = &peer{name: "OpenKruise", prefix: "kruise-"}, &peer{name: "Eraser", prefix: "eraser-"}
	err = each(ctx, c.api, &appsv1.DeploymentList{}, func(deployment *appsv1.Deployment) error {
		p := kruise
		if runsEraser(deployment) {
			p = eraser
		} else if deployment.Name != kruiseManager {
			return nil
		}
		if p.manager != nil {
			return fmt.Errorf("%s has two Deployments, %s and %s: delete the one that is not in use",
				p.name, client.ObjectKeyFromObject(p.manager), client.ObjectKeyFromObject(deployment))
		}
		p.manager = deployment.DeepCopy()
		return nil
	})
	if err == nil && kruise.manager != nil {
		err = each(ctx, c.api, &appsv1.DaemonSetList{}, func(set *appsv1.DaemonSet) error {
			if set.Name == kruiseDaemon || strings.HasPrefix(set.Name, kruiseDaemon+"-win") {
				kruise.daemons = append(kruise.daemons, *set)
			}
			return nil
		}, client.InNamespace(kruise.manager.Namespace))
	}
	if err != nil {
		return nil, nil, err
	}
	callers, err := c.callers(ctx)
	for _, part := range callers {
		if part.foreign() && part.ofEraser() {
			eraser.parts = append(eraser.parts, part)
		} else if part.foreign() {
			kruise.parts = append(kruise.parts, part)
		}
	}
	return kruise, eraser, err
}

// releases are the Helm releases that the peer's objects name.
func (p *peer) releases() (releases []client.ObjectKey) {
	add := func(object client.Object) {
		if release := releaseOf(object); release.Name != "" && !slices.Contains(releases, release) {
			releases = append(releases, release)
		}
	}
	if p.manager != nil {
		add(p.manager)
	}
	for _, part := range p.parts {
		add(part.object)
	}
	return releases
}

func (p *peer) String() string {
	text := p.name + ": only CRDs or webhook configurations"
	if p.manager != nil {
		text = fmt.Sprintf("%s in namespace %s, image %s", p.name, p.manager.Namespace, p.image())
	}
	for _, release := range p.releases() {
		text += ", Helm release " + release.String()
	}
	return text
}

func (p *peer) image() string {
	containers := p.manager.Spec.Template.Spec.Containers
	return containers[max(0, slices.IndexFunc(containers, func(c corev1.Container) bool { return c.Name == "manager" }))].Image
}

var releaseTag = regexp.MustCompile(`:v?(\d+)\.(\d+)\.\d+[^/]*$`)

// minor is that of a release 1.x by its image's tag: negative before 1.0, and past 100 from 2.0.
func (p *peer) minor() (minor int, known bool) {
	match := releaseTag.FindStringSubmatch(p.image())
	if match == nil {
		return 0, false
	}
	major, _ := strconv.Atoi(match[1])
	minor, _ = strconv.Atoi(match[2])
	return (major-1)*100 + minor, true
}

func (p *peer) replicas() int32 {
	if before, err := strconv.ParseInt(p.manager.Annotations[stoppedKey], 10, 32); err == nil {
		return int32(before)
	}
	return ptr.Deref(p.manager.Spec.Replicas, 1)
}

// stop returns once no pod of the peer runs. Its workloads stay, because a resumed take-over reads its settings from them.
func (c *Cluster) stop(ctx context.Context, p *peer, timeout time.Duration) error {
	if err := c.api.Patch(ctx, p.manager, mergePatch(`{"metadata": {"annotations": {%q: "%d"}}, "spec": {"replicas": 0}}`, stoppedKey, p.replicas())); err != nil {
		return err
	}
	for i := range p.daemons {
		if err := c.api.Patch(ctx, &p.daemons[i], mergePatch(`{"spec": {"template": {"spec": {"nodeSelector": {%q: "true"}}}}}`, stoppedKey)); err != nil {
			return err
		}
	}
	return c.awaitEnd(ctx, timeout, p.manager.Namespace, func(pod *corev1.Pod) bool {
		owner := ptr.Deref(metav1.GetControllerOf(pod), metav1.OwnerReference{})
		isDaemon := slices.ContainsFunc(p.daemons, func(set appsv1.DaemonSet) bool { return set.UID == owner.UID })
		// A node that is down starts no agent either, so it need not hold up the others.
		return isDaemon && !isOverdue(pod) || owner.Name == p.manager.Name+"-"+pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey]
	})
}

// retire deletes the Deployment last: while that exists, a take-over is unfinished.
func (c *Cluster) retire(ctx context.Context, p *peer, t *target) error {
	var accounts []rbacv1.Subject
	var doomed []client.Object
	own := func(workload client.Object, pod corev1.PodSpec) {
		if name := pod.ServiceAccountName; strings.HasPrefix(name, p.prefix) && t.find("ServiceAccount", workload.GetNamespace(), name) == nil {
			accounts = append(accounts, rbacv1.Subject{Kind: rbacv1.ServiceAccountKind, Namespace: workload.GetNamespace(), Name: name})
			doomed = append(doomed, &corev1.ServiceAccount{ObjectMeta: named(workload.GetNamespace(), name)})
		}
		doomed = append(doomed, workload)
	}
	for i := range p.daemons {
		own(&p.daemons[i], p.daemons[i].Spec.Template.Spec)
	}
	own(p.manager, p.manager.Spec.Template.Spec)
	rights, err := c.rightsOnlyOf(ctx, accounts, p.prefix)
	if err != nil {
		return err
	}
	return c.remove(ctx, append(rights, doomed...)...)
}

// rightsOnlyOf lists the roles with that prefix, and then the bindings, that serve nobody but the accounts.
func (c *Cluster) rightsOnlyOf(ctx context.Context, accounts []rbacv1.Subject, prefix string) ([]client.Object, error) {
	var roles, bindings []client.Object
	shared := map[client.ObjectKey]bool{}
	see := func(binding client.Object, ref rbacv1.RoleRef, subjects []rbacv1.Subject) error {
		var role client.Object = &rbacv1.ClusterRole{ObjectMeta: named("", ref.Name)}
		if ref.Kind == "Role" {
			role = &rbacv1.Role{ObjectMeta: named(binding.GetNamespace(), ref.Name)}
		}
		if len(subjects) == 0 || slices.ContainsFunc(subjects, func(s rbacv1.Subject) bool { return !slices.Contains(accounts, s) }) {
			shared[client.ObjectKeyFromObject(role)] = true
		} else {
			roles, bindings = append(roles, role), append(bindings, binding)
		}
		return nil
	}
	err := each(ctx, c.api, &rbacv1.ClusterRoleBindingList{}, func(b *rbacv1.ClusterRoleBinding) error { return see(b, b.RoleRef, b.Subjects) })
	if err == nil {
		err = each(ctx, c.api, &rbacv1.RoleBindingList{}, func(b *rbacv1.RoleBinding) error { return see(b, b.RoleRef, b.Subjects) })
	}
	roles = slices.DeleteFunc(roles, func(role client.Object) bool {
		return shared[client.ObjectKeyFromObject(role)] || !strings.HasPrefix(role.GetName(), prefix)
	})
	return append(roles, bindings...), err
}
