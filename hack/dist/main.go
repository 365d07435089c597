// Command dist builds a release, or pushes its image. `make dist` and `make push` run it.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"

	"refit.dev/refit/internal/dist"
	"refit.dev/refit/internal/version"
)

func main() {
	options := dist.Options{Stage: "bin", Progress: os.Stderr}
	flag.StringVar(&options.Out, "out", "dist", "directory of the release's files")
	flag.StringVar(&options.Version, "version", version.Development, "the release, such as v1.2.3")
	flag.BoolVar(&options.Local, "local", false, "build only for this machine's platform")
	flag.StringVar(&options.WindowsBase, "windows-base", "", "HostProcess base image to use in place of generated registry hives")
	target := flag.String("push", "", "push the image already built to this repository")
	flag.Parse()
	if err := run(context.Background(), options, *target); err != nil {
		fmt.Fprintln(os.Stderr, "dist:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, options dist.Options, target string) error {
	if target == "" {
		return dist.Build(ctx, options)
	}
	pushed, err := dist.Push(ctx, filepath.Join(options.Out, "refit-image.tar"), target)
	if err == nil {
		fmt.Println("Pushed. Install it with: refit install --image", pushed)
	}
	return err
}
