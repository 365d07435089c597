mutating:
- name: mbroadcastjob.kb.io
  path: /mutate-apps-kruise-io-broadcastjob
  rules:
  - {apiGroups: [apps.kruise.io], apiVersions: [v1alpha1, v1beta1], resources: [broadcastjobs], operations: [CREATE, UPDATE], scope: "*"}
- name: madvancedcronjob.kb.io
  path: /mutate-apps-kruise-io-advancedcronjob
  rules:
  - {apiGroups: [apps.kruise.io], apiVersions: [v1alpha1, v1beta1], resources: [advancedcronjobs], operations: [CREATE, UPDATE], scope: "*"}
validating:
- name: vbroadcastjob.kb.io
  path: /validate-apps-kruise-io-broadcastjob
  rules:
  - {apiGroups: [apps.kruise.io], apiVersions: [v1alpha1, v1beta1], resources: [broadcastjobs], operations: [CREATE, UPDATE], scope: "*"}
- name: vadvancedcronjob.kb.io
  path: /validate-apps-kruise-io-advancedcronjob
  rules:
  - {apiGroups: [apps.kruise.io], apiVersions: [v1alpha1, v1beta1], resources: [advancedcronjobs], operations: [CREATE, UPDATE], scope: "*"}
- name: vephemeraljobs.kb.io
  path: /validate-apps-kruise-io-v1alpha1-ephemeraljob
  rules:
  - {apiGroups: [apps.kruise.io], apiVersions: [v1alpha1], resources: [ephemeraljobs], operations: [CREATE, UPDATE], scope: "*"}
rights:
- for: manager
  rules:
  - {apiGroups: [apps.kruise.io], resources: [advancedcronjobs], verbs: [get, list, watch]}
  - {apiGroups: [apps.kruise.io], resources: [broadcastjobs], verbs: [get, list, watch, create, delete]}
  - {apiGroups: [apps.kruise.io], resources: [ephemeraljobs], verbs: [get, list, watch, patch, delete]}
  - {apiGroups: [apps.kruise.io], resources: [advancedcronjobs/status, broadcastjobs/status, ephemeraljobs/status], verbs: [patch]}
  # Owner references with blockOwnerDeletion need this where the server enforces them.
  - {apiGroups: [apps.kruise.io], resources: [advancedcronjobs/finalizers, broadcastjobs/finalizers], verbs: [update]}
  - {apiGroups: [batch], resources: [jobs], verbs: [get, list, watch, create, delete]}
  - {apiGroups: [""], resources: [pods/ephemeralcontainers], verbs: [patch]}
  # A pod leaves a node only once the API server confirms that it must.
  - {apiGroups: [""], resources: [nodes], verbs: [get]}
- for: manager
  gates: [ImagePullJobGate]
  rules:
  - {apiGroups: [apps.kruise.io], resources: [imagelistpulljobs], verbs: [get, list, watch, create, delete]}
