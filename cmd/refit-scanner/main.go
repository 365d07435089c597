// Command refit-scanner is a scanner in Eraser's sense. It condemns the images in which Trivy finds vulnerabilities.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/pflag"

	"refit.dev/refit/internal/image/scan"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := scan.Run(ctx, os.Args[1:], os.Getenv)
	stop()
	if err != nil && !errors.Is(err, pflag.ErrHelp) {
		fmt.Fprintln(os.Stderr, "refit-scanner:", err)
		os.Exit(1)
	}
}
