package inplace

import (
	"encoding/json"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/internal/inplace/report"
)

// Early releases of OpenKruise wrote these keys. They are still read.
const (
	legacyStateAnnotation = "inplace-update-state"
	legacyGraceAnnotation = "inplace-update-grace"
)

// state is the value of pub.InPlaceStateAnnotation. Field order is part of the format.
type state struct {
	Revision              string                                 `json:"revision"`
	UpdateTimestamp       metav1.Time                            `json:"updateTimestamp"`
	LastContainerStatuses map[string]lastStatus                  `json:"lastContainerStatuses"`
	UpdateEnvFromMetadata bool                                   `json:"updateEnvFromMetadata,omitempty"`
	UpdateResources       bool                                   `json:"updateResources,omitempty"`
	UpdateImages          bool                                   `json:"updateImages,omitempty"`
	NextImages            map[string]string                      `json:"nextContainerImages,omitempty"`
	NextEnvKeys           map[string]envKeys                     `json:"nextContainerRefMetadata,omitempty"`
	NextResources         map[string]corev1.ResourceRequirements `json:"nextContainerResources,omitempty"`
	PreCheck              preCheck                               `json:"preCheckBeforeNext,omitzero"`
	Batches               []batch                                `json:"containerBatchesRecord,omitempty"`
}

type lastStatus struct {
	ImageID string `json:"imageID,omitempty"`
}

type preCheck struct {
	RequiredReady []string `json:"containersRequiredReady,omitempty"`
}

type batch struct {
	Timestamp  metav1.Time `json:"timestamp"`
	Containers []string    `json:"containers"`
}

// grace is the value of pub.InPlaceGraceAnnotation.
type grace struct {
	Revision              string                                 `json:"revision"`
	Images                map[string]string                      `json:"containerImages,omitempty"`
	EnvKeys               map[string]envKeys                     `json:"containerRefMetadata,omitempty"`
	Resources             map[string]corev1.ResourceRequirements `json:"containerResources,omitempty"`
	MetadataPatch         []byte                                 `json:"metaDataPatch,omitempty"`
	UpdateEnvFromMetadata bool                                   `json:"updateEnvFromMetadata,omitempty"`
	Seconds               int32                                  `json:"graceSeconds,omitempty"`
}

type replaced = report.Replaced

// record is all that a pod says about its latest update. A part that is absent
// or unreadable is nil.
type record struct {
	state    *state
	grace    *grace
	replaced map[string]replaced
}

func readRecord(pod *corev1.Pod) (record, error) {
	var r record
	var stateErr, graceErr, replacedErr error
	r.state, stateErr = readAnnotation[*state](pod, pub.InPlaceStateAnnotation, legacyStateAnnotation)
	r.grace, graceErr = readAnnotation[*grace](pod, pub.InPlaceGraceAnnotation, legacyGraceAnnotation)
	r.replaced, replacedErr = readAnnotation[map[string]replaced](pod, pub.ReplacedContainersAnnotation)
	if r.grace != nil {
		if _, err := decodeMetadata(r.grace.MetadataPatch, pod, nil); err != nil {
			r.grace, graceErr = nil, unreadable(pub.InPlaceGraceAnnotation, err)
		}
	}
	return r, errors.Join(stateErr, graceErr, replacedErr)
}

// readAnnotation decodes the first of the keys that the pod has.
func readAnnotation[T any](pod *corev1.Pod, keys ...string) (T, error) {
	var value, none T
	for _, key := range keys {
		text, ok := pod.Annotations[key]
		if !ok {
			continue
		}
		if err := json.Unmarshal([]byte(text), &value); err != nil {
			return none, unreadable(key, err)
		}
		break
	}
	return value, nil
}

func unreadable(key string, err error) error {
	return fmt.Errorf("annotation %s is unreadable (%.200s)", key, err.Error())
}

func (r *record) writeTo(pod *corev1.Pod) {
	for _, key := range []string{legacyStateAnnotation, legacyGraceAnnotation, pub.InPlaceGraceAnnotation, pub.ReplacedContainersAnnotation} {
		delete(pod.Annotations, key)
	}
	if r.state != nil {
		metav1.SetMetaDataAnnotation(&pod.ObjectMeta, pub.InPlaceStateAnnotation, encode(r.state))
	}
	if r.grace != nil {
		metav1.SetMetaDataAnnotation(&pod.ObjectMeta, pub.InPlaceGraceAnnotation, encode(r.grace))
	}
	if len(r.replaced) > 0 {
		metav1.SetMetaDataAnnotation(&pod.ObjectMeta, pub.ReplacedContainersAnnotation, encode(r.replaced))
	}
}

// encode is for this package's own formats, which always encode.
func encode[T any](value T) string {
	encoded, _ := json.Marshal(value)
	return string(encoded)
}

func (s *state) next() containerChanges {
	if s == nil {
		return containerChanges{}
	}
	return containerChanges{s.NextImages, s.NextEnvKeys, s.NextResources}
}

func (s *state) latestBatch() []string {
	if len(s.Batches) == 0 {
		return nil
	}
	return s.Batches[len(s.Batches)-1].Containers
}

func (g *grace) changes() containerChanges { return containerChanges{g.Images, g.EnvKeys, g.Resources} }
