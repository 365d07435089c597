package plan_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/pod/restart/plan"
)

var now = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

func parse[T any](t *testing.T, text string) *T {
	t.Helper()
	object := new(T)
	if err := yaml.UnmarshalStrict([]byte(text), object); err != nil {
		t.Fatal(err)
	}
	return object
}

func summary(p plan.Plan) string {
	words := []string{string(p.Status.Phase)}
	for _, state := range p.Status.ContainerRecreateStates {
		words = append(words, state.Name+":"+string(state.Phase))
		if state.Name == p.Stop {
			words = append(words, "(stop "+state.StoppedContainerID+")")
		}
	}
	if p.RecheckIn != 0 {
		words = append(words, "recheck in "+p.RecheckIn.String())
	}
	return strings.Join(words, " ")
}

func TestDecide(t *testing.T) {
	var (
		old     = plan.Run{ID: "a1", Running: true}
		exited  = plan.Run{ID: "a1", Exited: true}
		killed  = plan.Run{ID: "a1", Exited: true, ExitCode: 137}
		renewed = plan.Run{ID: "a2", RestartCount: 1, Running: true, StartedAt: now.Add(-1500 * time.Millisecond)}
	)
	const back = `status: {containerStatuses: [{name: a, containerID: a2, ready: true, state: {running: {}}}]}`
	const stopsA, stopsB = "Recreating a:Pending (stop a1) b:Pending", "b:Pending (stop b1)"
	for name, c := range map[string]struct {
		strategy, stored, pod string
		a                     plan.Run
		facts                 plan.Facts
		want                  string
	}{
		"the first goes first":        {a: old, want: stopsA},
		"one stop at a time":          {a: exited, facts: plan.Facts{Stopping: true}, want: "Recreating a:Recreating b:Pending"},
		"the next follows at once":    {a: exited, want: "Recreating a:Recreating " + stopsB},
		"in order it waits":           {strategy: `orderedRecreate: true`, a: renewed, want: "Recreating a:Recreating b:Pending"},
		"in order it follows success": {strategy: `orderedRecreate: true`, a: renewed, pod: back, want: "Recreating a:Succeeded " + stopsB},
		"a missing one holds all up":  {want: "Recreating a:Pending b:Pending"},
		"an unstarted one is left":    {strategy: `forceRecreate: true`, a: plan.Run{ID: "a2", Created: true}, want: "Recreating a:Pending b:Pending"},
		"a higher count is a restart": {a: plan.Run{ID: "a1", RestartCount: 1, Running: true}, want: "Recreating a:Recreating " + stopsB},
		"clocks do not matter":        {a: plan.Run{ID: "a2", Running: true, StartedAt: now.Add(time.Hour)}, pod: back, want: "Recreating a:Succeeded " + stopsB},
		"stale readiness is no proof": {a: plan.Run{ID: "a3", Running: true}, pod: back, want: "Recreating a:Recreating " + stopsB},
		"the minimum is timed exactly": {
			strategy: `minStartedSeconds: 2`, a: renewed, pod: back, want: "Recreating a:Recreating " + stopsB + " recheck in 500ms",
		},
		"force stops a replacement": {strategy: `forceRecreate: true`, a: renewed, pod: back, want: "Recreating a:Pending (stop a2) b:Pending"},
		"force stops only once": {
			strategy: `forceRecreate: true`, stored: `{name: a, phase: Pending, stoppedContainerID: a1}`, a: renewed, pod: back, want: "Recreating a:Succeeded " + stopsB,
		},
		"force respects another agent's stop": {
			strategy: `forceRecreate: true`, stored: `{name: a, phase: Recreating, isKilled: true}`, a: renewed, pod: back, want: "Recreating a:Succeeded " + stopsB,
		},
		"an intent is carried out": {stored: `{name: a, phase: Pending, stoppedContainerID: a1}`, a: old, want: stopsA},
		"success is final":         {stored: `{name: a, phase: Succeeded}`, a: exited, want: "Recreating a:Succeeded " + stopsB},
		"a failed stop ends it":    {a: old, facts: plan.Facts{StopErrors: map[string]error{"a": errors.New("no")}}, want: "Completed a:Failed b:Pending"},
		"or is ignored": {
			strategy: `failurePolicy: Ignore`, a: old, facts: plan.Facts{StopErrors: map[string]error{"a": errors.New("no")}}, want: "Recreating a:Failed " + stopsB,
		},
		"draining has not begun": {strategy: `unreadyGracePeriodSeconds: 0`, a: old, want: "Recreating a:Pending b:Pending"},
		"draining":               {strategy: `unreadyGracePeriodSeconds: 5`, a: old, facts: plan.Facts{DrainedAt: now.Add(time.Second)}, want: "Recreating a:Pending b:Pending recheck in 1s"},
		"drained":                {strategy: `unreadyGracePeriodSeconds: 5`, a: old, facts: plan.Facts{DrainedAt: now}, want: stopsA},

		"Never":                  {a: killed, pod: `spec: {restartPolicy: Never}`, want: "Recreating a:Failed " + stopsB},
		"Never, in order":        {strategy: `orderedRecreate: true`, a: killed, pod: `spec: {restartPolicy: Never}`, want: "Completed a:Failed b:Pending"},
		"OnFailure, clean exit":  {a: exited, pod: `spec: {restartPolicy: OnFailure}`, want: "Recreating a:Failed " + stopsB},
		"OnFailure, killed":      {a: killed, pod: `spec: {restartPolicy: OnFailure}`, want: "Recreating a:Recreating " + stopsB},
		"an evicted pod":         {pod: `status: {phase: Failed}`, want: "Completed a:Failed b:Pending"},
		"the container's policy": {a: killed, pod: `spec: {restartPolicy: Always, containers: [{name: a, restartPolicy: Never}]}`, want: "Recreating a:Failed " + stopsB},
		"the container's rule": {
			a: killed, want: "Recreating a:Recreating " + stopsB,
			pod: `spec: {containers: [{name: a, restartPolicy: Never, restartPolicyRules: [{action: Restart, exitCodes: {operator: NotIn, values: [0]}}]}]}`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			facts := c.facts
			facts.Pod = parse[corev1.Pod](t, c.pod)
			facts.Request = parse[v1beta1.ContainerRecreateRequest](t, fmt.Sprintf(`
spec: {strategy: {%s}, containers: [{name: a, statusContext: {containerID: a1}}, {name: b, statusContext: {containerID: b1}}]}
status: {containerRecreateStates: [%s]}`, c.strategy, c.stored))
			facts.Runs = map[string]plan.Run{"b": {ID: "b1", Running: true}}
			if c.a.ID != "" {
				facts.Runs["a"] = c.a
			}
			if got := summary(plan.Decide(facts, now)); got != c.want {
				t.Errorf("got  %s\nwant %s", got, c.want)
			}
		})
	}
}

func TestTheQueueGoesByPhaseAndThenByAge(t *testing.T) {
	list := parse[[]*v1beta1.ContainerRecreateRequest](t, `
- {metadata: {name: d, creationTimestamp: "2026-01-01T00:00:01Z"}}
- {metadata: {name: c, creationTimestamp: "2026-01-01T00:00:03Z"}, status: {phase: Pending}}
- {metadata: {name: z, creationTimestamp: "2026-01-01T00:00:02Z"}, status: {phase: Pending}}
- {metadata: {name: a, creationTimestamp: "2026-01-01T00:00:04Z"}, status: {phase: Recreating}}`)
	plan.Queue(*list)
	var order string
	for _, request := range *list {
		order += request.Name
	}
	if order != "azcd" {
		t.Errorf("the order is %s", order)
	}
}

func TestTheSnapshotIsNeverEmptied(t *testing.T) {
	request := parse[v1beta1.ContainerRecreateRequest](t, `{spec: {containers: [{name: a}]}, status: {containerStatusSnapshot: [{name: a, containerID: a2}]}}`)
	if got := plan.Snapshot(request, &corev1.Pod{}); len(got) != 1 {
		t.Errorf("the snapshot is %v", got)
	}
}
