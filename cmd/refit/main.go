// Command refit is Refit's command line.
package main

import (
	"context"
	"os"

	"refit.dev/refit/internal/cli"
)

func main() {
	os.Exit(cli.Main(context.Background(), os.Args, os.Stdin, os.Stdout, os.Stderr))
}
