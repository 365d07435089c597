validating:
- name: vworkloadspread.kb.io
  path: /validate-apps-kruise-io-workloadspread
  rules:
  - {apiGroups: [apps.kruise.io], apiVersions: [v1alpha1, v1beta1], resources: [workloadspreads], operations: [CREATE, UPDATE], scope: "*"}
- name: vpersistentpodstate.kb.io
  path: /validate-apps-kruise-io-persistentpodstate
  rules:
  - {apiGroups: [apps.kruise.io], apiVersions: [v1alpha1, v1beta1], resources: [persistentpodstates], operations: [CREATE, UPDATE], scope: "*"}
# Rights on allow-listed kinds are for the cluster's operator to grant.
rights:
- for: manager
  gates: [WorkloadSpread]
  rules:
  - {apiGroups: [apps.kruise.io], resources: [workloadspreads], verbs: [get, list, watch]}
  - {apiGroups: [apps.kruise.io], resources: [workloadspreads/status], verbs: [update]}
  - {apiGroups: [apps], resources: [deployments, replicasets], verbs: [get, list, watch]}
  - {apiGroups: [batch], resources: [jobs], verbs: [get, list, watch]}
  - {apiGroups: [authorization.k8s.io], resources: [subjectaccessreviews], verbs: [create]}
- for: manager
  rules:
  - {apiGroups: [apps.kruise.io], resources: [persistentpodstates], verbs: [get, list, watch, create, update, delete]}
  - {apiGroups: [apps.kruise.io], resources: [persistentpodstates/status], verbs: [update]}
  - {apiGroups: [apps], resources: [statefulsets], verbs: [get, list, watch]}
- for: manager
  in: system
  rules:
  - {apiGroups: [""], resources: [configmaps], resourceNames: [kruise-configuration], verbs: [get, list, watch]}
