mutating:
- name: mstatefulset.kb.io
  path: /mutate-apps-kruise-io-statefulset
  rules:
  - {apiGroups: [apps.kruise.io], apiVersions: [v1alpha1, v1beta1], resources: [statefulsets], operations: [CREATE, UPDATE], scope: "*"}
validating:
- name: vstatefulset.kb.io
  path: /validate-apps-kruise-io-statefulset
  rules:
  - {apiGroups: [apps.kruise.io], apiVersions: [v1alpha1, v1beta1], resources: [statefulsets], operations: [CREATE, UPDATE], scope: "*"}
# Only a set that asked for protection needs the manager in order to be deleted.
- name: vstatefulsetdelete.kb.io
  path: /validate-apps-kruise-io-statefulset
  rules:
  - {apiGroups: [apps.kruise.io], apiVersions: [v1alpha1, v1beta1], resources: [statefulsets], operations: [DELETE], scope: "*"}
  writes: true
  objectSelector:
    matchExpressions:
    - {key: policy.kruise.io/delete-protection, operator: Exists}
rights:
- for: manager
  rules:
  - {apiGroups: [apps.kruise.io], resources: [statefulsets], verbs: [get, list, watch]}
  - {apiGroups: [apps.kruise.io], resources: [statefulsets/status], verbs: [patch]}
  # Owner references with blockOwnerDeletion need this where the server enforces them.
  - {apiGroups: [apps.kruise.io], resources: [statefulsets/finalizers], verbs: [update]}
- for: manager
  gates: [StatefulSetAutoResizePVCGate]
  rules:
  - {apiGroups: [storage.k8s.io], resources: [storageclasses], verbs: [get, list]}
