// Command refit is Refit's command line.
package main

import (
	"context"
	"os"

	"refit.dev/refit/internal/cli"
)

func main() {
	os.Exit(cli.Run(context.Background(), os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}
