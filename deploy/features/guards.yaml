mutating:
- name: mpodunavailablebudget.kb.io
  path: /mutate-policy-kruise-io-podunavailablebudget
  rules:
  - {apiGroups: [policy.kruise.io], apiVersions: [v1beta1], resources: [podunavailablebudgets], operations: [UPDATE], scope: "*"}
validating:
- name: vpodunavailablebudget.kb.io
  path: /validate-policy-kruise-io-podunavailablebudget
  rules:
  - {apiGroups: [policy.kruise.io], apiVersions: [v1alpha1, v1beta1], resources: [podunavailablebudgets], operations: [CREATE, UPDATE], scope: "*"}
# It may fail closed, since it sees only objects that asked for protection.
- name: vdeletion.kb.io
  path: /validate-deletion
  reach: users
  writes: true
  rules:
  - {apiGroups: [""], apiVersions: [v1], resources: [namespaces, services], operations: [DELETE], scope: "*"}
  - {apiGroups: [apps], apiVersions: [v1], resources: [deployments, replicasets, statefulsets], operations: [DELETE], scope: "*"}
  - {apiGroups: [networking.k8s.io], apiVersions: [v1], resources: [ingresses], operations: [DELETE], scope: "*"}
  - {apiGroups: [apiextensions.k8s.io], apiVersions: [v1], resources: [customresourcedefinitions], operations: [DELETE], scope: "*"}
  objectSelector: &protected
    matchExpressions:
    - {key: policy.kruise.io/delete-protection, operator: Exists}
# The manager gives this one rules while protection is off, to say so.
- {name: vprotectionoff.kb.io, path: /validate-deletion, optional: true, objectSelector: *protected}
rights:
- for: manager
  gates: [PodUnavailableBudgetDeleteGate]
  rules: &budgets
  - {apiGroups: [policy.kruise.io], resources: [podunavailablebudgets], verbs: [get, list, watch]}
  - {apiGroups: [policy.kruise.io], resources: [podunavailablebudgets/status], verbs: [update]}
  - {apiGroups: [apps], resources: [deployments, replicasets, statefulsets], verbs: [get, list, watch]}
  - {apiGroups: [""], resources: [replicationcontrollers], verbs: [get, list, watch]}
  - {apiGroups: ["*"], resources: ["*/scale"], verbs: [get]}
- for: manager
  gates: [PodUnavailableBudgetUpdateGate]
  rules: *budgets
- for: manager
  in: system
  rules:
  - {apiGroups: [""], resources: [configmaps], resourceNames: [kruise-configuration], verbs: [get]}
- for: manager
  gates: [DeletionProtectionForCRDCascadingGate]
  rules:
  - {apiGroups: ["*"], resources: ["*"], verbs: [list]}
