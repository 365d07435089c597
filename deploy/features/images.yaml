mutating:
- name: mnodeimage.kb.io
  path: /mutate-apps-kruise-io-nodeimage
  rules:
  - {apiGroups: [apps.kruise.io], apiVersions: [v1alpha1, v1beta1], resources: [nodeimages], operations: [CREATE, UPDATE], scope: "*"}
- name: mimagepulljob-v1beta1.kb.io
  path: /mutate-apps-kruise-io-imagepulljob
  rules:
  - {apiGroups: [apps.kruise.io], apiVersions: [v1alpha1, v1beta1], resources: [imagepulljobs], operations: [CREATE, UPDATE], scope: "*"}
- name: mimagelistpulljob-v1beta1.kb.io
  path: /mutate-apps-kruise-io-imagelistpulljob
  rules:
  - {apiGroups: [apps.kruise.io], apiVersions: [v1alpha1, v1beta1], resources: [imagelistpulljobs], operations: [CREATE, UPDATE], scope: "*"}
validating:
- name: vnodeimage.kb.io
  path: /validate-apps-kruise-io-nodeimage
  rules:
  - {apiGroups: [apps.kruise.io], apiVersions: [v1alpha1, v1beta1], resources: [nodeimages], operations: [CREATE, UPDATE], scope: "*"}
- name: vimagepulljob-v1beta1.kb.io
  path: /validate-apps-kruise-io-imagepulljob
  rules:
  - {apiGroups: [apps.kruise.io], apiVersions: [v1alpha1, v1beta1], resources: [imagepulljobs], operations: [CREATE, UPDATE], scope: "*"}
- name: vimagelistpulljob-v1beta1.kb.io
  path: /validate-apps-kruise-io-imagelistpulljob
  rules:
  - {apiGroups: [apps.kruise.io], apiVersions: [v1alpha1, v1beta1], resources: [imagelistpulljobs], operations: [CREATE, UPDATE], scope: "*"}
rights:
- for: manager
  gates: [KruiseDaemon]
  rules:
  - {apiGroups: [apps.kruise.io], resources: [nodeimages], verbs: [get, list, watch, create, patch, delete]}
  - {apiGroups: [apps.kruise.io], resources: [nodeimages/status], verbs: [patch]}
  # A NodeImage or a task goes only once the API server confirms that its node or job has.
  - {apiGroups: [""], resources: [nodes], verbs: [get]}
  - {apiGroups: [apps.kruise.io], resources: [imagepulljobs], verbs: [get]}
- for: manager
  gates: [KruiseDaemon]
  in: secrets
  rules:
  - {apiGroups: [""], resources: [secrets], verbs: [get]}
- for: manager
  gates: [ImagePullJobGate]
  rules:
  - {apiGroups: [apps.kruise.io], resources: [imagepulljobs], verbs: [list, watch, create, patch, delete]}
  - {apiGroups: [apps.kruise.io], resources: [imagelistpulljobs], verbs: [list, watch, patch, delete]}
  - {apiGroups: [apps.kruise.io], resources: [imagepulljobs/status, imagelistpulljobs/status], verbs: [patch]}
  - {apiGroups: [apps.kruise.io], resources: [imagelistpulljobs/finalizers], verbs: [update]}
  # A job may name a Secret of any namespace that it is in. They are read by name, never listed or watched.
  - {apiGroups: [""], resources: [secrets], verbs: [get]}
- for: manager
  gates: [ImagePullJobGate]
  in: secrets
  rules:
  - {apiGroups: [""], resources: [secrets], verbs: [list, create, update, delete]}
- for: agent
  gates: [KruiseDaemon]
  rules:
  - {apiGroups: [apps.kruise.io], resources: [nodeimages], verbs: [list, watch]}
  - {apiGroups: [apps.kruise.io], resources: [nodeimages/status], verbs: [patch]}
- for: agent
  gates: [KruiseDaemon]
  in: secrets
  rules:
  - {apiGroups: [""], resources: [secrets], verbs: [get]}
