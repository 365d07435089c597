mutating:
- name: mcloneset.kb.io
  path: /mutate-apps-kruise-io-cloneset
  rules:
  - {apiGroups: [apps.kruise.io], apiVersions: [v1alpha1, v1beta1], resources: [clonesets], operations: [CREATE, UPDATE], scope: "*"}
validating:
- name: vcloneset.kb.io
  path: /validate-apps-kruise-io-cloneset
  rules:
  - {apiGroups: [apps.kruise.io], apiVersions: [v1alpha1, v1beta1], resources: [clonesets], operations: [CREATE, UPDATE], scope: "*"}
# Only a set that asked for protection needs the manager in order to be deleted.
- name: vclonesetdelete.kb.io
  path: /validate-apps-kruise-io-cloneset
  rules:
  - {apiGroups: [apps.kruise.io], apiVersions: [v1alpha1, v1beta1], resources: [clonesets], operations: [DELETE], scope: "*"}
  writes: true
  objectSelector:
    matchExpressions:
    - {key: policy.kruise.io/delete-protection, operator: Exists}
rights:
- for: manager
  rules:
  - {apiGroups: [apps.kruise.io], resources: [clonesets], verbs: [get, list, watch, patch]}
  - {apiGroups: [apps.kruise.io], resources: [clonesets/status], verbs: [patch]}
  # Owner references with blockOwnerDeletion need these where the server enforces them.
  - {apiGroups: [apps.kruise.io], resources: [clonesets/finalizers], verbs: [update]}
  - {apiGroups: [""], resources: [pods/finalizers], verbs: [update]}
