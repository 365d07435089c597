// Package images is the command "refit images".
package images

import (
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/internal/apischeme"
	"refit.dev/refit/internal/cli/terminal"
)

const requestsAtOnce = 16

// Options are what the commands share.
type Options struct {
	Nodes    []string
	Selector string
	Timeout  time.Duration
	// Emit, if set, prints the result for a program, in place of text.
	Emit func(result any) error
	In   io.Reader
	// Progress gets bars and questions, so that Out holds only the result.
	Out, Progress io.Writer
}

// Session is a connection, and the chosen nodes.
type Session struct {
	Options
	api              client.WithWatch
	nodes            []corev1.Node
	screen, progress *terminal.Screen
}

// Open refuses a choice that matches no node.
func Open(ctx context.Context, config *rest.Config, options Options) (*Session, error) {
	selector, err := labels.Parse(options.Selector)
	if err != nil {
		return nil, fmt.Errorf("--selector: %w", err)
	}
	api, err := client.NewWithWatch(config, client.Options{Scheme: apischeme.New(), Log: klog.Background()})
	if err != nil {
		return nil, err
	}
	var nodes corev1.NodeList
	if err := api.List(ctx, &nodes, client.MatchingLabelsSelector{Selector: selector}); err != nil {
		return nil, fmt.Errorf("listing nodes: %w", err)
	}
	for _, name := range options.Nodes {
		if !slices.ContainsFunc(nodes.Items, func(node corev1.Node) bool { return node.Name == name }) {
			return nil, fmt.Errorf("--node: no node %q exists, or matches --selector", name)
		}
	}
	chosen := slices.DeleteFunc(nodes.Items, func(node corev1.Node) bool {
		return len(options.Nodes) > 0 && !slices.Contains(options.Nodes, node.Name)
	})
	if len(chosen) == 0 {
		return nil, fmt.Errorf("no node matches --selector %q", options.Selector)
	}
	return &Session{options, api, chosen, terminal.New(options.Out), terminal.New(options.Progress)}, nil
}

// create returns a function that deletes the objects again, also after an error or an interrupt.
func create[T client.Object](ctx context.Context, api client.Client, objects []T) (remove func(keep func(T) bool) error, err error) {
	each := func(do func(T) error) error {
		var requests errgroup.Group
		requests.SetLimit(requestsAtOnce)
		for _, object := range objects {
			requests.Go(func() error { return do(object) })
		}
		return requests.Wait()
	}
	if err = each(func(object T) error { return api.Create(ctx, object) }); meta.IsNoMatchError(err) {
		err = fmt.Errorf("this cluster has no Refit, or an older one: run refit install: %w", err)
	}
	return func(keep func(T) bool) error {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 30*time.Second)
		defer cancel()
		return each(func(object T) error {
			if object.GetUID() == "" || keep(object) {
				return nil
			}
			return client.IgnoreNotFound(api.Delete(ctx, object))
		})
	}, err
}

// show replaces the bars on a terminal. Elsewhere there are none.
func (s *Session) show(bars ...terminal.Line) {
	if s.progress.Live() {
		s.progress.Redraw(terminal.Table(bars))
	}
}

func bar(label string, done, total int) terminal.Line {
	return terminal.Line{
		terminal.Plain.Text(label), terminal.Busy.Text(terminal.Bar(done, total)),
		terminal.Plain.Text(fmt.Sprintf("%d/%d nodes", done, total)),
	}
}

func size(bytes int64) string {
	amount, units := float64(bytes)/1024, []string{"KiB", "MiB", "GiB", "TiB"}
	for amount >= 1024 && len(units) > 1 {
		amount, units = amount/1024, units[1:]
	}
	return fmt.Sprintf("%.1f %s", amount, units[0])
}
