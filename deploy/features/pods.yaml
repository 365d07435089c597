# Entries without rules match nothing until the manager aims them at the pods that need it.
mutating:
- {name: mpod.kb.io, path: /mutate-pod, reach: pods, writes: true}
- {name: mpodoptional.kb.io, path: /mutate-pod, reach: pods, writes: true, optional: true}
- name: mscopeprobe.kb.io
  path: /validate-scope
  objectSelector:
    matchExpressions:
    - {key: refit.dev/mutating-scope, operator: Exists}
validating:
- {name: vpod.kb.io, path: /validate-pod, reach: pods, writes: true}
- {name: vpodeviction.kb.io, path: /validate-pod, reach: pods, writes: true}
- name: vscopeprobe.kb.io
  path: /validate-scope
  objectSelector:
    matchExpressions:
    - {key: refit.dev/validating-scope, operator: Exists}
# Widens the entries above before an object that selects pods is stored.
- name: vscope.kb.io
  path: /validate-scope
  writes: true
  rules:
  - {apiGroups: [apps.kruise.io], apiVersions: [v1beta1], resources: [sidecarsets, workloadspreads, persistentpodstates], operations: [CREATE, UPDATE], scope: "*"}
  - {apiGroups: [apps.kruise.io], apiVersions: [v1alpha1], resources: [podprobemarkers], operations: [CREATE, UPDATE], scope: "*"}
  - {apiGroups: [policy.kruise.io], apiVersions: [v1beta1], resources: [podunavailablebudgets], operations: [CREATE, UPDATE], scope: "*"}
rights:
- for: manager
  rules:
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
    resourceNames: [kruise-mutating-webhook-configuration, kruise-validating-webhook-configuration]
    verbs: [get, list, watch, patch]
- for: manager
  gates: [PodWebhook]
  rules:
  - {apiGroups: [apps.kruise.io], resources: [sidecarsets], verbs: [get, list, watch]}
- for: manager
  gates: [EnablePodProbeMarkerOnServerless]
  rules:
  - {apiGroups: [apps.kruise.io], resources: [podprobemarkers], verbs: [get]}
