{{- $manager := .Values.manager }}
{{- /* A port that was taken over keeps its name: renamed, it would have no endpoints for a moment. */}}
{{- $portName := "webhook" }}
{{- range lookup "v1" "Service" .Values.installation.namespace "kruise-webhook-service" | dig "spec" "ports" list }}
  {{- if eq (int .port) 443 }}{{ $portName = .name }}{{ end }}
{{- end }}
apiVersion: v1
kind: Service
metadata:
  name: kruise-webhook-service
  namespace: {{ include "refit.namespace" . }}
  labels: {{- include "refit.labels" . | nindent 4 }}
spec:
  selector: {{- include "refit.selector" "manager" | nindent 4 }}
  ports:
  - { {{- with $portName }}name: {{ quote . }}, {{ end }}port: 443, targetPort: webhook, protocol: TCP}
{{- if not .Values.externalManager }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: refit-manager
  namespace: {{ include "refit.namespace" . }}
  labels: {{- include "refit.labels" . | nindent 4 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "refit.selector" "manager" | nindent 6 }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: refit-manager
  namespace: {{ include "refit.namespace" . }}
  labels: {{- include "refit.labels" . | nindent 4 }}
spec:
  replicas: {{ int $manager.replicas }}
  selector:
    matchLabels: {{- include "refit.selector" "manager" | nindent 6 }}
  strategy:
    type: RollingUpdate
    {{- if $manager.hostNetwork }}
    # A surge pod could find its ports taken on every node.
    rollingUpdate: {maxSurge: 0, maxUnavailable: 1}
    {{- else }}
    rollingUpdate: {maxSurge: 100%, maxUnavailable: 0}
    {{- end }}
  template:
    metadata:
      labels: {{- include "refit.selector" "manager" | nindent 8 }}
    spec:
      serviceAccountName: refit-manager
      os: {name: linux}
      nodeSelector: {{- merge (dict "kubernetes.io/os" "linux") ($manager.nodeSelector | default dict) | toYaml | nindent 8 }}
      affinity:
        {{- with $manager.nodeAffinity }}
        nodeAffinity: {{- toYaml . | nindent 10 }}
        {{- end }}
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
          - weight: 100
            podAffinityTerm:
              topologyKey: kubernetes.io/hostname
              labelSelector:
                matchLabels: {{- include "refit.selector" "manager" | nindent 18 }}
      {{- with $manager.tolerations }}
      tolerations: {{- toYaml . | nindent 6 }}
      {{- end }}
      {{- with $manager.priorityClassName }}
      priorityClassName: {{ quote . }}
      {{- end }}
      {{- with .Values.imagePullSecrets }}
      imagePullSecrets: {{- toYaml . | nindent 6 }}
      {{- end }}
      {{- if $manager.hostNetwork }}
      hostNetwork: true
      {{- end }}
      securityContext:
        runAsNonRoot: true
        runAsUser: 65534
        runAsGroup: 65534
        seccompProfile: {type: RuntimeDefault}
      containers:
      - name: manager
        {{- include "refit.image" . | nindent 8 }}
        command: [/refit-manager]
        args:
        - {{ include "refit.gateList" . | printf "--feature-gates=%s" | quote }}
        - --leader-election-namespace={{ .Values.installation.namespace }}
        - --metrics-addr=:{{ int $manager.metrics.port }}
        - --health-probe-addr=:{{ int $manager.healthProbe.port }}
        - --logging-format={{ $manager.loggingFormat | default "text" }}
        - {{ (include "refit.image" . | fromYaml).image | printf "--worker-image=%s" | quote }}
        - --v={{ int $manager.log.level }}
        {{- range $manager.extraArgs }}
        - {{ quote . }}
        {{- end }}
        env:
        - {name: POD_NAMESPACE, value: {{ include "refit.namespace" . }}}
        - {name: WEBHOOK_PORT, value: {{ int $manager.webhook.port | quote }}}
        {{- with .Values.imagePullSecrets }}
        {{- $names := list }}{{ range . }}{{ $names = append $names .name }}{{ end }}
        - {name: ERASER_PULL_SECRET_NAMES, value: {{ join "," $names | quote }}}
        {{- end }}
        {{- $given := list }}{{ range $manager.extraEnvs }}{{ $given = append $given .name }}{{ end }}
        {{- if not (has "GOMEMLIMIT" $given) }}
        # Near the limit Go collects sooner, where it would let the heap double.
        - {name: GOMEMLIMIT, valueFrom: {resourceFieldRef: {resource: limits.memory, divisor: "1"}}}
        {{- end }}
        {{- with $manager.extraEnvs }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
        ports:
        - {name: webhook, containerPort: {{ int $manager.webhook.port }}, protocol: TCP}
        - {name: metrics, containerPort: {{ int $manager.metrics.port }}, protocol: TCP}
        - {name: health, containerPort: {{ int $manager.healthProbe.port }}, protocol: TCP}
        readinessProbe:
          httpGet: {path: /readyz, port: health}
          periodSeconds: 2
          timeoutSeconds: 5
        livenessProbe:
          httpGet: {path: /healthz, port: health}
          timeoutSeconds: 5
          failureThreshold: 6
        lifecycle:
          # The Service must drop the replica before its port closes.
          preStop:
            sleep: {seconds: 3}
        {{- with $manager.resources }}
        resources: {{- toYaml . | nindent 10 }}
        {{- end }}
        terminationMessagePolicy: FallbackToLogsOnError
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities: {drop: [ALL]}
{{- end }}
