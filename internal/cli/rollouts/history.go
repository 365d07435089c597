package rollouts

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/duration"
	"k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1alpha1"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/cli/access"
	"refit.dev/refit/internal/cli/terminal"
)

// Revision is a row of `refit rollout history -o json`.
type Revision struct {
	Number      int64       `json:"revision"`
	Name        string      `json:"name"`
	Created     metav1.Time `json:"created"`
	Images      []string    `json:"images"`
	ChangeCause string      `json:"changeCause,omitempty"`
	// Spec has the fields that going back would set.
	Spec tree `json:"spec"`
}

// History lists an object's revisions, oldest first. Unreadable ones have no Spec.
func History(ctx context.Context, cluster *access.Cluster, object client.Object) ([]Revision, error) {
	where := []client.ListOption{client.InNamespace(object.GetNamespace())}
	if _, isSidecar := object.(*v1beta1.SidecarSet); isSidecar {
		settings, _ := cluster.Settings(ctx)
		where = []client.ListOption{client.InNamespace(settings.Namespace), client.MatchingLabels{pub.SidecarSetNameLabel: object.GetName()}}
	}
	var list appsv1.ControllerRevisionList
	if err := cluster.List(ctx, &list, where...); err != nil {
		return nil, fmt.Errorf("listing revisions: %w", err)
	}
	history := []Revision{}
	for i := range list.Items {
		stored := &list.Items[i]
		if !metav1.IsControlledBy(stored, object) {
			continue
		}
		var data struct {
			Spec tree `json:"spec"`
		}
		if json.Unmarshal(stored.Data.Raw, &data) == nil {
			delete(data.Spec, "$patch")
			unstructured.RemoveNestedField(data.Spec, "template", "$patch")
		}
		history = append(history, Revision{
			stored.Revision, stored.Name, stored.CreationTimestamp, imagesIn(data.Spec), stored.Annotations["kubernetes.io/change-cause"], data.Spec,
		})
	}
	slices.SortFunc(history, func(a, b Revision) int { return cmp.Compare(a.Number, b.Number) })
	return history, nil
}

// imagesIn finds the containers' images, however deep a kind has them.
func imagesIn(node tree) []string {
	images := []string{}
	containers, _ := node["containers"].([]any)
	for _, item := range containers {
		container, _ := item.(tree)
		image, _ := container["image"].(string)
		images = append(images, image)
	}
	for _, key := range slices.Sorted(maps.Keys(node)) {
		if child, ok := node[key].(tree); ok {
			images = append(images, imagesIn(child)...)
		}
	}
	return images
}

// Pick finds a revision by its number. 0 is the one before the newest.
func Pick(history []Revision, number int64) (Revision, error) {
	if number == 0 && len(history) < 2 {
		return Revision{}, fmt.Errorf("there is no earlier revision among the %d kept", len(history))
	} else if number == 0 {
		return history[len(history)-2], nil
	}
	var kept []string
	for _, revision := range history {
		if revision.Number == number {
			return revision, nil
		}
		kept = append(kept, strconv.FormatInt(revision.Number, 10))
	}
	return Revision{}, fmt.Errorf("there is no revision %d: the ones kept are %s", number, strings.Join(kept, ", "))
}

// Undo gives an object the template of a revision, and reports whether it had another.
func Undo(ctx context.Context, cluster *access.Cluster, object client.Object, to Revision) (bool, error) {
	if len(to.Spec) == 0 {
		return false, fmt.Errorf("revision %d cannot be read: choose another with --to-revision", to.Number)
	}
	fields := []string{"template"}
	if _, isSidecar := object.(*v1beta1.SidecarSet); isSidecar {
		fields = []string{"containers", "initContainers", "volumes", "imagePullSecrets", "patchPodMetadata"}
	}
	// One write replaces whole fields. The test of the generation lets the status change meanwhile, and not the spec.
	operations := []tree{{"op": "test", "path": "/metadata/generation", "value": object.GetGeneration()}}
	for _, field := range fields {
		operations = append(operations, tree{"op": "add", "path": "/spec/" + field, "value": to.Spec[field]})
	}
	patch, err := json.Marshal(operations)
	if err != nil {
		return false, err
	}
	before := object.GetGeneration()
	send := func() error {
		return cluster.Patch(ctx, object, client.RawPatch(types.JSONPatchType, patch), client.FieldValidation(metav1.FieldValidationStrict))
	}
	err = send()
	// A revision that OpenKruise stored has the template in the older version's form.
	if united, ok := object.(*v1beta1.UnitedDeployment); ok && (apierrors.IsInvalid(err) || apierrors.IsBadRequest(err)) {
		object = &v1alpha1.UnitedDeployment{ObjectMeta: united.ObjectMeta}
		if send() == nil {
			err = nil
		}
	}
	return object.GetGeneration() != before, err
}

// DrawHistory prints a table.
func DrawHistory(screen *terminal.Screen, history []Revision) {
	row := func(tone terminal.Tone, cells ...string) (line terminal.Line) {
		for _, cell := range cells {
			line = append(line, tone.Text(cell))
		}
		return line
	}
	rows := []terminal.Line{row(terminal.Faint, "REVISION", "NAME", "AGE", "IMAGES", "CHANGE-CAUSE")}
	for _, r := range history {
		rows = append(rows, row(terminal.Plain, strconv.FormatInt(r.Number, 10), r.Name, duration.HumanDuration(time.Since(r.Created.Time)),
			strings.Join(r.Images, ","), cmp.Or(r.ChangeCause, "<none>")))
	}
	screen.Print(terminal.Table(rows)...)
}
