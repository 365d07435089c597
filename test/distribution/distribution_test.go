// Package distribution tests ResourceDistributions against a real control plane.
// The manager has only its own rights.
package distribution

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/go-logr/logr/funcr"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/apischeme"
	"refit.dev/refit/internal/features"
	"refit.dev/refit/internal/manager"
	"refit.dev/refit/internal/sandbox"
	"refit.dev/refit/internal/sandbox/operator"
	"refit.dev/refit/internal/sandbox/sandboxtest"
	"refit.dev/refit/test/scene"
	"refit.dev/refit/test/suite"
)

var (
	cluster *sandbox.Cluster
	scheme  = apischeme.New()
	// logged is the manager's log, and listed its lists and watches of Secrets in all namespaces.
	logged, listed transcript
)

type transcript struct {
	sync.Mutex
	lines []string
}

func (t *transcript) add(line string) { t.Lock(); defer t.Unlock(); t.lines = append(t.lines, line) }
func (t *transcript) all() []string   { t.Lock(); defer t.Unlock(); return t.lines }

type spy struct{ http.RoundTripper }

func (s spy) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.URL.Path == "/api/v1/secrets" {
		listed.add(request.URL.Query().Get("fieldSelector") + " " + request.Header.Get("Accept"))
	}
	return s.RoundTripper.RoundTrip(request)
}

func TestMain(m *testing.M) {
	sandboxtest.Main(m, sandbox.Options{Nodes: 1}, func(c *sandbox.Cluster) (func() error, error) {
		cluster = c
		ctx := context.Background()
		gates, err := features.Parse("ResourceDistributionGate=true")
		if err = errors.Join(err, operator.Install(ctx, c.Config())); err != nil {
			return nil, err
		}
		api, err := client.New(c.Config(), client.Options{Scheme: scheme})
		if err == nil {
			err = operator.GrantRights(ctx, api, gates, "default")
		}
		if err != nil {
			return nil, err
		}
		config := operator.As(c.Config(), "manager")
		config.Wrap(func(next http.RoundTripper) http.RoundTripper { return spy{next} })
		refit, err := operator.Start(ctx, config, func(o *manager.Options) {
			o.Gates, o.Distribution.CheckAuthor = gates, true
			o.Logger = funcr.New(func(_, line string) { logged.add(line) }, funcr.Options{Verbosity: 5})
		})
		return func() error { return refit.Stop() }, err
	})
}

func secretTo(name, targets string) string {
	return `apiVersion: apps.kruise.io/v1alpha1, kind: ResourceDistribution, metadata: {name: ` + name + `}, spec: {targets: {` + targets + `},
		resource: {apiVersion: v1, kind: Secret, metadata: {name: ` + name + `}, stringData: {password: hunter2}}}`
}

// reports waits for the counts and the problems, such as "2/3 ConflictOccurred[a]".
func reports(s *scene.Scene, name, want string) (d v1beta1.ResourceDistribution) {
	s.Helper()
	s.Eventually(func() error {
		d = v1beta1.ResourceDistribution{}
		s.Get(name, &d)
		got := fmt.Sprintf("%d/%d", d.Status.Succeeded, d.Status.Desired)
		for _, c := range d.Status.Conditions {
			if c.Status == corev1.ConditionTrue {
				got += fmt.Sprint(" ", c.Type, c.FailedNamespaces)
			}
		}
		return errors.Join(suite.Differs("generation", d.Generation, d.Status.ObservedGeneration), suite.Differs("status", want, got))
	})
	return d
}

// holds waits for a Secret's password; an absent Secret has none.
func holds(s *scene.Scene, name, password string) (secret *corev1.Secret) {
	s.Helper()
	s.Eventually(func() error {
		secret = &corev1.Secret{}
		s.Must(client.IgnoreNotFound(s.API.Get(s.Context(), client.ObjectKey{Name: name}, secret)))
		return suite.Differs("password", password, string(secret.Data["password"]))
	})
	return secret
}

func label(s *scene.Scene, labels string) {
	s.Helper()
	s.Patch(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.Namespace}}, `metadata: {labels: {`+labels+`}}`)
}

func TestCopiesFollowTheirTargetsAndSpareOtherObjects(t *testing.T) {
	t.Parallel()
	a, b, c := scene.New(t, cluster, scheme), scene.New(t, cluster, scheme), scene.New(t, cluster, scheme)
	label(b, "team: blue")
	label(c, "team: blue")
	d := a.Add(secretTo("login", `includedNamespaces: {list: [{name: `+a.Namespace+`}, {name: ghost}, {name: kube-system}]},
		excludedNamespaces: {list: [{name: `+c.Namespace+`}]}, namespaceLabelSelector: {matchLabels: {team: blue}}`))
	reports(a, "login", "2/3 NamespaceNotExists[ghost]")
	a.Patch(holds(a, "login", "hunter2"), `metadata: {labels: {added: here}}, stringData: {password: edited}`)
	a.Must(suite.Differs("labels", map[string]string{"added": "here"}, holds(a, "login", "hunter2").Labels))

	// A copy that loses its owner is someone else's, as is a namesake with the right annotation.
	b.Patch(holds(b, "login", "hunter2"), `metadata: {ownerReferences: null}`)
	theirs := c.Add(`apiVersion: v1, kind: Secret, metadata: {name: login, annotations: {kruise.io/resourcedistribution.resource.from: login}}, stringData: {password: theirs}`)
	a.Patch(d, `spec: {resource: {metadata: {labels: {tier: gold}}}, targets: {excludedNamespaces: null, includedNamespaces: {list: [{name: `+a.Namespace+`}]}}}`)
	reports(a, "login", fmt.Sprintf("1/3 ConflictOccurred[%s %s]", min(b.Namespace, c.Namespace), max(b.Namespace, c.Namespace)))
	a.Must(errors.Join(suite.Differs("label", "gold", holds(a, "login", "hunter2").Labels["tier"]),
		suite.Differs("their version", theirs.GetResourceVersion(), holds(c, "login", "theirs").ResourceVersion)))

	c.Must(c.API.Delete(c.Context(), theirs))
	holds(c, "login", "hunter2")
	label(b, "team: red")
	label(c, "team: red")
	holds(c, "login", "")
	reports(a, "login", "1/1")
	b.Must(suite.Differs("labels of the disowned copy", nil, holds(b, "login", "hunter2").Labels))

	a.Must(a.API.Delete(a.Context(), d, client.PropagationPolicy(metav1.DeletePropagationForeground)))
	holds(a, "login", "")
	a.Must(suite.Differs("any watch of Secrets", true, len(listed.all()) > 0))
	for _, request := range listed.all() {
		a.Must(suite.Lacks(request, "metadata.name=", "as=PartialObjectMetadata"))
	}
}

func TestARefusalThatQuotesTheContentIsCutShort(t *testing.T) {
	t.Parallel()
	s := scene.New(t, cluster, scheme)
	s.Add(`apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: {name: telltale}, spec: {
		matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], resources: [secrets], resourceNames: [told], operations: [CREATE]}]},
		validations: [{expression: "false", messageExpression: "'weak: ' + string(object.data.password)"}]}`)
	s.Add(`apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: telltale}, spec: {policyName: telltale, validationActions: [Deny]}`)
	const encoded = "aHVudGVyMg"
	s.Eventually(func() error {
		err := s.API.Create(s.Context(), s.Parse(`apiVersion: v1, kind: Secret, metadata: {name: told}, stringData: {password: hunter2}`), client.DryRunAll)
		return suite.Lacks(fmt.Sprint(err), "weak: "+encoded)
	})
	s.Add(secretTo("told", `includedNamespaces: {list: [{name: `+s.Namespace+`}]}`))
	status := fmt.Sprint(reports(s, "told", "0/1 CreateResourceFailed["+s.Namespace+"]").Status)
	s.Eventually(func() error { return suite.Lacks(strings.Join(logged.all(), "\n"), "telltale") })
	s.Must(suite.Lacks(status, "telltale"))
	if text := status + strings.Join(logged.all(), "\n"); strings.Contains(text, "hunter2") || strings.Contains(text, encoded) {
		t.Errorf("the password is in the status or the log; the status is %s", status)
	}
}

func TestTheExampleIsDistributedButNotTheManagersSettings(t *testing.T) {
	t.Parallel()
	s := scene.New(t, cluster, scheme)
	label(s, `proxy: "true"`)
	_, err := s.Kubectl("", "apply", "--warnings-as-errors", "--filename", "../../examples/resourcedistribution.yaml")
	s.Must(err)
	reports(s, "proxy-settings", "1/1")
	var copied corev1.ConfigMap
	s.Get("proxy-settings", &copied)
	s.Must(suite.Differs("data", ".svc,.cluster.local", copied.Data["NO_PROXY"]))

	s.Add(strings.Replace(secretTo("kruise-configuration", `includedNamespaces: {list: [{name: kruise-system}]}`), "kind: Secret", "kind: ConfigMap", 1))
	reports(s, "kruise-configuration", "0/1 CreateResourceFailed[kruise-system]")
}

func TestAnAuthorNeedsTheRightsToWriteTheCopies(t *testing.T) {
	t.Parallel()
	s := scene.New(t, cluster, scheme)
	const rbac, ann = `apiVersion: rbac.authorization.k8s.io/v1, metadata: {name: ann}, `, `subjects: [{kind: User, name: ann}], `
	s.Add(rbac + `kind: ClusterRole, rules: [{apiGroups: [apps.kruise.io], resources: [resourcedistributions], verbs: [create]}]`)
	s.Add(rbac + ann + `kind: ClusterRoleBinding, roleRef: {kind: ClusterRole, name: ann}`)
	s.Add(rbac + ann + `kind: RoleBinding, roleRef: {kind: ClusterRole, name: cluster-admin}`)
	api, err := client.New(operator.As(cluster.Config(), "ann"), client.Options{Scheme: scheme})
	s.Must(err)
	try := func(targets string) error {
		return api.Create(s.Context(), s.Parse(secretTo("anns", targets)), client.DryRunAll)
	}
	s.Eventually(func() error { return try(`includedNamespaces: {list: [{name: ` + s.Namespace + `}]}`) })
	s.Refused(try(`includedNamespaces: {list: [{name: default}]}`), "ann may not create secrets in namespace default")
	s.Refused(try(`allNamespaces: true`), "in all namespaces")
}
