mutating:
- name: msidecarset.kb.io
  path: /mutate-apps-kruise-io-sidecarset
  rules:
  - {apiGroups: [apps.kruise.io], apiVersions: [v1alpha1, v1beta1], resources: [sidecarsets], operations: [CREATE, UPDATE], scope: "*"}
validating:
- name: vsidecarset.kb.io
  path: /validate-apps-kruise-io-sidecarset
  rules:
  - {apiGroups: [apps.kruise.io], apiVersions: [v1alpha1, v1beta1], resources: [sidecarsets], operations: [CREATE, UPDATE], scope: "*"}
rights:
- for: manager
  rules:
  - {apiGroups: [apps.kruise.io], resources: [sidecarsets], verbs: [get, list, watch]}
  - {apiGroups: [apps.kruise.io], resources: [sidecarsets/status], verbs: [patch]}
  # Owner references with blockOwnerDeletion need this where the server enforces them.
  - {apiGroups: [apps.kruise.io], resources: [sidecarsets/finalizers], verbs: [update]}
  - {apiGroups: [""], resources: [namespaces], verbs: [get, list, watch]}
- for: manager
  in: system
  rules:
  - {apiGroups: [""], resources: [configmaps], resourceNames: [kruise-configuration], verbs: [get]}
# Launch barriers are named after their pods, so no rule can name them.
- for: manager
  gates: [PodWebhook]
  rules:
  - {apiGroups: [""], resources: [configmaps], verbs: [get, list, watch, create, update]}
- for: manager
  gates: [SidecarTerminator]
  rules:
  - {apiGroups: [apps.kruise.io], resources: [containerrecreaterequests], verbs: [create]}
