package holds

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	eraserv1 "refit.dev/refit/api/eraser/v1"
	"refit.dev/refit/internal/image/eraserconfig"
)

// LastGoodName is the ConfigMap that keeps the last valid configuration, so that
// it stays in force across restarts. Its content is the original's.
const LastGoodName = "refit-cleanup-last-good-config"

// ErrUnusable marks a fault that only a user's edit mends.
var ErrUnusable = errors.New("nothing is removed")

// Settings is the configuration in force.
type Settings struct {
	*eraserconfig.Config
	// ConfigMap holds its file. It is empty for the defaults.
	ConfigMap string
	// Fault is why the user's file is not in force, if it is not.
	Fault error
	// Unusable is set if no earlier file stands in either. Config then has the defaults.
	Unusable error

	version string
}

// Settings returns the configuration as it was at some time after the moment.
func (s *Source) Settings(ctx context.Context, moment time.Time) (*Settings, error) {
	return s.settings.since(moment, func() (*Settings, error) {
		given, err := s.configMap(ctx, s.ConfigName)
		if err != nil {
			return nil, err
		}
		version := ""
		if given != nil {
			version = given.ResourceVersion
		}
		if last := s.settings.value; last != nil && last.version == version {
			return last, nil
		}
		settings, err := s.adopt(ctx, given)
		if err == nil {
			settings.version = version
		}
		return settings, err
	})
}

// configMap returns nil for one that does not exist.
func (s *Source) configMap(ctx context.Context, name string) (*corev1.ConfigMap, error) {
	found := &corev1.ConfigMap{}
	switch err := s.Live.Get(ctx, client.ObjectKey{Namespace: s.Namespace, Name: name}, found); {
	case apierrors.IsNotFound(err):
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("reading ConfigMap %s: %w", name, err)
	}
	return found, nil
}

func (s *Source) adopt(ctx context.Context, given *corev1.ConfigMap) (*Settings, error) {
	saved, err := s.configMap(ctx, LastGoodName)
	if err != nil {
		return nil, err
	}
	if given == nil {
		if saved != nil {
			err = client.IgnoreNotFound(s.Client.Delete(ctx, saved))
		}
		return &Settings{Config: eraserconfig.Default()}, err
	}
	config, fault := parse(given)
	if fault == nil {
		if err := s.save(ctx, given, saved); err != nil {
			return nil, fmt.Errorf("saving the configuration as ConfigMap %s: %w", LastGoodName, err)
		}
		s.Recorder.Event(given, corev1.EventTypeNormal, "ConfigLoaded", "this cleanup configuration is in force")
		for _, warning := range config.Warnings {
			s.warn(ctx, given, "ConfigWarning", warning)
		}
		return &Settings{Config: config, ConfigMap: given.Name}, nil
	}
	fault = fmt.Errorf("ConfigMap %s: %w", given.Name, fault)
	if saved != nil {
		if config, err := parse(saved); err == nil {
			s.warn(ctx, given, "ConfigInvalid", fmt.Sprint("the last good configuration stays in force: ", fault))
			return &Settings{Config: config, ConfigMap: saved.Name, Fault: fault}, nil
		}
	}
	unusable := fmt.Errorf("%w: %w", ErrUnusable, fault)
	s.warn(ctx, given, "ConfigInvalid", unusable.Error())
	return &Settings{Config: eraserconfig.Default(), Fault: fault, Unusable: unusable}, nil
}

func parse(source *corev1.ConfigMap) (*eraserconfig.Config, error) {
	text, present := eraserconfig.Files(source)[eraserconfig.Key]
	if !present {
		return nil, fmt.Errorf("the key %s is missing", eraserconfig.Key)
	}
	return eraserconfig.Parse(text)
}

func (s *Source) save(ctx context.Context, given, saved *corev1.ConfigMap) error {
	next := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: s.Namespace, Name: LastGoodName}, Data: given.Data, BinaryData: given.BinaryData}
	switch {
	case saved == nil:
		return s.Client.Create(ctx, next)
	case equality.Semantic.DeepEqual(eraserconfig.Files(given), eraserconfig.Files(saved)):
		return nil
	default:
		return s.Client.Update(ctx, next)
	}
}

func (s *Source) warn(ctx context.Context, about *corev1.ConfigMap, reason, message string) {
	log.FromContext(ctx).Info("Check the cleanup settings", "configMap", about.Name, "reason", reason, "message", message)
	s.Recorder.Event(about, corev1.EventTypeWarning, reason, message)
}

// IsExclusionList tells by a ConfigMap's label.
func IsExclusionList(object client.Object) bool {
	return object.GetLabels()[eraserv1.ExclusionLabel] == "true"
}

// CheckList reports a broken exclusion list at once, and not only when a run meets it.
func (s *Source) CheckList(ctx context.Context, list *corev1.ConfigMap) {
	if _, err := eraserconfig.Exclusions(list); err != nil {
		s.warn(ctx, list, "ExclusionsInvalid", fmt.Sprintf("%v: %v", ErrUnusable, err))
	}
}

// exclusions also returns the lists' names.
func (s *Source) exclusions(ctx context.Context) (patterns, names []string, _ error) {
	var lists corev1.ConfigMapList
	if err := s.Live.List(ctx, &lists, client.InNamespace(s.Namespace), client.MatchingLabels{eraserv1.ExclusionLabel: "true"}); err != nil {
		return nil, nil, fmt.Errorf("reading exclusion lists: %w", err)
	}
	for i := range lists.Items {
		more, err := eraserconfig.Exclusions(&lists.Items[i])
		if err != nil {
			return nil, nil, fmt.Errorf("%w: %w", ErrUnusable, err)
		}
		patterns, names = append(patterns, more...), append(names, lists.Items[i].Name)
	}
	slices.Sort(patterns)
	return slices.Compact(patterns), names, nil
}

// ExclusionLists returns the names of the lists.
func (s *Source) ExclusionLists(ctx context.Context) ([]string, error) {
	_, names, err := s.exclusions(ctx)
	return names, err
}
