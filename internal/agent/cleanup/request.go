package cleanup

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"refit.dev/refit/api/refit/v1alpha1"
	"refit.dev/refit/internal/brief"
	"refit.dev/refit/internal/image/safety"
)

const defaultReportLimit, maxNotOnNode, maxText = 250, 100, 512

// request is what a NodeCleanup asks of the agent's present turn.
type request struct {
	entries   []string
	named     map[string]bool
	unusedFor time.Duration
	// offer is set until a scanner has answered, and condemned from then on.
	offer       bool
	condemned   map[string]bool
	reportLimit int
}

func requestOf(order *v1alpha1.NodeCleanup) request {
	spec, scan := order.Spec, order.Status.Scan
	r := request{
		entries: spec.Images, named: setOf(spec.Images), unusedFor: spec.UnusedFor.Value(),
		offer: spec.Scan && (scan == nil || scan.AnswerTime == nil), reportLimit: int(cmp.Or(spec.ReportLimit, defaultReportLimit)),
	}
	if spec.Scan && !r.offer {
		r.condemned = setOf(scan.Condemned)
	}
	return r
}

func setOf(items []string) map[string]bool {
	set := make(map[string]bool, len(items))
	for _, item := range items {
		set[item] = true
	}
	return set
}

func (r request) names(image v1alpha1.LocalImage) bool {
	return slices.ContainsFunc(safety.Identifiers(image), func(identifier string) bool { return r.named[identifier] })
}

func (r request) covers(image v1alpha1.LocalImage) bool {
	return r.named[v1alpha1.EveryImage] || r.names(image)
}

// inOrder puts named images first, so that a spent budget does not cost them their turn.
func (r request) inOrder(images []v1alpha1.LocalImage) []v1alpha1.LocalImage {
	slices.SortFunc(images, func(a, b v1alpha1.LocalImage) int {
		return cmp.Or(slices.Compare(a.Names, b.Names), cmp.Compare(a.ID, b.ID))
	})
	var named, rest []v1alpha1.LocalImage
	for _, image := range images {
		if r.names(image) {
			named = append(named, image)
		} else {
			rest = append(rest, image)
		}
	}
	return append(named, rest...)
}

func (r request) report(outcomes []v1alpha1.ImageOutcome) v1alpha1.CleanupReport {
	report := v1alpha1.CleanupReport{KeptBy: map[v1alpha1.KeepReason]int32{}}
	found := map[string]bool{v1alpha1.EveryImage: true}
	var removed, refused, spared, rest []v1alpha1.ImageOutcome
	for _, outcome := range outcomes {
		for _, identifier := range safety.Identifiers(outcome.LocalImage) {
			found[identifier] = true
		}
		switch {
		case outcome.Removed:
			removed = append(removed, outcome)
			report.Removed++
			report.FreedBytes += outcome.SizeBytes
			continue
		case outcome.Reason == v1alpha1.KeptRefused:
			refused = append(refused, outcome)
		case r.covers(outcome.LocalImage):
			spared = append(spared, outcome)
		default:
			rest = append(rest, outcome)
		}
		report.Kept++
		report.KeptBy[outcome.Reason]++
	}
	all := slices.Concat(removed, refused, spared, rest)
	report.Images = all[:fitting(all, r.reportLimit)]
	report.Omitted = int32(len(all) - len(report.Images))
	for _, entry := range r.entries {
		if !found[entry] && len(report.NotOnNode) < maxNotOnNode {
			report.NotOnNode, found[entry] = append(report.NotOnNode, brief.Cut(entry, maxText)), true
		}
	}
	return report
}

// offerOf lists for a scanner the images that could go. Nothing counts as removed yet.
func offerOf(outcomes []v1alpha1.ImageOutcome) v1alpha1.CleanupReport {
	var offer []v1alpha1.ImageOutcome
	for _, outcome := range outcomes {
		if outcome.Removed {
			offer = append(offer, v1alpha1.ImageOutcome{LocalImage: outcome.LocalImage})
		}
	}
	offer = offer[:fitting(offer, v1alpha1.MaxReportLimit)]
	return v1alpha1.CleanupReport{Kept: int32(len(outcomes)), Images: offer, Omitted: int32(len(outcomes) - len(offer))}
}

func summary(report v1alpha1.CleanupReport, dryRun bool) string {
	text := fmt.Sprintf("removed %d of %d images", report.Removed, report.Removed+report.Kept)
	if dryRun {
		text = "would have " + text
	}
	if count := report.KeptBy[v1alpha1.KeptRefused]; count > 0 {
		text += fmt.Sprintf("; the runtime failed to remove %d", count)
	}
	if count := report.KeptBy[v1alpha1.KeptNotReached]; count > 0 {
		text += fmt.Sprintf("; the time for removals ran out with %d left", count)
	}
	return text
}
