// Package revision keeps a workload's templates as ControllerRevisions. A
// template is matched to its revision by meaning, never by bytes or hash, so no
// change of library or controller starts a rollout.
package revision

import (
	"encoding/json"
	"fmt"
	"hash/fnv"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/util/rand"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/internal/podtemplate"
)

// HashLabel holds a revision's hash.
const HashLabel = "controller.kubernetes.io/hash"

// maxNamePrefix leaves room for the hash in a name of 253 characters.
const maxNamePrefix = 223

// Revision is one template of a workload.
type Revision struct {
	*appsv1.ControllerRevision
	// Template is nil if the stored data cannot be read.
	Template *podtemplate.Template
}

// Hash is what ties pods to the revision. It comes from the name, because
// HashLabel can be stale after a name collision. A DaemonSet's revisions have
// the pods' own label instead, and that is followed.
func (r *Revision) Hash() string {
	if _, usual := r.Labels[HashLabel]; !usual && r.Labels[appsv1.ControllerRevisionHashLabelKey] != "" {
		return HashOf(r.Labels[appsv1.ControllerRevisionHashLabelKey])
	}
	return HashOf(r.Name)
}

// LabelValue is the revision's name, or its hash if the name is too long for a label.
func (r *Revision) LabelValue() string {
	if len(r.Name) > content.LabelValueMaxLength {
		return r.Hash()
	}
	return r.Name
}

// HashOf takes the hash from a revision's name, or from a pod's revision label
// in its long or short form.
func HashOf(name string) string { return name[strings.LastIndexByte(name, '-')+1:] }

// History is a workload's revisions.
type History struct {
	// Update has the present template; Current the one that is being left.
	Update, Current *Revision
	// All are ordered from oldest to newest.
	All            []*Revision
	CollisionCount int32
	// Inherited is true if Update is trusted though its template differs.
	Inherited bool
}

// Twins lists the other revisions that have the update revision's template.
func (h *History) Twins() []*Revision {
	var twins []*Revision
	for _, r := range h.All {
		if r != h.Update && r.Template != nil && r.Template.Digest() == h.Update.Template.Digest() {
			twins = append(twins, r)
		}
	}
	return twins
}

// Find returns the readable revision with that hash, or nil.
func (h *History) Find(hash string) *Revision {
	for _, r := range h.All {
		if r.Hash() == hash && r.Template != nil {
			return r
		}
	}
	return nil
}

// encode writes the patch that rolls a workload back to the template, in the
// bytes that OpenKruise writes, so that going back to it restarts nothing.
func encode(template *podtemplate.Template) ([]byte, error) {
	tree := template.Document().Tree()
	tree["$patch"] = "replace"
	AddNullTimestamps(tree)
	return json.Marshal(podtemplate.Tree{"spec": podtemplate.Tree{"template": tree}})
}

// AddNullTimestamps spells a template and its ephemeral claims as OpenKruise's revisions do.
func AddNullTimestamps(tree podtemplate.Tree) {
	addNullTimestamp(tree)
	spec, _ := tree["spec"].(podtemplate.Tree)
	volumes, _ := spec["volumes"].([]any)
	for _, item := range volumes {
		volume, _ := item.(podtemplate.Tree)
		ephemeral, _ := volume["ephemeral"].(podtemplate.Tree)
		if claim, ok := ephemeral["volumeClaimTemplate"].(podtemplate.Tree); ok {
			addNullTimestamp(claim)
		}
	}
}

// addNullTimestamp restores what Kubernetes libraries before 1.34 wrote.
func addNullTimestamp(object podtemplate.Tree) {
	metadata, ok := object["metadata"].(podtemplate.Tree)
	if !ok {
		metadata = podtemplate.Tree{}
		object["metadata"] = metadata
	}
	if _, set := metadata["creationTimestamp"]; !set {
		metadata["creationTimestamp"] = nil
	}
}

func decode(data []byte) (*podtemplate.Template, error) {
	var patch struct {
		Spec struct {
			Template map[string]json.RawMessage `json:"template"`
		} `json:"spec"`
	}
	if err := json.Unmarshal(data, &patch); err != nil {
		return nil, err
	}
	if patch.Spec.Template == nil {
		return nil, fmt.Errorf("no spec.template in %d bytes of data", len(data))
	}
	delete(patch.Spec.Template, "$patch")
	template, err := json.Marshal(patch.Spec.Template)
	if err != nil {
		return nil, err
	}
	return podtemplate.Parse(pub.PodTemplate{JSON: template})
}

// NameFor names the revision of some data.
func NameFor(workload string, data []byte, collisions int32) string {
	sum := fnv.New32()
	sum.Write(data)
	sum.Write(strconv.AppendInt(nil, int64(collisions), 10))
	return workload[:min(len(workload), maxNamePrefix)] + "-" + rand.SafeEncodeString(strconv.FormatUint(uint64(sum.Sum32()), 10))
}
