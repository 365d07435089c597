{{/* The manager's rights to its certificates and its Lease, in the form of a file of features/. Takes the gates. */}}
{{- define "refit.managerRights" -}}
{{- $verbs := .EnableExternalCerts | ternary "[get, list, watch]" "[get, list, watch, patch]" -}}
rights:
- for: manager
  rules:
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    resourceNames:
    - podunavailablebudgets.policy.kruise.io
    - advancedcronjobs.apps.kruise.io
    - broadcastjobs.apps.kruise.io
    - clonesets.apps.kruise.io
    - containerrecreaterequests.apps.kruise.io
    - daemonsets.apps.kruise.io
    - imagelistpulljobs.apps.kruise.io
    - imagepulljobs.apps.kruise.io
    - nodeimages.apps.kruise.io
    - persistentpodstates.apps.kruise.io
    - resourcedistributions.apps.kruise.io
    - sidecarsets.apps.kruise.io
    - statefulsets.apps.kruise.io
    - uniteddeployments.apps.kruise.io
    - workloadspreads.apps.kruise.io
    verbs: {{ $verbs }}
- for: manager
  in: system
  rules:
  - {apiGroups: [""], resources: [secrets], resourceNames: [kruise-webhook-certs], verbs: {{ $verbs }}}
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [kruise-manager], verbs: [get, update]}
  # Creation cannot be limited by name.
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
  {{- if not .EnableExternalCerts }}
  - {apiGroups: [""], resources: [secrets], verbs: [create]}
  {{- end }}
{{- end -}}
