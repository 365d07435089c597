package install

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/storage/driver"
	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const titleStops = "Stops working"

// lossOf says what users will miss of a kind.
func lossOf(kind string) string {
	switch kind {
	case "CloneSet", "StatefulSet", "DaemonSet", "UnitedDeployment":
		return "their pods keep running, but are no longer replaced, scaled or updated"
	case "SidecarSet":
		return "new pods get no sidecars"
	case "PodUnavailableBudget":
		return "pods can be deleted and evicted past them"
	case "WorkloadSpread", "PersistentPodState":
		return "new pods are placed without them"
	case "PodProbeMarker":
		return "no probe runs, and pods keep their last marks"
	case "AffinityPolicy":
		return "containers get all CPUs back"
	case "ImagePolicy":
		return "no image is pulled or removed, and nothing lifts a new node's startup taint"
	case "ResourceDistribution":
		return "the copies stay, and are no longer updated"
	}
	return "nothing new is started"
}

func (u *uninstall) describe(ctx context.Context) error {
	u.tell(titleFound, strings.Join(strings.Fields(fmt.Sprintf("Refit %s in namespace %s", u.version, u.namespace)), " "))
	counts, err := u.census(ctx)
	if err != nil && slices.ContainsFunc(u.crds, u.needsRewrite) {
		return fmt.Errorf("objects of an older version must be converted first, so mend Refit (see refit status): %w", err)
	} else if err != nil {
		return err
	}
	for _, crd := range u.crds {
		if counts[crd] > 0 {
			u.tell(titleStops, fmt.Sprintf("%s (%d): %s", crd.Name, counts[crd], lossOf(crd.Spec.Names.Kind)))
		}
	}
	u.tell(titleStops, "Admission, deletion protection, launch priorities and image cleanup", "A new pod that lists one of Refit's readiness gates never turns ready")
	err = each(ctx, u.api, &appsv1.DaemonSetList{}, func(set *appsv1.DaemonSet) error {
		if strings.Contains(set.Name, "kube-proxy") {
			u.tell(titleStops, fmt.Sprintf("Services on Windows nodes: DaemonSet %s goes too", client.ObjectKeyFromObject(set)))
		}
		return nil
	}, client.MatchingLabels{nameLabel: product})
	if err != nil {
		return err
	}
	if !u.CRDs {
		u.tell("Stays", "The CRDs, every object and every pod. A kind can be written only in its stored version")
	}
	u.tell("Stays", "The namespaces, the certificate, and the Secrets and ConfigMaps that are not the chart's")
	return u.describeSetup()
}

func (u *uninstall) describeSetup() error {
	if u.HandBack && !slices.ContainsFunc(u.crds, func(crd *definition) bool { return crd.Annotations[inheritedVersionKey] != "" }) {
		return errors.New("--hand-back needs a cluster that was taken over: no CRD has the annotation " + inheritedVersionKey)
	}
	if u.version != "" && u.isExternal() {
		u.tell(titleMind, "The manager is a process of yours. Stop it once the webhook configurations are deleted")
	}
	if u.installation.release.Name == "" {
		return nil
	}
	values, err := u.valuesOf(u.installation.release)
	if errors.Is(err, driver.ErrReleaseNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	u.tell(titleMind, fmt.Sprintf("The release's values go with it. To save them: helm get values %s -n %s", u.installation.release.Name, u.installation.release.Namespace))
	if gates, _ := values["featureGates"].(string); gates != "" {
		u.tell(titleMind, "When you install again, give --set featureGates="+gates)
	}
	return nil
}
