#!/usr/bin/env bash
# Runs under Wine the Windows build's tests of the agent, of `refit node`, of all that they import, and of the command line's reader and printer.
set -euo pipefail
wine=$(realpath "$(dirname "$0")/../lab/wine/wine.sh")
export GOOS=windows GOARCH=amd64 CGO_ENABLED=0

# Wine's server opens every socket, so one left running here would put the lab's programs on the wrong network.
trap '"$wine" --stop' EXIT

packages=$(go list -deps -f '{{if and .Module .Module.Main (or .TestGoFiles .XTestGoFiles)}}{{.ImportPath}}{{end}}' \
  ./cmd/refit-agent ./internal/node ./internal/cli/manifest ./internal/cli/terminal | grep -v /api/)
# shellcheck disable=SC2086 # one argument for each package
go test -vet off -timeout 5m -exec "'$wine'" $packages
