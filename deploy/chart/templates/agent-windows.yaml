{{- $daemon := .Values.daemon }}
{{- if include "refit.workloads" . | splitList " " | has "refit-agent-windows" }}
{{- /* The limit covers the whole job object, and under a small one a Go program dies before main. */}}
{{- $resources := deepCopy ($daemon.resources | default dict) }}
{{- $limit := dig "limits" "memory" 0 $resources | include "refit.bytes" | int64 }}
{{- if and (gt $limit 0) (lt $limit 268435456) }}{{ $_ := set $resources.limits "memory" "256Mi" }}{{ end }}
{{- $args := list (printf "--windows-runtime-address=%s" $daemon.windows.runtimeAddress) }}
{{ include "refit.agentDaemonSet" (dict "root" . "name" "refit-agent-windows" "os" "windows") }}
      securityContext:
        windowsOptions:
          hostProcess: true
          runAsUserName: NT AUTHORITY\SYSTEM
      containers:
      - name: agent
        command: ['%CONTAINER_SANDBOX_MOUNT_POINT%\refit-agent.exe']
        {{- include "refit.agentContainer" (dict "root" . "args" $args "extraArgs" $daemon.windows.extraArgs "resources" $resources) | nindent 8 }}
{{- end }}
