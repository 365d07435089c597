// Package safety decides what holds an image against removal. The manager and
// the agents share it, so that both give the same answer.
package safety

import (
	"slices"
	"strings"

	"refit.dev/refit/api/refit/v1alpha1"
)

// Guard collects what holds images. The zero value holds nothing.
type Guard struct {
	// AnyRegistry is for a runtime that looks a name without a registry up in several.
	AnyRegistry bool

	holds []v1alpha1.Hold
	// exact maps a full name or a digest's hex to the first hold on it.
	exact    map[string]int
	partial  []partial
	excluded []string
}

// partial is a hold that can fit several names or IDs.
type partial struct {
	hold               int
	idPrefix, nameTail string
}

// Hold protects whatever a runtime could take the reference to mean. Of several
// holds on an image, the first is reported.
func (g *Guard) Hold(reference string, reason v1alpha1.KeepReason, holder string) {
	if reference == "" {
		return
	}
	hold := len(g.holds)
	g.holds = append(g.holds, v1alpha1.Hold{Image: reference, Reason: reason, Holder: holder})
	name, digest, pinned := strings.Cut(reference, "@")
	if pinned {
		g.index(hexOf(digest), hold)
		if !hasTag(name) {
			return
		}
	} else if id := strings.TrimPrefix(reference, "sha256:"); id != "" && strings.Trim(id, "0123456789abcdef") == "" {
		if len(id) == 64 {
			g.index(id, hold)
			return
		}
		// containerd takes the start of an ID for the image.
		g.partial = append(g.partial, partial{hold: hold, idPrefix: id})
	}
	g.index(FullName(name), hold)
	if g.AnyRegistry && !hasRegistry(name) {
		g.partial = append(g.partial, partial{hold: hold, nameTail: "/" + withTag(name)})
	}
}

func (g *Guard) index(key string, hold int) {
	if g.exact == nil {
		g.exact = map[string]int{}
	}
	if _, held := g.exact[key]; !held {
		g.exact[key] = hold
	}
}

// Brief adds what the manager knows.
func (g *Guard) Brief(briefing *v1alpha1.Briefing) {
	g.excluded = append(g.excluded, briefing.Excluded...)
	for _, hold := range briefing.Holds {
		g.Hold(hold.Image, hold.Reason, hold.Holder)
	}
}

// Holding says what holds the image under any of its identifiers. The reason is empty if nothing does.
func (g *Guard) Holding(image v1alpha1.LocalImage) (reason v1alpha1.KeepReason, detail string) {
	keys := []string{hexOf(image.ID)}
	for _, name := range image.Names {
		keys = append(keys, FullName(name))
	}
	for _, digest := range Digests(image) {
		keys = append(keys, hexOf(digest))
	}
	first := len(g.holds)
	for _, key := range keys {
		if hold, held := g.exact[key]; held {
			first = min(first, hold)
		}
	}
	for _, p := range g.partial {
		if p.fits(image) {
			first = min(first, p.hold)
		}
	}
	if first < len(g.holds) {
		return g.holds[first].Reason, g.holds[first].Holder
	}
	identifiers := slices.Concat(Identifiers(image), image.Digests)
	for _, pattern := range g.excluded {
		if slices.ContainsFunc(identifiers, func(identifier string) bool { return covers(pattern, identifier) }) {
			return v1alpha1.KeptExcluded, pattern
		}
	}
	return "", ""
}

func (p partial) fits(image v1alpha1.LocalImage) bool {
	if p.idPrefix != "" {
		return strings.HasPrefix(hexOf(image.ID), p.idPrefix)
	}
	return slices.ContainsFunc(image.Names, func(name string) bool { return strings.HasSuffix(name, p.nameTail) })
}

// covers reads an exclusion as Eraser does. A pattern that ends in ":*" is cut at
// its first colon, which covers more than it seems to; a narrower reading would
// remove images that users' lists protect today.
func covers(pattern, identifier string) bool {
	switch {
	case strings.HasSuffix(pattern, "/*"):
		return strings.HasPrefix(identifier, pattern[:strings.IndexByte(pattern, '*')])
	case strings.HasSuffix(pattern, ":*"):
		return strings.HasPrefix(identifier, pattern[:strings.IndexByte(pattern, ':')])
	default:
		return pattern == identifier
	}
}
