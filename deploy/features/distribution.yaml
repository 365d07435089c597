validating:
- name: vresourcedistribution.kb.io
  path: /validate-apps-kruise-io-resourcedistribution
  rules:
  - {apiGroups: [apps.kruise.io], apiVersions: [v1alpha1, v1beta1], resources: [resourcedistributions], operations: [CREATE, UPDATE], scope: "*"}
rights:
- for: manager
  gates: [ResourceDistributionGate]
  rules:
  - {apiGroups: [apps.kruise.io], resources: [resourcedistributions], verbs: [get, list, watch]}
  # Owner references with blockOwnerDeletion need the second where the server enforces them.
  - {apiGroups: [apps.kruise.io], resources: [resourcedistributions/status, resourcedistributions/finalizers], verbs: [update]}
  - {apiGroups: [""], resources: [namespaces], verbs: [get, list, watch]}
  # Each watch names one object, but which is up to the users.
  - {apiGroups: [""], resources: [secrets, configmaps], verbs: [get, list, watch, create, update, delete]}
  # For --resourcedistribution-check-author.
  - {apiGroups: [authorization.k8s.io], resources: [subjectaccessreviews], verbs: [create]}
