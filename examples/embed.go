// Package examples carries the sample manifests that the refit command uses.
package examples

import _ "embed"

// CloneSet is the manifest that the demo rolls by default.
//
//go:embed cloneset.yaml
var CloneSet string
