# CPU, memory and NUMA affinity. The CRDs validate, so there are no webhooks.
rights:
- for: manager
  gates: [ContainerAffinity]
  rules:
  - {apiGroups: [refit.dev], resources: [affinitypolicies], verbs: [list, watch]}
  - {apiGroups: [refit.dev], resources: [affinitypolicies/status], verbs: [update]}
  - {apiGroups: [refit.dev], resources: [nodetopologies], verbs: [list, watch, create, update, delete]}
  # Not the agent's right: an eviction names no node, so no admission policy could confine it.
  - {apiGroups: [""], resources: [pods/eviction], verbs: [create]}
  - {apiGroups: [""], resources: [pods], verbs: [get]}
  # To wait for CRDs that are installed late.
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    resourceNames: [affinitypolicies.refit.dev, nodetopologies.refit.dev]
    verbs: [list, watch]
- for: agent
  gates: [ContainerAffinity]
  rules:
  # An agent that is stopped tells by the loss of get that the feature was turned off.
  - {apiGroups: [refit.dev], resources: [nodetopologies], verbs: [get, list, watch]}
  - {apiGroups: [refit.dev], resources: [nodetopologies/status], verbs: [patch]}
  - {apiGroups: [""], resources: [pods/status], verbs: [patch]}
