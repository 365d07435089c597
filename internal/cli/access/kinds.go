package access

import (
	"context"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Kind is one that the commands know, in the version that they read.
type Kind struct {
	schema.GroupVersionKind
	Plural     string
	ShortNames []string
	Namespaced bool
}

// Kinds lists Refit's kinds, and pods. It is no look into the cluster, so that a
// kind that does not exist can be told from a Refit that is not installed.
func Kinds() []Kind {
	const namespaced, global = true, false
	const alpha, beta, refit, eraser = "apps.kruise.io/v1alpha1", "apps.kruise.io/v1beta1", "refit.dev/v1alpha1", "eraser.sh/v1"
	kind := func(version, name, plural string, inNamespace bool, short ...string) Kind {
		return Kind{schema.FromAPIVersionAndKind(version, name), plural, short, inNamespace}
	}
	return []Kind{
		kind("v1", "Pod", "pods", namespaced, "po"),
		kind(beta, "AdvancedCronJob", "advancedcronjobs", namespaced, "acj"),
		kind(beta, "BroadcastJob", "broadcastjobs", namespaced, "bcj"),
		kind(beta, "CloneSet", "clonesets", namespaced, "clone"),
		kind(beta, "ContainerRecreateRequest", "containerrecreaterequests", namespaced, "crr"),
		kind(beta, "DaemonSet", "daemonsets", namespaced, "daemon", "ads"),
		kind(alpha, "EphemeralJob", "ephemeraljobs", namespaced, "ejob"),
		kind(beta, "ImageListPullJob", "imagelistpulljobs", namespaced),
		kind(beta, "ImagePullJob", "imagepulljobs", namespaced),
		kind(beta, "NodeImage", "nodeimages", global),
		kind(alpha, "NodePodProbe", "nodepodprobes", global),
		kind(beta, "PersistentPodState", "persistentpodstates", namespaced),
		kind(alpha, "PodProbeMarker", "podprobemarkers", namespaced),
		kind(beta, "ResourceDistribution", "resourcedistributions", global, "distributor"),
		kind(beta, "SidecarSet", "sidecarsets", global),
		kind(beta, "StatefulSet", "statefulsets", namespaced, "sts", "asts"),
		kind(beta, "UnitedDeployment", "uniteddeployments", namespaced, "ud"),
		kind(beta, "WorkloadSpread", "workloadspreads", namespaced, "ws"),
		kind("policy.kruise.io/v1beta1", "PodUnavailableBudget", "podunavailablebudgets", namespaced, "pub"),
		kind(eraser, "ImageJob", "imagejobs", global),
		kind(eraser, "ImageList", "imagelists", global),
		kind(refit, "AffinityPolicy", "affinitypolicies", global),
		kind(refit, "ImagePolicy", "imagepolicies", global),
		kind(refit, "NodeCleanup", "nodecleanups", global),
		kind(refit, "NodeImagePolicy", "nodeimagepolicies", global),
		kind(refit, "NodeTopology", "nodetopologies", global),
	}
}

// Word is the kind as one types it.
func (k Kind) Word() string { return strings.ToLower(k.Kind) }

// Words names each kind, with its group if an earlier one has the same name.
func Words(kinds []Kind) (words []string) {
	for _, kind := range kinds {
		word := kind.Word()
		if slices.Contains(words, word) {
			word += "." + kind.Group
		}
		words = append(words, word)
	}
	return words
}

// FindKind takes a singular, plural or short name, with or without the group.
func FindKind(among []Kind, word string) (Kind, error) {
	name, group, qualified := strings.Cut(strings.ToLower(word), ".")
	for _, kind := range among {
		named := name == kind.Word() || name == kind.Plural || slices.Contains(kind.ShortNames, name)
		if named && (!qualified || group == kind.Group || group == kind.Version+"."+kind.Group) {
			return kind, nil
		}
	}
	return Kind{}, fmt.Errorf("%q is no kind that this command takes: give one of %s", word, strings.Join(Words(among), ", "))
}

// Target is an object named on the command line.
type Target struct {
	Kind Kind
	Name string
}

// ParseTarget takes KIND/NAME or KIND NAME.
func ParseTarget(among []Kind, args []string) (Target, error) {
	word, name, _ := strings.Cut(strings.Join(args, "/"), "/")
	if name == "" || strings.Contains(name, "/") {
		return Target{}, fmt.Errorf("give one object as KIND/NAME, such as cloneset/web, in place of %q", strings.Join(args, " "))
	}
	kind, err := FindKind(among, word)
	return Target{kind, name}, err
}

// Fetch reads the target into its Go type.
func (c *Cluster) Fetch(ctx context.Context, target Target) (client.Object, error) {
	blank, err := c.Scheme().New(target.Kind.GroupVersionKind)
	if err != nil {
		return nil, err
	}
	object, _ := blank.(client.Object)
	key, place := client.ObjectKey{Name: target.Name}, ""
	if target.Kind.Namespaced {
		key.Namespace, place = c.Namespace, " in namespace "+c.Namespace
	}
	if err = c.Get(ctx, key, object); apierrors.IsNotFound(err) {
		return nil, fmt.Errorf("there is no %s %q%s", target.Kind.GroupKind(), target.Name, place)
	}
	return object, err
}

// Names lists the objects of a kind, for completion.
func (c *Cluster) Names(ctx context.Context, kind Kind) ([]string, error) {
	var list metav1.PartialObjectMetadataList
	list.SetGroupVersionKind(kind.GroupVersionKind)
	err := c.List(ctx, &list, client.InNamespace(c.Namespace))
	names := make([]string, len(list.Items))
	for i := range list.Items {
		names[i] = list.Items[i].Name
	}
	return names, err
}
