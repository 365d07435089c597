# The mutating webhook also validates.
mutating:
- name: mcontainerrecreaterequest.kb.io
  path: /mutate-apps-kruise-io-containerrecreaterequest
  rules:
  - {apiGroups: [apps.kruise.io], apiVersions: [v1alpha1, v1beta1], resources: [containerrecreaterequests], operations: [CREATE, UPDATE], scope: "*"}
rights:
- for: manager
  rules:
  - {apiGroups: [apps.kruise.io], resources: [containerrecreaterequests], verbs: [list, watch, patch, delete]}
  - {apiGroups: [apps.kruise.io], resources: [containerrecreaterequests/status], verbs: [patch]}
- for: manager
  gates: [KruiseDaemon]
  rules:
  - {apiGroups: [""], resources: [nodes], verbs: [get]}
- for: agent
  rules:
  - {apiGroups: [apps.kruise.io], resources: [containerrecreaterequests], verbs: [list, watch]}
  - {apiGroups: [apps.kruise.io], resources: [containerrecreaterequests/status], verbs: [update]}
