// Package version says which release of Refit this is.
package version

// Development is the version of a build that is not a release.
const Development = "dev"

// release is set by the linker.
var release = Development

// Current returns a tag such as v1.2.3, or Development. It is also the image's tag.
func Current() string { return release }

// LinkerFlag is the value for -ldflags that makes Current return version.
func LinkerFlag(version string) string {
	return "-X refit.dev/refit/internal/version.release=" + version
}
