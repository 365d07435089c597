// Package inherit reads OpenKruise's settings from its pod templates, and gives them as values of Refit's chart.
package inherit

import (
	"encoding/json"
	"fmt"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"refit.dev/refit/internal/features"
)

// The chart's defaults. They are raised to OpenKruise's settings, and never lowered.
const (
	defaultReplicas      = 2
	defaultManagerMemory = "1Gi"
	defaultAgentMemory   = "128Mi"
)

// Source is an installation of OpenKruise.
type Source struct {
	Namespace string
	Replicas  int32
	Manager   corev1.PodSpec
	// Daemon is nil if there is none.
	Daemon *corev1.PodSpec
	// SelfIssued says that the certificate's Secret holds a CA of the manager's own.
	SelfIssued bool
	// WebhookAnnotations are those of the mutating configuration.
	WebhookAnnotations map[string]string
}

// Settings are what carries over.
type Settings struct {
	Values map[string]any
	Gates  features.Gates
	// Carried describes each value, and Dropped each setting that has none. Neither holds a variable's content.
	Carried, Dropped []string
}

// Read fails on a setting with which Refit could not serve beside OpenKruise.
func Read(source Source) (Settings, error) {
	s := Settings{Values: map[string]any{}}
	s.set("installation.namespace", source.Namespace)
	manager := mainContainer(&source.Manager, "manager")
	for _, env := range manager.Env {
		if usual, fixed := fixedEnv[env.Name]; fixed && (env.ValueFrom != nil || env.Value != "" && env.Value != usual) {
			return s, fmt.Errorf("OpenKruise's manager sets %s, for which Refit's chart has no value: run OpenKruise without it, then take over", env.Name)
		}
	}
	s.readGates(source, manager)
	s.readManager(source, manager)
	if source.Daemon != nil {
		s.readDaemon(source.Daemon)
	}
	return s, nil
}

// fixedEnv holds the variables that say where certificates are, with the only values that Refit's chart works with.
var fixedEnv = map[string]string{
	"SECRET_NAME": "kruise-webhook-certs", "SERVICE_NAME": "kruise-webhook-service", "WEBHOOK_HOST": "", "WEBHOOK_CERT_WRITER": "secret",
}

func (s *Settings) readGates(source Source, manager *corev1.Container) {
	for _, flag := range flagsOf(manager) {
		if flag.name != "feature-gates" {
			continue
		}
		for item := range strings.SplitSeq(flag.value, ",") {
			if s.Gates.Set(item) != nil {
				s.Dropped = append(s.Dropped, "gate "+item)
			}
		}
	}
	asked := s.Gates.String()
	// These three follow other rules in Refit, so they are spelt out.
	spell := func(gate features.Gate, on bool) { _ = s.Gates.Set(fmt.Sprintf("%s=%t", gate, on)) } // the gates are known
	if !s.Gates.Enabled(features.ImagePullJobGate) {
		spell(features.ImagePullJobGate, false)
	}
	if !s.Gates.WithCustomResources(envOf(manager, "CUSTOM_RESOURCE_ENABLE")).Enabled(features.PodWebhook) {
		spell(features.PodWebhook, false)
	}
	if strings.Contains(asked, "AllAlpha=true") && !strings.Contains(asked, string(features.EnableExternalCerts)) && !source.SelfIssued {
		spell(features.EnableExternalCerts, true)
	}
	s.set("featureGates", s.Gates.String())
	if s.Gates.Enabled(features.EnableExternalCerts) {
		injection := map[string]string{}
		for key, value := range source.WebhookAnnotations {
			if strings.Contains(key, "/inject-") {
				injection[key] = value
			}
		}
		s.set("externalCerts.annotations", injection)
	}
}

// readPod takes what the manager's and the daemon's values have in common.
func (s *Settings) readPod(part string, pod *corev1.PodSpec, container *corev1.Container, defaultMemory string) {
	s.set(part+".nodeSelector", pod.NodeSelector)
	s.set(part+".priorityClassName", pod.PriorityClassName)
	if limit := container.Resources.Limits.Memory(); limit.Cmp(resource.MustParse(defaultMemory)) > 0 {
		s.set(part+".resources.limits.memory", limit)
	}
	var kept []corev1.EnvVar
	var names []string
	for _, env := range container.Env {
		_, fixed := fixedEnv[env.Name]
		switch {
		case carriedEnv.MatchString(env.Name):
			kept, names = append(kept, env), append(names, env.Name)
		case !fixed && !slices.Contains([]string{"POD_NAMESPACE", "NODE_NAME", "WEBHOOK_PORT", "CUSTOM_RESOURCE_ENABLE"}, env.Name):
			s.Dropped = append(s.Dropped, part+"'s variable "+env.Name)
		}
	}
	if s.put(part+".extraEnvs", kept) != "" {
		s.Carried = append(s.Carried, part+".extraEnvs: "+strings.Join(names, ", "))
	}
}

var carriedEnv = regexp.MustCompile(`^(CERTS_RENEW_BEFORE|TZ|(?i:https?_proxy|no_proxy)|KUBERNETES_SERVICE_(HOST|PORT)|AWS_.*)$`)

func (s *Settings) setPort(path, address string) {
	_, text, _ := net.SplitHostPort(address)
	if port, err := strconv.Atoi(text); err == nil {
		s.set(path, port)
	}
}

// set stores a value of any of the chart's types, unless it is empty.
func (s *Settings) set(path string, value any) {
	if text := s.put(path, value); text != "" {
		s.Carried = append(s.Carried, path+": "+text)
	}
}

func (s *Settings) put(path string, value any) string {
	text, _ := json.Marshal(value) // parts of a pod always encode
	if slices.Contains([]string{"null", `""`, "[]", "{}", "false"}, string(text)) {
		return ""
	}
	var plain any
	_ = json.Unmarshal(text, &plain) // it was encoded just now
	table, keys := s.Values, strings.Split(path, ".")
	for _, key := range keys[:len(keys)-1] {
		inner, found := table[key].(map[string]any)
		if !found {
			inner = map[string]any{}
			table[key] = inner
		}
		table = inner
	}
	table[keys[len(keys)-1]] = plain
	return strings.Trim(string(text), `"`)
}
