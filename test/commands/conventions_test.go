package commands_test

import (
	"bytes"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"unicode"

	corev1 "k8s.io/api/core/v1"

	"refit.dev/refit/internal/cli"
	"refit.dev/refit/internal/why"
	"refit.dev/refit/test/suite"
)

func TestUsualFailuresGetOneClearLine(t *testing.T) {
	s := parallel(t)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	s.Must(err)
	closed := listener.Addr().String()
	s.Must(listener.Close())
	// A cluster without Refit has none of its API groups.
	bare := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		if r.URL.Path != "/api" && r.URL.Path != "/apis" {
			w.WriteHeader(http.StatusNotFound)
		}
		fmt.Fprint(w, "{}")
	}))
	defer bare.Close()

	manifest := "---\n{" + object("CloneSet", "web", s.pods("web", "")) + "}"
	for _, command := range []string{"why cloneset/web", "plan -f -", "rollout status cloneset/web", "rollout undo cloneset/web", "migrate cloneset/web"} {
		for flags, want := range map[string]string{
			"--as nobody":                `User "nobody" cannot get resource "clonesets"`,
			"--server https://" + closed: "cannot reach the cluster at " + closed,
			"--token wrong":              "does not accept your credentials",
			"--server " + bare.URL:       "this cluster has no Refit: run refit install",
		} {
			_, err := s.try(manifest, strings.Fields(command+" "+flags)...)
			if s.Refused(err, "exit 1", want); strings.Count(err.Error(), "\n") != 1 {
				t.Errorf("%s %s: %v", command, flags, err)
			}
		}
	}
	for args, want := range map[string]string{
		"why widget/web": `"widget" is no kind`, "rollout status pod/web": "give one of cloneset,", "why cloneset/absent": `no CloneSet.apps.kruise.io "absent" in namespace`,
		"why cloneset/web -o xml": "give text, json or yaml", "plan": "with -f", "plan -f - --feature-gates Bogus=true": "Bogus",
	} {
		_, err := s.try("", strings.Fields(args)...)
		s.Refused(err, "exit 1", want)
	}
}

func TestTheClustersTextCannotDriveTheTerminal(t *testing.T) {
	s := parallel(t)
	const hostile = "\x1b[2J\x1b]0;title\a\u009b31m\u202e\nfix: forged"
	s.Add(`apiVersion: v1, kind: Pod, metadata: {name: odd}, spec: {schedulerName: none, containers: [{name: app, image: x}]}`)
	pod := s.Pods(all)[0]
	pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Message: hostile}}
	s.Must(s.API.Status().Update(s.Context(), pod))
	for _, format := range []string{"text", "json", "yaml"} {
		out := s.refit("why", "pod/odd", "-o", format)
		if !strings.Contains(out, "forged") || strings.Contains(out, "\nfix: forged") || strings.ContainsFunc(out, func(r rune) bool { return r != '\n' && !unicode.IsGraphic(r) }) {
			t.Errorf("%s: %q", format, out)
		}
	}
	report, err := decoded[why.Report](s, "", "why", "pod/odd")
	s.Must(err)
	s.Must(suite.Differs("the message in JSON", hostile, report.Findings[0].Message))
}

func TestAsKubectlsPluginItNamesItselfSoAndCompletes(t *testing.T) {
	s := parallel(t)
	s.cloneSet(0, "", "")
	run := func(commandLine ...string) string {
		var out bytes.Buffer
		s.Must(suite.Differs("exit code", 0, cli.Main(s.Context(), commandLine, nil, &out, &bytes.Buffer{})))
		return out.String()
	}
	s.Must(suite.Lacks(run("bin/kubectl-refit", "why", "--help"), "kubectl refit why KIND/NAME"))
	s.Must(suite.Lacks(run("kubectl_complete-refit", "rollout", "status", ""), "cloneset/\n", "sidecarset/\n"))
	s.Must(suite.Lacks(run("kubectl_complete-refit", "why", "--kubeconfig", cluster.Kubeconfig(), "-n", s.Namespace, "clone/"), "clone/web\n"))
}
