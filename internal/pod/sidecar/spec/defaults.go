package spec

import (
	"k8s.io/apimachinery/pkg/util/validation/field"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/internal/podtemplate"
	"refit.dev/refit/internal/workload/review"
)

// DefaultHistoryLimit is the number of revisions kept unless the set says otherwise.
const DefaultHistoryLimit = 10

// Path is that of a field under spec, or of spec itself.
func Path(names ...string) *field.Path { return field.NewPath("spec", names...) }

// Default fills in a spec of either version. It passes over any part that has the wrong shape.
func Default(spec podtemplate.Tree) {
	DefaultContent(spec)
	strategy := review.Section(spec, "updateStrategy")
	review.FillName(strategy, "type", pub.SidecarRollingUpdate)
	review.Fill(strategy, "maxUnavailable", int64(1))
	review.Fill(strategy, "partition", int64(0))
	review.Fill(spec, "revisionHistoryLimit", int64(DefaultHistoryLimit))
	review.FillName(object(object(spec, "injectionStrategy"), "revision"), "policy", pub.PinAlways)
}

// DefaultContent fills in the lists that a revision records. These defaults are
// frozen: with one more or one fewer, running pods would no longer be upgradable.
func DefaultContent(spec podtemplate.Tree) {
	podtemplate.DefaultSidecars(spec)
	for list, place := range map[string]string{"containers": pub.BeforeAppContainer, "initContainers": pub.AfterAppContainer} {
		for _, container := range objects(spec, list) {
			review.FillName(container, "podInjectPolicy", place)
			review.FillName(review.Section(container, "upgradeStrategy"), "upgradeType", pub.ColdUpgrade)
			review.FillName(review.Section(container, "shareVolumePolicy"), "type", pub.SharingDisabled)
			review.FillName(object(container, "resourcesPolicy"), "targetContainersNameRegex", ".*")
			for _, transfer := range objects(container, "transferEnv") {
				review.FillName(object(object(transfer, "sourceContainerNameFrom"), "fieldRef"), "apiVersion", "v1")
			}
		}
	}
	for _, patch := range objects(spec, "patchPodMetadata") {
		review.FillName(patch, "patchPolicy", pub.PatchRetain)
	}
}

func object(parent podtemplate.Tree, key string) podtemplate.Tree {
	child, _ := parent[key].(podtemplate.Tree)
	return child
}

func objects(parent podtemplate.Tree, key string) []podtemplate.Tree {
	items, _ := parent[key].([]any)
	var trees []podtemplate.Tree
	for _, item := range items {
		if tree, ok := item.(podtemplate.Tree); ok {
			trees = append(trees, tree)
		}
	}
	return trees
}
