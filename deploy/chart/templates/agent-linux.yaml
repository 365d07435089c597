{{- if include "refit.workloads" . | splitList " " | has "refit-agent" }}
{{- $daemon := .Values.daemon }}
{{- $plugins := $daemon.credentialProvider }}
{{- $pins := and (include "refit.gates" . | fromJson).ContainerAffinity $daemon.affinity.linux }}
{{- $args := list (printf "--host-runtime-dir=%s" $daemon.socketLocation) }}
{{- with $daemon.socketFile }}{{ $args = append $args (printf "--socket-file=%s" .) }}{{ end }}
{{ include "refit.agentDaemonSet" (dict "root" . "name" "refit-agent" "os" "linux") }}
      securityContext:
        # The runtime's socket belongs to root. No capability is needed to open it.
        runAsUser: 0
        runAsGroup: 0
        seccompProfile: {type: RuntimeDefault}
      containers:
      - name: agent
        command: [/refit-agent]
        {{- include "refit.agentContainer" (dict "root" . "args" $args "resources" $daemon.resources) | nindent 8 }}
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities: {drop: [ALL]}
        volumeMounts:
        # The directory, because a restarted runtime makes a new socket. Propagation lets the host unmount what is below it.
        - {name: runtime, mountPath: /hostvarrun, readOnly: true, mountPropagation: HostToContainer}
        {{- if $pins }}
        # The directory, because the kubelet replaces its state files.
        - {name: kubelet, mountPath: /var/lib/kubelet, readOnly: true, mountPropagation: HostToContainer}
        - {name: affinity, mountPath: /var/lib/kubelet/refit}
        {{- end }}
        {{- if $plugins.enable }}
        - {name: plugins, mountPath: /kruise/plugins, readOnly: true}
        - {name: plugin-config, mountPath: /kruise/CredentialProviderPlugin.yaml, subPath: CredentialProviderPlugin.yaml, readOnly: true}
        {{- if $plugins.awsCredentialsDir }}
        - {name: aws-credentials, mountPath: /root/.aws, readOnly: true}
        {{- end }}
        {{- end }}
      volumes:
      - name: runtime
        hostPath: {path: {{ quote $daemon.socketLocation }}, type: Directory}
      {{- if $pins }}
      - name: kubelet
        hostPath: {path: {{ quote $daemon.affinity.linuxKubeletDir }}, type: Directory}
      - name: affinity
        hostPath: {path: {{ printf "%s/refit" $daemon.affinity.linuxKubeletDir | quote }}, type: DirectoryOrCreate}
      {{- end }}
      {{- if $plugins.enable }}
      - name: plugins
        hostPath:
          path: {{ required "daemon.credentialProvider.hostPath must name the host directory that holds the plugins" $plugins.hostPath | quote }}
          type: Directory
      - name: plugin-config
        configMap: {name: {{ quote $plugins.configmap }}}
      {{- with $plugins.awsCredentialsDir }}
      - name: aws-credentials
        hostPath: {path: {{ quote . }}, type: Directory}
      {{- end }}
      {{- end }}
{{- end }}
