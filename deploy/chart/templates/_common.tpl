{{- define "refit.labels" -}}
app.kubernetes.io/name: refit
app.kubernetes.io/version: {{ quote .Chart.AppVersion }}
{{- end -}}

{{/* The labels that select the pods of the component given. */}}
{{- define "refit.selector" -}}
app.kubernetes.io/name: refit
app.kubernetes.io/component: {{ . }}
{{- end -}}

{{- define "refit.namespace" -}}
{{ quote .Values.installation.namespace }}
{{- end -}}

{{/* The names of the Deployment and the DaemonSets that are installed, with spaces between. */}}
{{- define "refit.workloads" -}}
{{- if not .Values.externalManager -}}
refit-manager
{{- if (include "refit.gates" . | fromJson).KruiseDaemon }} refit-agent
{{- if .Values.daemon.windows.enable }} refit-agent-windows{{ end }}
{{- end }}
{{- end }}
{{- end -}}

{{- define "refit.image" -}}
{{- $image := .Values.image -}}
{{- /* A tag of digits in a values file arrives as a float. */ -}}
{{- $tag := kindIs "float64" $image.tag | ternary (int64 $image.tag) $image.tag | toString -}}
{{- if $image.digest -}}
image: {{ printf "%s@%s" $image.repository $image.digest | quote }}
{{- else -}}
image: {{ printf "%s:%s" $image.repository (and (not (kindIs "invalid" $image.tag)) $tag | default .Chart.AppVersion) | quote }}
{{- end }}
imagePullPolicy: {{ $image.pullPolicy }}
{{- end -}}

{{/*
How the API server reaches a path of the manager; takes root, path and live, the clientConfig now in the cluster.
A manager outside the cluster replaces the Service by its URL, and the server refuses an entry that has both.
*/}}
{{- define "refit.clientConfig" -}}
{{- if and .root.Values.externalManager .live.url -}}
url: {{ quote .live.url }}
{{- else -}}
service:
  namespace: {{ include "refit.namespace" .root }}
  name: kruise-webhook-service
  path: {{ quote .path }}
  port: 443
{{- end -}}
{{- end -}}
