apiVersion: v2
name: refit
description: In-place rollouts, image pre-pull, container restarts and probes for Linux and Windows nodes
type: application
kubeVersion: ">=1.30.0-0"
# Packaging adds version and appVersion, the CRDs, and the webhooks and rights of deploy/features.
