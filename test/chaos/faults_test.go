//go:build unix

package chaos_test

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"refit.dev/refit/internal/manager"
	"refit.dev/refit/test/chaos"
	"refit.dev/refit/test/scene"
	"refit.dev/refit/test/suite"
)

func faults(s *scene.Scene, pair *managers) []chaos.Fault {
	ctx := s.Context()
	core, err := kubernetes.NewForConfig(cluster.Config())
	s.Must(err)
	fault := func(name string, weight int, grave bool, strike func(leader *replica, span time.Duration) bool) chaos.Fault {
		return chaos.Fault{Name: name, Weight: weight, Grave: grave, Aim: func() func(time.Duration) bool {
			var leader *replica
			s.Eventually(func() error {
				leader = pair.leader()
				return suite.Differs("a manager leads", true, leader != nil)
			})
			return func(span time.Duration) bool { return strike(leader, span) }
		}}
	}
	return []chaos.Fault{
		fault("refuse writes", 50, false, func(r *replica, span time.Duration) bool { return r.line.refuse.last(ctx, span) }),
		fault("lose the answers to writes", 60, false, func(r *replica, span time.Duration) bool { return r.line.loseAnswers.last(ctx, span) }),
		fault("delay watches", 40, false, func(r *replica, span time.Duration) bool { return r.line.delayWatches.last(ctx, 3*span) }),
		fault("drop watches", 8, false, func(r *replica, _ time.Duration) bool { return r.line.dropWatches() }),
		fault("cut the nodes off", 10, false, func(_ *replica, span time.Duration) bool {
			cluster.Kubelets().Pause(s.Namespace)
			defer cluster.Kubelets().Resume(s.Namespace)
			return chaos.Pause(ctx, 2*span)
		}),
		fault("rotate the certificate", 3, true, func(*replica, time.Duration) bool {
			webhook := manager.DefaultOptions().Webhook
			return core.CoreV1().Secrets(webhook.Namespace).Delete(ctx, webhook.SecretName, metav1.DeleteOptions{}) == nil
		}),
		fault("kill the leader", 8, true, func(r *replica, _ time.Duration) bool { return r.process.Load().Kill() == nil }),
		fault("freeze the leader past its lease", 8, true, func(r *replica, span time.Duration) bool { return r.freeze(ctx, leaseDuration+time.Second+span) }),
		fault("restart the API server", 1, true, func(*replica, time.Duration) bool {
			err := cluster.RestartAPIServer(ctx)
			if err != nil {
				s.Error(err)
			}
			return err == nil
		}),
	}
}
