{{- if (include "refit.gates" . | fromJson).KruiseDaemon }}
# All agents share one service account. The node that a pod's token is bound to tells them apart.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: refit-agent
  labels: {{- include "refit.labels" . | nindent 4 }}
spec:
  failurePolicy: Fail
  # Atomic under server-side apply, so its defaults are written out.
  matchConstraints:
    matchPolicy: Equivalent
    namespaceSelector: {}
    objectSelector: {}
    resourceRules:
    - {apiGroups: [""], apiVersions: ["*"], resources: [pods/status], operations: [UPDATE], scope: "*"}
    - apiGroups: [apps.kruise.io]
      apiVersions: ["*"]
      resources: [nodeimages/status, nodepodprobes/status, containerrecreaterequests/status]
      operations: [UPDATE]
      scope: "*"
    - {apiGroups: [refit.dev], apiVersions: ["*"], resources: [nodecleanups/status, nodeimagepolicies/status, nodetopologies/status], operations: [UPDATE], scope: "*"}
  matchConditions:
  - name: agent
    expression: request.userInfo.username == 'system:serviceaccount:{{ .Values.installation.namespace }}:refit-agent'
  variables:
  - name: node
    expression: request.userInfo.?extra[?'authentication.kubernetes.io/node-name'][?0].orValue('')
  - name: isPod
    expression: request.resource.resource == 'pods'
  - name: home
    expression: |-
      variables.isPod || request.resource.resource == 'nodecleanups' ? oldObject.spec.?nodeName.orValue('') :
      request.resource.resource == 'containerrecreaterequests' ?
        oldObject.metadata.?labels[?'crr.apps.kruise.io/node-name'].orValue('') :
      oldObject.metadata.name
  - name: before
    expression: oldObject.metadata.?annotations.orValue({})
  - name: after
    expression: object.metadata.?annotations.orValue({})
  - name: statusBefore
    expression: oldObject.?status.orValue({})
  - name: statusAfter
    expression: object.?status.orValue({})
  validations:
  - expression: variables.node != '' && variables.home == variables.node
    reason: Forbidden
    message: an agent may write only to what is on the node that its token is bound to
  - expression: |-
      !variables.isPod || (
        variables.statusBefore.all(key, key == 'conditions' || key in variables.statusAfter) &&
        variables.statusAfter.all(key, key == 'conditions' ||
          (key in variables.statusBefore && variables.statusBefore[key] == variables.statusAfter[key])) &&
        object.?status.?conditions.orValue([]).filter(c, c.type != 'refit.dev/CPUsPinned') ==
          oldObject.?status.?conditions.orValue([]).filter(c, c.type != 'refit.dev/CPUsPinned') &&
        object.metadata.?labels == oldObject.metadata.?labels &&
        object.metadata.?finalizers == oldObject.metadata.?finalizers &&
        object.metadata.?ownerReferences == oldObject.metadata.?ownerReferences &&
        object.metadata.?generateName == oldObject.metadata.?generateName &&
        variables.before.all(key, key == 'apps.kruise.io/runtime-containers-meta' || key in variables.after) &&
        variables.after.all(key, key == 'apps.kruise.io/runtime-containers-meta' ||
          (key in variables.before && variables.before[key] == variables.after[key])))
    reason: Forbidden
    message: an agent may change nothing of a pod but the annotation apps.kruise.io/runtime-containers-meta and the condition refit.dev/CPUsPinned
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: refit-agent
  labels: {{- include "refit.labels" . | nindent 4 }}
spec:
  policyName: refit-agent
  validationActions: [Deny]
{{- end }}
