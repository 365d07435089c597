{{- /* caBundle is left out: it belongs to the manager, or to an outside issuer. So do the rules of entries that have none here. */}}
{{- range $phase := list "mutating" "validating" }}
{{- $kind := printf "%sWebhookConfiguration" (title $phase) }}
{{- $name := printf "kruise-%s-webhook-configuration" $phase }}
{{- $live := dict }}
{{- if $.Values.externalManager }}
  {{- range (lookup "admissionregistration.k8s.io/v1" $kind "" $name).webhooks }}{{ $_ := set $live .name .clientConfig }}{{ end }}
{{- end }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: {{ $kind }}
metadata:
  name: {{ $name }}
  labels: {{- include "refit.labels" $ | nindent 4 }}
  {{- with $.Values.externalCerts.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
webhooks:
{{- range $path, $_ := $.Files.Glob "features/*.yaml" }}
{{- range index ($.Files.Get $path | fromYaml) $phase }}
- name: {{ .name }}
  clientConfig: {{- include "refit.clientConfig" (dict "root" $ "path" .path "live" (get $live .name | default dict)) | nindent 4 }}
  {{- with .rules }}
  rules:
  {{- range . }}
  - {{ merge . (dict "scope" "*") | toJson }}
  {{- end }}
  {{- end }}
  {{- with .reach }}
  namespaceSelector:
    matchExpressions:
    {{- if eq . "pods" }}
    - {key: kubernetes.io/metadata.name, operator: NotIn, values: {{ list "kube-system" $.Values.installation.namespace | uniq | toJson }}}
    - {key: control-plane, operator: NotIn, values: [openkruise]}
    {{- else }}
    - {key: kubernetes.io/metadata.name, operator: NotIn, values: [kube-system]}
    {{- end }}
  {{- end }}
  {{- with .objectSelector }}
  objectSelector: {{- toYaml . | nindent 4 }}
  {{- end }}
  failurePolicy: {{ if .optional }}Ignore{{ else }}Fail{{ end }}
  matchPolicy: Equivalent
  sideEffects: {{ if .writes }}NoneOnDryRun{{ else }}None{{ end }}
  timeoutSeconds: {{ if .optional }}1{{ else }}30{{ end }}
  admissionReviewVersions: [v1, v1beta1]
{{- end }}
{{- end }}
{{- end }}
