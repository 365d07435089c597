{{- $gates := include "refit.gates" . | fromJson }}
{{- $rights := (include "refit.managerRights" $gates | fromYaml).rights }}
{{- range $path, $_ := .Files.Glob "features/*.yaml" }}
  {{- range ($.Files.Get $path | fromYaml).rights }}
    {{- $on := true }}
    {{- range .gates }}{{ $on = and $on (get $gates .) }}{{ end }}
    {{- if $on }}{{ $rights = append $rights . }}{{ end }}
  {{- end }}
{{- end }}

{{- range $program := $gates.KruiseDaemon | ternary (list "manager" "agent") (list "manager") }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: refit-{{ $program }}
  namespace: {{ include "refit.namespace" $ }}
  labels: {{- include "refit.labels" $ | nindent 4 }}

{{- range $in, $namespace := dict "" "" "system" $.Values.installation.namespace "secrets" "kruise-daemon-config" }}
{{- $rules := list }}
{{- range $rights }}
  {{- if and (eq .for $program) (eq (.in | default "") $in) }}{{ $rules = concat $rules .rules }}{{ end }}
{{- end }}
{{- if $rules }}
{{- $kind := $in | empty | ternary "ClusterRole" "Role" }}
{{- $name := list "refit" $program $in | compact | join "-" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata:
  name: {{ $name }}
  {{- with $namespace }}
  namespace: {{ quote . }}
  {{- end }}
  labels: {{- include "refit.labels" $ | nindent 4 }}
rules:
{{- range uniq $rules }}
- {{ toJson . }}
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata:
  name: {{ $name }}
  {{- with $namespace }}
  namespace: {{ quote . }}
  {{- end }}
  labels: {{- include "refit.labels" $ | nindent 4 }}
  {{- if eq $name "refit-manager" }}
  annotations:
    # How refit status tells a workload that was deleted from one that was never installed.
    refit.dev/workloads: {{ include "refit.workloads" $ | quote }}
  {{- end }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: {{ $name }}}
subjects:
- {kind: ServiceAccount, name: refit-{{ $program }}, namespace: {{ include "refit.namespace" $ }}}
{{- end }}
{{- end }}
{{- end }}
