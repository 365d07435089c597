mutating:
- name: muniteddeployment.kb.io
  path: /mutate-apps-kruise-io-uniteddeployment
  rules:
  - {apiGroups: [apps.kruise.io], apiVersions: [v1alpha1, v1beta1], resources: [uniteddeployments], operations: [CREATE, UPDATE], scope: "*"}
validating:
- name: vuniteddeployment.kb.io
  path: /validate-apps-kruise-io-uniteddeployment
  rules:
  - {apiGroups: [apps.kruise.io], apiVersions: [v1alpha1, v1beta1], resources: [uniteddeployments], operations: [CREATE, UPDATE], scope: "*"}
# Only one that asked for protection needs the manager in order to be deleted.
- name: vuniteddeploymentdelete.kb.io
  path: /validate-apps-kruise-io-uniteddeployment
  rules:
  - {apiGroups: [apps.kruise.io], apiVersions: [v1alpha1, v1beta1], resources: [uniteddeployments], operations: [DELETE], scope: "*"}
  writes: true
  objectSelector:
    matchExpressions:
    - {key: policy.kruise.io/delete-protection, operator: Exists}
rights:
- for: manager
  rules:
  - {apiGroups: [apps.kruise.io], resources: [uniteddeployments], verbs: [get, list, watch]}
  # Owner references with blockOwnerDeletion need the second where the server enforces them.
  - {apiGroups: [apps.kruise.io], resources: [uniteddeployments/status, uniteddeployments/finalizers], verbs: [update]}
  - {apiGroups: [apps.kruise.io], resources: [clonesets, statefulsets], verbs: [list, watch, create, update, delete]}
  - {apiGroups: [apps], resources: [deployments, statefulsets], verbs: [list, watch, create, update, delete]}
