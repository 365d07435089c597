mutating:
- name: mdaemonset.kb.io
  path: /mutate-apps-kruise-io-daemonset
  rules:
  - {apiGroups: [apps.kruise.io], apiVersions: [v1alpha1, v1beta1], resources: [daemonsets], operations: [CREATE, UPDATE], scope: "*"}
validating:
- name: vdaemonset.kb.io
  path: /validate-apps-kruise-io-daemonset
  rules:
  - {apiGroups: [apps.kruise.io], apiVersions: [v1alpha1, v1beta1], resources: [daemonsets], operations: [CREATE, UPDATE], scope: "*"}
rights:
- for: manager
  rules:
  - {apiGroups: [apps.kruise.io], resources: [daemonsets], verbs: [get, list, watch]}
  - {apiGroups: [apps.kruise.io], resources: [daemonsets/status], verbs: [patch]}
  # Owner references with blockOwnerDeletion need this where the server enforces them.
  - {apiGroups: [apps.kruise.io], resources: [daemonsets/finalizers], verbs: [update]}
  # A pod leaves a node only once the API server confirms that it must.
  - {apiGroups: [""], resources: [nodes], verbs: [get]}
