{{- if (include "refit.gates" . | fromJson).KruiseDaemon }}
{{- $cleanup := .Values.cleanup | default dict }}
# Scanners' pods run as this account. It has no rights.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: eraser-imagejob-pods
  namespace: {{ include "refit.namespace" . }}
  labels: {{- include "refit.labels" . | nindent 4 }}
automountServiceAccountToken: false
{{- with $cleanup.config }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: eraser-manager-config
  namespace: {{ include "refit.namespace" $ }}
  labels: {{- include "refit.labels" $ | nindent 4 }}
data:
  controller_manager_config.yaml: {{ merge (deepCopy .) (dict "apiVersion" "eraser.sh/v1alpha3" "kind" "EraserConfig") | toYaml | toJson }}
{{- end }}
{{- with $cleanup.exclude }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: refit-excluded-images
  namespace: {{ include "refit.namespace" $ }}
  labels:
    {{- include "refit.labels" $ | nindent 4 }}
    eraser.sh/exclude.list: "true"
data:
  excluded.json: {{ dict "excluded" . | toJson | toJson }}
{{- end }}
---
# RBAC cannot grant one taint alone.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: refit-manager-nodes
  labels: {{- include "refit.labels" . | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    matchPolicy: Equivalent
    namespaceSelector: {}
    objectSelector: {}
    resourceRules:
    - {apiGroups: [""], apiVersions: ["*"], resources: [nodes], operations: [UPDATE], scope: "*"}
  matchConditions:
  - name: manager
    expression: request.userInfo.username == 'system:serviceaccount:{{ .Values.installation.namespace }}:refit-manager'
  validations:
  - expression: |-
      object.spec.?taints.orValue([]) == oldObject.spec.?taints.orValue([]).filter(taint, taint.key != 'refit.dev/images-not-ready') &&
      object.spec.?unschedulable == oldObject.spec.?unschedulable &&
      object.spec.?podCIDRs == oldObject.spec.?podCIDRs &&
      object.spec.?providerID == oldObject.spec.?providerID &&
      object.metadata.?labels == oldObject.metadata.?labels &&
      object.metadata.?annotations == oldObject.metadata.?annotations &&
      object.metadata.?finalizers == oldObject.metadata.?finalizers &&
      object.metadata.?ownerReferences == oldObject.metadata.?ownerReferences
    reason: Forbidden
    message: the manager may change nothing of a node but remove the taint refit.dev/images-not-ready
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: refit-manager-nodes
  labels: {{- include "refit.labels" . | nindent 4 }}
spec:
  policyName: refit-manager-nodes
  validationActions: [Deny]
{{- end }}
