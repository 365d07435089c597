{{/* An agent's DaemonSet up to the end of what Linux and Windows share in the pod's spec. Takes root, name and os. */}}
{{- define "refit.agentDaemonSet" -}}
{{- $daemon := .root.Values.daemon -}}
{{- $selector := include "refit.selector" (trimPrefix "refit-" .name) -}}
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: {{ .name }}
  namespace: {{ include "refit.namespace" .root }}
  labels: {{- include "refit.labels" .root | nindent 4 }}
spec:
  selector:
    matchLabels: {{- $selector | nindent 6 }}
  updateStrategy:
    type: RollingUpdate
    rollingUpdate: {maxUnavailable: 10%}
  template:
    metadata:
      labels: {{- $selector | nindent 8 }}
    spec:
      serviceAccountName: refit-agent
      os: {name: {{ .os }}}
      nodeSelector: {{- merge (dict "kubernetes.io/os" .os) ($daemon.nodeSelector | default dict) | toYaml | nindent 8 }}
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
            - matchExpressions:
              - {key: type, operator: NotIn, values: [virtual-kubelet]}
      tolerations:
      - operator: Exists
      hostNetwork: true
      {{- with $daemon.priorityClassName }}
      priorityClassName: {{ quote . }}
      {{- end }}
      {{- with .root.Values.imagePullSecrets }}
      imagePullSecrets: {{- toYaml . | nindent 6 }}
      {{- end }}
{{- end -}}

{{/* What the agent's container has on both systems. Takes root, args, extraArgs and resources. */}}
{{- define "refit.agentContainer" -}}
{{- $daemon := .root.Values.daemon -}}
{{ include "refit.image" .root }}
args:
- {{ include "refit.gateList" .root | printf "--feature-gates=%s" | quote }}
- --addr=:{{ int $daemon.port }}
- --v={{ int $daemon.log.level }}
{{- range concat .args ($daemon.extraArgs | default list) (.extraArgs | default list) }}
- {{ quote . }}
{{- end }}
env:
- name: NODE_NAME
  valueFrom:
    fieldRef: {apiVersion: v1, fieldPath: spec.nodeName}
{{- with $daemon.extraEnvs }}
{{ toYaml . }}
{{- end }}
ports:
- {name: health, containerPort: {{ int $daemon.port }}, hostPort: {{ int $daemon.port }}, protocol: TCP}
readinessProbe:
  httpGet: {path: /healthz, port: health}
  periodSeconds: 5
  timeoutSeconds: 5
livenessProbe:
  httpGet: {path: /livez, port: health}
  timeoutSeconds: 5
  failureThreshold: 6
{{- with .resources }}
resources: {{- toYaml . | nindent 2 }}
{{- end }}
terminationMessagePolicy: FallbackToLogsOnError
{{- end -}}

{{/* The number of bytes in a quantity that the schema admits. */}}
{{- define "refit.bytes" -}}
{{- $units := dict "" 1 "m" 0.001 "k" 1e3 "M" 1e6 "G" 1e9 "T" 1e12 "Ki" 1024 "Mi" 1048576 "Gi" 1073741824 "Ti" 1099511627776 -}}
{{- $unit := regexFind "[a-zA-Z]*$" (toString .) -}}
{{- mulf (toString . | trimSuffix $unit | float64) (get $units $unit) | ceil | int64 -}}
{{- end -}}
