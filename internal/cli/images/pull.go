package images

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/cli/terminal"
	"refit.dev/refit/internal/image/imageref"
	"refit.dev/refit/internal/image/task"
)

// jobLife is added to the timeout, after which the jobs of a command that was killed go.
const jobLife = 600

// Pull says how to pull.
type Pull struct {
	Namespace            string
	Secrets              []string
	Parallelism, Retries int32
	Always               bool
}

// PullReport is what pull prints as JSON.
type PullReport struct {
	Images []PulledImage `json:"images"`
}

// PulledImage is one image's part of it.
type PulledImage struct {
	Image     string `json:"image"`
	Nodes     int    `json:"nodes"`
	Succeeded int    `json:"succeeded"`
	// Failures has the cause for each node that lacks the image.
	Failures map[string]string `json:"failures,omitempty"`
}

// Pull puts the images on the nodes.
func (s *Session) Pull(ctx context.Context, images []string, how Pull) (err error) {
	var jobs []*v1beta1.ImagePullJob
	for _, image := range slices.Compact(slices.Sorted(slices.Values(images))) {
		if _, err := imageref.Parse(image); err != nil {
			return fmt.Errorf("%q is no image reference: %w", image, err)
		}
		jobs = append(jobs, s.job(image, how))
	}
	remove, err := create(ctx, s.api, jobs)
	defer func() { err = errors.Join(err, remove(func(*v1beta1.ImagePullJob) bool { return false })) }()
	if err != nil {
		return err
	}
	if err := s.awaitJobs(ctx, jobs); err != nil {
		return err
	}
	var pulls v1beta1.NodeImageList
	if err := s.api.List(ctx, &pulls); err != nil {
		return fmt.Errorf("reading the nodes' results: %w", err)
	}
	var report PullReport
	var rows []terminal.Line
	var faults []error
	for _, job := range jobs {
		pulled := s.outcome(job, pulls.Items)
		report.Images, rows = append(report.Images, pulled), append(rows, bar(pulled.Image, pulled.Succeeded, pulled.Nodes))
		for _, node := range s.nodes {
			if cause, failed := pulled.Failures[node.Name]; failed {
				faults = append(faults, fmt.Errorf("node %s lacks %s: %s", node.Name, pulled.Image, cause))
			}
		}
	}
	if s.Emit != nil {
		return cmp.Or(s.Emit(report), errors.Join(faults...))
	}
	s.screen.Print(terminal.Table(rows)...)
	return errors.Join(faults...)
}

func (s *Session) job(image string, how Pull) *v1beta1.ImagePullJob {
	job := &v1beta1.ImagePullJob{ObjectMeta: metav1.ObjectMeta{Namespace: how.Namespace, GenerateName: "refit-pull-"}}
	job.Spec = pub.ImagePullJobSpec{Image: image, ImagePullJobTemplate: pub.ImagePullJobTemplate{
		PullSecrets: how.Secrets, Selector: &pub.PullNodeSelector{}, Parallelism: new(intstr.FromInt32(how.Parallelism)),
		PullPolicy: &pub.PullPolicy{BackoffLimit: &how.Retries}, CompletionPolicy: pub.PullCompletionPolicy{TTLSecondsAfterFinished: new(int32(min(s.Timeout.Seconds()+jobLife, math.MaxInt32)))},
	}}
	for _, node := range s.nodes {
		job.Spec.Selector.Names = append(job.Spec.Selector.Names, node.Name)
	}
	if how.Always {
		job.Spec.ImagePullPolicy = pub.PullAlways
	}
	return job.DeepCopy() // the answers of parallel requests are decoded into it
}

// awaitJobs takes the timeout for an end, as the nodes' results then say what is missing.
func (s *Session) awaitJobs(ctx context.Context, jobs []*v1beta1.ImagePullJob) error {
	defer s.show()
	waiting, cancel := context.WithTimeout(ctx, s.Timeout)
	defer cancel()
	for running := true; running && pause(waiting); {
		var bars []terminal.Line
		running = false
		for _, job := range jobs {
			if job.Status.CompletionTime == nil {
				if err := s.api.Get(ctx, client.ObjectKeyFromObject(job), job); err != nil {
					return err
				}
			}
			running = running || job.Status.CompletionTime == nil
			bars = append(bars, bar(job.Spec.Image, int(job.Status.Succeeded+job.Status.Failed), len(s.nodes)))
		}
		s.show(bars...)
	}
	return ctx.Err()
}

func (s *Session) outcome(job *v1beta1.ImagePullJob, pulls []v1beta1.NodeImage) PulledImage {
	pulled := PulledImage{Image: job.Spec.Image, Nodes: len(s.nodes), Failures: map[string]string{}}
	id, _ := imageref.Parse(job.Spec.Image) // checked before the job was made
	ended := job.Status.CompletionTime != nil
	for _, node := range s.nodes {
		index := slices.IndexFunc(pulls, func(image v1beta1.NodeImage) bool { return image.Name == node.Name })
		if index < 0 {
			pulled.Failures[node.Name] = "it has no NodeImage, which a node gets once it has been Ready for a while"
			continue
		}
		var phase pub.PullPhase
		var cause string
		if tag := id.In(&pulls[index].Spec); task.OwnedBy(tag, job.UID) {
			phase, cause = id.Outcome(tag, &pulls[index].Status, job.UID)
		}
		switch {
		case phase == pub.PullSucceeded:
			pulled.Succeeded++
		case ended:
			pulled.Failures[node.Name] = cmp.Or(cause, "the job did not reach it")
		default:
			pulled.Failures[node.Name] = cmp.Or(cause, fmt.Sprint("not finished within ", s.Timeout))
		}
	}
	return pulled
}
