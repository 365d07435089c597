package images

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	runtimeapi "k8s.io/cri-api/pkg/apis/runtime/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/agent"
	"refit.dev/refit/internal/image/task"
	"refit.dev/refit/test/suite"
)

func dockerConfig(password string) []byte {
	return fmt.Appendf(nil, `{"auths":{"reg.test":{"username":"robot","password":%q}}}`, password)
}

func (s *scene) secret(name, password string) *corev1.Secret {
	s.Helper()
	secret := &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: s.namespace, Name: name, Annotations: map[string]string{"note": "private"}},
		Type:       corev1.SecretTypeDockerConfigJson,
		Data:       map[string][]byte{corev1.DockerConfigJsonKey: dockerConfig(password), "other": []byte("private")},
	}
	s.Must(api.Create(s.Context(), secret))
	return secret
}

func (s *scene) copies() []corev1.Secret {
	var all corev1.SecretList
	s.Must(api.List(s.Context(), &all, client.InNamespace(secretNamespace)))
	return slices.DeleteFunc(all.Items, func(c corev1.Secret) bool {
		return !strings.HasPrefix(c.Annotations[task.SourceAnnotation], s.namespace+"/")
	})
}

func demand(password string) func(context.Context, *runtimeapi.PullImageRequest) error {
	return func(_ context.Context, pull *runtimeapi.PullImageRequest) error {
		if given := pull.GetAuth().GetPassword(); given != password {
			return errors.New("401 Unauthorized for " + given)
		}
		return nil
	}
}

func (n *node) passwords() (passwords []string) {
	for _, pull := range n.pulls() {
		passwords = append(passwords, pull.GetAuth().GetPassword())
	}
	return passwords
}

func TestJobsShareOneMinimalCopyUntilTheLastEnds(t *testing.T) {
	t.Parallel()
	s := newScene(t, 1)
	s.secret("login", "right")
	s.Must(api.Create(t.Context(), &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: s.namespace, Name: "database"}}))
	release, _ := s.nodes[0].hold()
	a, b := s.job("a", `image: "reg.test/app:1", pullSecrets: [login, database]`), s.job("b", `image: "reg.test/app:2", pullSecrets: [login]`)
	s.nodes[0].awaitPulls(2)
	s.awaitEvent(a, "PullSecretSkipped", "database", "Opaque")

	copies := s.copies()
	suite.Same(s, "copies", 1, len(copies))
	suite.Same(s, "name "+copies[0].Name, true, regexp.MustCompile(`^login-[0-9a-f]{6}$`).MatchString(copies[0].Name))
	suite.Same(s, "data", map[string][]byte{corev1.DockerConfigJsonKey: dockerConfig("right")}, copies[0].Data)
	suite.Same(s, "annotations", map[string]string{
		task.SourceAnnotation: s.namespace + "/login", task.UsersAnnotation: s.namespace + "/a," + s.namespace + "/b", task.ModeAnnotation: "batch",
	}, copies[0].Annotations)
	suite.Same(s, "references", []pub.PullSecretReference{{Namespace: secretNamespace, Name: copies[0].Name, Mode: "batch"}},
		s.nodes[0].image().Spec.Images["reg.test/app"].PullSecrets)
	s.Must(api.Delete(t.Context(), a))
	s.AwaitGone(api, a)
	suite.Same(s, "users", s.namespace+"/b", s.copies()[0].Annotations[task.UsersAnnotation])
	release()
	s.ends(b, 1, 0)
	suite.Same(s, "copies", 0, len(s.copies()))
	suite.Same(s, "passwords", []string{"right", "right"}, s.nodes[0].passwords())
}

func TestALateOrMendedSecretServesTheNextAttempt(t *testing.T) {
	t.Parallel()
	s := newScene(t, 1)
	n := s.nodes[0]
	n.serve(demand("right"))
	job := s.job("web", `image: "reg.test/app:1", pullSecrets: [login], pullPolicy: {backoffLimit: 10}`)
	s.awaitEvent(job, "PullSecretSkipped", "login", "does not exist")
	secret := s.secret("login", "mistyped")
	s.awaitEvent(job, "PullImageWaiting", n.name, "reg.test/app:1", "401 Unauthorized for ***")
	secret.Data[corev1.DockerConfigJsonKey] = dockerConfig("right")
	s.Must(api.Update(t.Context(), secret))
	s.ends(job, 1, 0)
	n.awaitPhase("reg.test/app:1", 0, pub.PullSucceeded)
}

func TestACopyGoesWithItsOriginal(t *testing.T) {
	t.Parallel()
	s := newScene(t, 1)
	s.nodes[0].hold()
	secret := s.secret("login", "right")
	s.job("web", `image: "reg.test/app:1", pullSecrets: [login]`)
	s.nodes[0].awaitPulls(1)
	suite.Same(s, "copies", 1, len(s.copies()))
	s.Must(api.Delete(t.Context(), secret))
	s.Await("the copy is gone", func() bool { return len(s.copies()) == 0 })
}

func TestAJobNeverPullsWithAnotherNamespacesCredentials(t *testing.T) {
	t.Parallel()
	s := newScene(t, 1)
	n, other := s.nodes[0], s.neighbour()
	s.secret("login", "right")
	release, _ := n.hold()
	// This job never ends, so its copy stays within the agent's reach.
	owner := s.job("web", `image: "reg.test/app:1", pullSecrets: [login], completionPolicy: {type: Never}, pullPolicy: {backoffLimit: 0}`)
	n.awaitPulls(1)
	n.serve(demand("right"))
	const borrower = `imagePullPolicy: Always, pullPolicy: {backoffLimit: 0}, image: "reg.test/app:`
	other.ends(other.job("other-tag", borrower+`2"`), 0, 1)
	sameTag := other.job("web", borrower+`1"`)
	other.awaitEvent(sameTag, "PullImageWaiting", n.name, "another namespace")
	release()
	other.ends(sameTag, 0, 1)
	suite.Same(s, "passwords", []string{"right", "", ""}, n.passwords())
	until(s, owner, "its success kept", func(j *v1beta1.ImagePullJob) bool { return j.Status.Succeeded == 1 })
}

// This test restarts the manager, so it runs alone.
func TestAnOlderOperatorsCopiesAreReusedOrReleased(t *testing.T) {
	s := newScene(t, 1)
	n := s.nodes[0]
	n.hold()
	job := s.job("web", `image: "reg.test/app:1", pullSecrets: [login], parallelism: 0`)
	s.awaitEvent(job, "PullImageWaiting", "parallelism is 0")
	s.Must(refit.Stop())
	s.secret("login", "right")
	for suffix, user := range map[string]string{"-a": "gone", "-b": "web"} {
		s.Must(api.Create(t.Context(), &corev1.Secret{
			ObjectMeta: metav1.ObjectMeta{Namespace: secretNamespace, Name: s.namespace + suffix, Annotations: map[string]string{
				task.SourceAnnotation: s.namespace + "/login", task.UsersAnnotation: s.namespace + "/" + user, "last-applied": "private",
			}},
			Type: corev1.SecretTypeDockerConfigJson, Data: map[string][]byte{corev1.DockerConfigJsonKey: dockerConfig("stale")},
		}))
	}
	s.Must(startManager(t.Context(), jobsOn))
	s.Must(s.patch(job, "spec: {parallelism: 1}"))
	n.awaitPulls(1)
	suite.Same(s, "passwords", []string{"right"}, n.passwords())
	s.Await("the copy for a job that is gone has gone", func() bool { return len(s.copies()) == 1 })
	kept := s.copies()[0]
	suite.Same(s, "name", s.namespace+"-b", kept.Name)
	suite.Same(s, "annotations", map[string]string{task.SourceAnnotation: s.namespace + "/login", task.UsersAnnotation: s.namespace + "/web"}, kept.Annotations)
}

func TestASecretOfTheSecretNamespaceIsUsedDirectlyAndOnlyThere(t *testing.T) {
	t.Parallel()
	s := newScene(t, 1)
	n, inside := s.nodes[0], &scene{Test: suite.Test{TB: t}, namespace: secretNamespace, pool: s.pool}
	n.serve(demand("right"))
	secret := inside.secret(s.namespace, "right")
	inside.ends(inside.job(s.namespace, `image: "reg.test/app:1", pullSecrets: [`+secret.Name+`]`), 1, 0)
	suite.Same(s, "references", []pub.PullSecretReference{{Namespace: secretNamespace, Name: secret.Name}}, n.image().Spec.Images["reg.test/app"].PullSecrets)
	s.ends(s.job("outside", `image: "reg.test/app:2", pullPolicy: {backoffLimit: 0}`), 0, 1)
}

func TestTheNodesOwnCredentialsComeAfterTheJobs(t *testing.T) {
	t.Parallel()
	s := newScene(t, 0)
	n, file := s.addNode(), filepath.Join(t.TempDir(), "config.json")
	s.Must(os.WriteFile(file, dockerConfig("node"), 0o600))
	n.start(func(o *agent.PullOptions) { o.DockerConfigFiles = []string{file} })
	n.serve(demand("node"))
	s.secret("login", "job")
	s.ends(s.job("web", `image: "reg.test/app:1", pullSecrets: [login]`), 1, 0)
	suite.Same(s, "passwords", []string{"job", "node"}, n.passwords())
}
