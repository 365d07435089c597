{{- if .Values.installation.createNamespace }}
{{- range $name := list .Values.installation.namespace "kruise-daemon-config" | uniq }}
{{- $live := lookup "v1" "Namespace" "" $name }}
{{- $owner := dig "metadata" "annotations" dict $live }}
{{- $ours := and (eq (get $owner "meta.helm.sh/release-name") $.Release.Name) (eq (get $owner "meta.helm.sh/release-namespace") $.Release.Namespace) }}
{{- /* Helm needs the release's own namespace before it reads the chart's objects. */}}
{{- if and (ne $name $.Release.Namespace) (or (not $live) $ours) }}
---
apiVersion: v1
kind: Namespace
metadata:
  name: {{ quote $name }}
  labels:
    {{- include "refit.labels" $ | nindent 4 }}
    {{- if eq $name $.Values.installation.namespace }}
    # The agent needs the host's network and the runtime's socket.
    pod-security.kubernetes.io/enforce: privileged
    {{- end }}
  annotations:
    helm.sh/resource-policy: keep
{{- end }}
{{- end }}
{{- end }}
