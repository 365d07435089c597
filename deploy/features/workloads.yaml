# What all workloads need.
rights:
- for: manager
  rules:
  - {apiGroups: [""], resources: [pods, persistentvolumeclaims], verbs: [get, list, watch, create, patch, delete]}
  - {apiGroups: [""], resources: [pods/status], verbs: [patch]}
  - {apiGroups: [""], resources: [nodes], verbs: [list, watch]}
  - {apiGroups: [""], resources: [events], verbs: [create, patch]}
  # Templates are judged by a dry run.
  - {apiGroups: [""], resources: [podtemplates], verbs: [create]}
  - {apiGroups: [apps], resources: [controllerrevisions], verbs: [get, list, watch, create, update, delete]}
- for: manager
  gates: [InPlaceWorkloadVerticalScaling]
  rules:
  - {apiGroups: [""], resources: [pods/resize], verbs: [patch]}
