{{- $proxy := .Values.kubeProxy.windows }}
{{- if $proxy.enable }}
{{- $selector := include "refit.selector" "kube-proxy-windows" }}
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: refit-kube-proxy-windows
  # Where kubeadm's ServiceAccount and ConfigMap are.
  namespace: kube-system
  labels: {{- include "refit.labels" . | nindent 4 }}
spec:
  selector:
    matchLabels: {{- $selector | nindent 6 }}
  template:
    metadata:
      labels: {{- $selector | nindent 8 }}
    spec:
      serviceAccountName: kube-proxy
      priorityClassName: system-node-critical
      os: {name: windows}
      nodeSelector: {{- merge (dict "kubernetes.io/os" "windows") ($proxy.nodeSelector | default dict) | toYaml | nindent 8 }}
      tolerations:
      - operator: Exists
      hostNetwork: true
      securityContext:
        windowsOptions:
          hostProcess: true
          runAsUserName: NT AUTHORITY\SYSTEM
      {{- with .Values.imagePullSecrets }}
      imagePullSecrets: {{- toYaml . | nindent 6 }}
      {{- end }}
      containers:
      - name: kube-proxy
        {{- /* A HostProcess container needs some image. PowerShell and kube-proxy are the node's. */}}
        {{- include "refit.image" . | nindent 8 }}
        command: [powershell.exe, -NoProfile, -NonInteractive, -Command, 'Invoke-Expression $env:START']
        env:
        - name: NODE_NAME
          valueFrom:
            fieldRef: {apiVersion: v1, fieldPath: spec.nodeName}
        - {name: KUBE_NETWORK, value: {{ quote $proxy.network }}}
        - {name: SOURCE_VIP_ENDPOINT, value: {{ quote $proxy.sourceVipEndpoint }}}
        - {name: ENABLE_DSR, value: {{ $proxy.dsr | default false | quote }}}
        - name: START
          value: |
            $ErrorActionPreference = 'Stop'
            $root = $env:CONTAINER_SANDBOX_MOUNT_POINT
            $volumes = $env:SystemDrive
            if (Test-Path "$root/var/lib/kube-proxy/config.conf") { $volumes = $root }

            function Await($what, $find) {
              while (-not ($found = & $find)) { Write-Host "Waiting for $what, which the CNI makes"; Start-Sleep 5 }
              $found
            }
            $network = Await "the HNS network $env:KUBE_NETWORK" { Get-HnsNetwork | Where-Object Name -eq $env:KUBE_NETWORK }
            $vip = ''
            if ($network.Type -eq 'Overlay') {
              $vip = (Await "the HNS endpoint $env:SOURCE_VIP_ENDPOINT" { Get-HnsEndpoint | Where-Object Name -eq $env:SOURCE_VIP_ENDPOINT }).IPAddress
            }
            Get-HnsPolicyList | Remove-HnsPolicyList | Out-Null

            # With --config, kube-proxy ignores nearly all flags, so the file itself is mended.
            $kubeconfig = (Get-Content -Raw "$volumes/var/lib/kube-proxy/kubeconfig.conf").Replace(' /var/run/', " $volumes/var/run/")
            $config = (Get-Content -Raw "$volumes/var/lib/kube-proxy/config.conf").Replace('/var/lib/kube-proxy/kubeconfig.conf', "$root/kubeconfig.conf")
            $config = $config -replace '(?m)^(mode|winkernel):.*(\n[ \t].*)*\n?'
            $config += "`nmode: kernelspace`nwinkernel: {networkName: '$env:KUBE_NETWORK', sourceVip: '$vip', enableDSR: $env:ENABLE_DSR}`n"
            [IO.File]::WriteAllText("$root/kubeconfig.conf", $kubeconfig)
            [IO.File]::WriteAllText("$root/config.conf", $config)

            # Windows would not let an upgrade replace the file that runs.
            Copy-Item "$env:SystemDrive/k/kube-proxy.exe" "$root/kube-proxy.exe"
            $ErrorActionPreference = 'Continue'
            & "$root/kube-proxy.exe" "--config=$root/config.conf" "--hostname-override=$env:NODE_NAME"
            exit $LASTEXITCODE
        # Until kube-proxy runs, the pod must not count as ready.
        readinessProbe:
          tcpSocket: {port: {{ int $proxy.healthzPort }}}
        volumeMounts:
        - {name: kube-proxy, mountPath: /var/lib/kube-proxy}
        terminationMessagePolicy: FallbackToLogsOnError
      volumes:
      - name: kube-proxy
        configMap: {name: kube-proxy}
{{- end }}
