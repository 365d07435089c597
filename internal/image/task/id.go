// Package task is what the manager and the agents agree on about one pull: a
// tag entry of a NodeImage, who waits for it, and how its status is read.
package task

import "strings"

// MaxRepositories is the most keys that a NodeImage may have.
const MaxRepositories = 256

// ID is a task's place in a NodeImage.
type ID struct {
	Repository string
	// Tag may also be a digest.
	Tag string
}

// String is the reference to pull.
func (id ID) String() string {
	if strings.Contains(id.Tag, ":") {
		return id.Repository + "@" + id.Tag
	}
	return id.Repository + ":" + id.Tag
}
