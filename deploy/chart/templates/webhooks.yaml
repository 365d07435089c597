{{- /* caBundle is left out: it belongs to the manager, or to an outside issuer. */}}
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
  rules:
  {{- range .rules }}
  - {{ merge . (dict "scope" "*") | toJson }}
  {{- end }}
  {{- with .objectSelector }}
  objectSelector: {{- toYaml . | nindent 4 }}
  {{- end }}
  failurePolicy: Fail
  matchPolicy: Equivalent
  sideEffects: None
  timeoutSeconds: 30
  admissionReviewVersions: [v1, v1beta1]
{{- end }}
{{- end }}
{{- end }}
