#!/usr/bin/env bash
# Refit in a lab. The make targets in mk/lab.mk run it, from the module's root.
#
#   lab.sh install DIR            build, load the image on each worker, and install or upgrade
#   lab.sh test DIR ARG...        go test with ARGs, the tests running on the control-plane host
#   lab.sh fresh DIR ARG...       both, in a new lab that is removed afterwards
set -euo pipefail
here=$(dirname "$(realpath "$0")") verb=${1:?usage: see the head of this file} dir=$(realpath -m "${2:?no DIR}")
shift 2
cluster=$here/cluster.sh
export CGO_ENABLED=0 # as for the image, so that Go compiles each package once

install() {
  go run ./hack/dist -local
  local home build
  for home in "$dir"/node*/; do
    home=$(basename "$home")
    "$cluster" on "$dir" "${home#node}" ctr -n k8s.io images import "$PWD/dist/refit-image.tar" >/dev/null
  done
  # The tag stays the same, so a variable makes the pods roll when the image has changed.
  build=sha256-$(sha256sum dist/refit-image.tar | cut -c-12)
  "$cluster" run "$dir" dist/refit install --timeout 3m \
    --set "featureGates=${GATES:-PreDownloadImageForInPlaceUpdate=true,SidecarTerminator=true,ContainerAffinity=true,PodUnavailableBudgetUpdateGate=true}" \
    --set daemon.affinity.linux=true \
    --set 'manager.extraArgs={--nodeimage-creation-delay=0s}' \
    --set "manager.extraEnvs[0].name=LAB_BUILD,manager.extraEnvs[0].value=$build" \
    --set "daemon.extraEnvs[0].name=LAB_BUILD,daemon.extraEnvs[0].value=$build"
}

# One package at a time: each serves the registry's port.
run_tests() { go test -tags e2e -count 1 -p 1 -parallel 4 -timeout 30m -exec "'$cluster' run '$dir'" "$@"; }

finish() {
  if (($? != 0)); then
    "$cluster" run "$dir" kubectl get pods -A -o wide || true
    "$cluster" run "$dir" kubectl logs -n kruise-system -l app.kubernetes.io/name=refit --prefix --tail -1 |
      grep '\] [EWF][0-9]\{4\} ' | tail -n 60 || true
  fi
  "$cluster" down "$dir"
}

case $verb in
install) install ;;
test) run_tests "$@" ;;
fresh)
  "$cluster" down "$dir"
  trap finish EXIT
  trap 'exit 130' INT TERM HUP
  "$cluster" up "$dir" 2
  install
  run_tests "$@"
  ;;
*) echo "unknown verb $verb" >&2; exit 2 ;;
esac
