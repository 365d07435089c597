validating:
- name: vpodprobemarker.kb.io
  path: /validate-apps-kruise-io-podprobemarker
  rules:
  - {apiGroups: [apps.kruise.io], apiVersions: [v1alpha1], resources: [podprobemarkers], operations: [CREATE, UPDATE], scope: "*"}
rights:
# With the gate off, deleted markers still lose their finalizer.
- for: manager
  rules:
  - {apiGroups: [apps.kruise.io], resources: [podprobemarkers], verbs: [list, watch, patch]}
  # To wait for CRDs that are installed late.
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    resourceNames: [podprobemarkers.apps.kruise.io, nodepodprobes.apps.kruise.io]
    verbs: [list, watch]
- for: manager
  gates: [PodProbeMarkerGate]
  rules:
  - {apiGroups: [apps.kruise.io], resources: [podprobemarkers/status], verbs: [patch]}
  - {apiGroups: [apps.kruise.io], resources: [nodepodprobes], verbs: [list, watch, create, patch, delete]}
- for: agent
  gates: [PodProbeMarkerGate]
  rules:
  - {apiGroups: [apps.kruise.io], resources: [nodepodprobes], verbs: [list, watch]}
  - {apiGroups: [apps.kruise.io], resources: [nodepodprobes/status], verbs: [patch]}
