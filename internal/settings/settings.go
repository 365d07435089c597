// Package settings reads the ConfigMap in which users configure the manager.
package settings

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Name is that of the ConfigMap.
const Name = "kruise-configuration"

// Source is where the settings are.
type Source struct {
	// Live must not be a cache, which would hold every ConfigMap of the cluster.
	Live client.Reader
	// Namespace is the manager's.
	Namespace string
}

// Read decodes the JSON under one key, whose field names match in any case. A
// missing map, a missing key and a blank value all give the zero value.
func Read[T any](ctx context.Context, source Source, key string) (T, error) {
	var value, nothing T
	var stored corev1.ConfigMap
	if err := source.Live.Get(ctx, client.ObjectKey{Namespace: source.Namespace, Name: Name}, &stored); client.IgnoreNotFound(err) != nil {
		return nothing, fmt.Errorf("reading ConfigMap %s/%s: %w", source.Namespace, Name, err)
	}
	// "kubectl create configmap --from-file" keeps a file's byte order mark.
	text := strings.TrimSpace(strings.TrimPrefix(stored.Data[key], "\ufeff"))
	if _, binary := stored.BinaryData[key]; binary {
		return nothing, fmt.Errorf("key %s of ConfigMap %s/%s is under binaryData; save it as UTF-8 and put it under data", key, source.Namespace, Name)
	}
	if text == "" {
		return nothing, nil
	}
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		return nothing, fmt.Errorf("key %s of ConfigMap %s/%s is not the JSON expected: %w", key, source.Namespace, Name, err)
	}
	return value, nil
}
