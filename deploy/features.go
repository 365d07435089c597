package deploy

import (
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Feature is one file of features/: the webhooks and rights of one part of
// Refit. The chart reads the same files.
type Feature struct {
	Mutating   []Webhook `json:"mutating"`
	Validating []Webhook `json:"validating"`
	Rights     []Rights  `json:"rights"`
}

// Webhook is what differs between entries.
type Webhook struct {
	// Name ends in .kb.io, or the manager would not give it a CA bundle.
	Name           string                           `json:"name"`
	Path           string                           `json:"path"`
	Rules          []admissionv1.RuleWithOperations `json:"rules"`
	ObjectSelector *metav1.LabelSelector            `json:"objectSelector"`
	// Reach is empty for all namespaces, "users" for all but kube-system, and
	// "pods" to leave out the manager's own too.
	Reach string `json:"reach"`
	// Optional entries are skipped after a second. The others fail closed.
	Optional bool `json:"optional"`
	// Writes says that the handler stores something, except in a dry run.
	Writes bool `json:"writes"`
}

// Rights are what one program may do.
type Rights struct {
	// For is "manager" or "agent".
	For string `json:"for"`
	// Gates, if any, must all be on.
	Gates []string `json:"gates"`
	// In is empty for the whole cluster, "system" for the manager's namespace and
	// "secrets" for that of the copied pull secrets.
	In    string              `json:"in"`
	Rules []rbacv1.PolicyRule `json:"rules"`
}

// Features returns all of them.
func Features() ([]*Feature, error) { return readAll[Feature]("features/*.yaml") }

// MutatingWebhooks returns the mutating configuration, without a CA bundle.
func MutatingWebhooks() (*admissionv1.MutatingWebhookConfiguration, error) {
	features, err := Features()
	configuration := &admissionv1.MutatingWebhookConfiguration{
		TypeMeta:   metav1.TypeMeta{APIVersion: admissionv1.SchemeGroupVersion.String(), Kind: "MutatingWebhookConfiguration"},
		ObjectMeta: metav1.ObjectMeta{Name: "kruise-mutating-webhook-configuration"},
	}
	for _, feature := range features {
		for _, webhook := range feature.Mutating {
			entry := webhook.entry()
			configuration.Webhooks = append(configuration.Webhooks, admissionv1.MutatingWebhook{
				Name: entry.Name, ClientConfig: entry.ClientConfig, Rules: entry.Rules, ObjectSelector: entry.ObjectSelector,
				NamespaceSelector: entry.NamespaceSelector,
				FailurePolicy:     entry.FailurePolicy, MatchPolicy: entry.MatchPolicy, SideEffects: entry.SideEffects,
				TimeoutSeconds: entry.TimeoutSeconds, AdmissionReviewVersions: entry.AdmissionReviewVersions,
			})
		}
	}
	return configuration, err
}

// ValidatingWebhooks returns the validating configuration, without a CA bundle.
func ValidatingWebhooks() (*admissionv1.ValidatingWebhookConfiguration, error) {
	features, err := Features()
	configuration := &admissionv1.ValidatingWebhookConfiguration{
		TypeMeta:   metav1.TypeMeta{APIVersion: admissionv1.SchemeGroupVersion.String(), Kind: "ValidatingWebhookConfiguration"},
		ObjectMeta: metav1.ObjectMeta{Name: "kruise-validating-webhook-configuration"},
	}
	for _, feature := range features {
		for _, webhook := range feature.Validating {
			configuration.Webhooks = append(configuration.Webhooks, webhook.entry())
		}
	}
	return configuration, err
}

func (w Webhook) entry() admissionv1.ValidatingWebhook {
	entry := admissionv1.ValidatingWebhook{
		Name: w.Name,
		ClientConfig: admissionv1.WebhookClientConfig{Service: &admissionv1.ServiceReference{
			Namespace: "kruise-system", Name: "kruise-webhook-service", Path: &w.Path, Port: new(int32(443)),
		}},
		Rules:                   w.Rules,
		ObjectSelector:          w.ObjectSelector,
		FailurePolicy:           new(admissionv1.Fail),
		MatchPolicy:             new(admissionv1.Equivalent),
		SideEffects:             new(admissionv1.SideEffectClassNone),
		TimeoutSeconds:          new(int32(30)),
		AdmissionReviewVersions: []string{"v1", "v1beta1"},
	}
	if w.Optional {
		entry.FailurePolicy, entry.TimeoutSeconds = new(admissionv1.Ignore), new(int32(1))
	}
	if w.Writes {
		entry.SideEffects = new(admissionv1.SideEffectClassNoneOnDryRun)
	}
	outside := func(key string, values ...string) metav1.LabelSelectorRequirement {
		return metav1.LabelSelectorRequirement{Key: key, Operator: metav1.LabelSelectorOpNotIn, Values: values}
	}
	switch w.Reach {
	case "users":
		entry.NamespaceSelector = &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{outside(corev1.LabelMetadataName, "kube-system")}}
	case "pods":
		entry.NamespaceSelector = &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{
			outside(corev1.LabelMetadataName, "kube-system", "kruise-system"), outside("control-plane", "openkruise"),
		}}
	}
	return entry
}
