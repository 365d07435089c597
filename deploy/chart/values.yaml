# Gates as "A=true,B=false". ImagePullJobGate is on unless it is named here.
featureGates: ""

image:
  repository: refit.dev/refit
  # The chart's appVersion if empty.
  tag: ""
  # Wins over the tag.
  digest: ""
  pullPolicy: IfNotPresent
# Entries such as {name: my-registry}.
imagePullSecrets: []

installation:
  namespace: kruise-system
  # Create this namespace and kruise-daemon-config where they are missing.
  createNamespace: true

# Leave out the Deployment and the DaemonSets, for a manager that runs as a process.
externalManager: false

externalCerts:
  # For both webhook configurations and every converting CRD. Set EnableExternalCerts=true as well.
  annotations: {}

manager:
  replicas: 2
  log:
    level: 0
  loggingFormat: text
  webhook:
    port: 9876
  metrics:
    port: 8080
  healthProbe:
    port: 8000
  hostNetwork: false
  resources:
    requests:
      cpu: 100m
      memory: 128Mi
    limits:
      memory: 1Gi
  priorityClassName: ""
  nodeSelector: {}
  nodeAffinity: {}
  tolerations: []
  extraArgs: []
  extraEnvs: []

# The node agent.
daemon:
  log:
    level: 0
  # Health and metrics, on the node's own address.
  port: 10221
  # The host directory that holds the runtime's socket; /run/k3s for K3s.
  socketLocation: /var/run
  # The socket, relative to socketLocation. If empty, the usual names are tried.
  socketFile: ""
  credentialProvider:
    enable: false
    # The host directory that holds the plugins.
    hostPath: ""
    # Holds the key CredentialProviderPlugin.yaml.
    configmap: credential-provider-config
    # A host directory to mount as ~/.aws.
    awsCredentialsDir: ""
  affinity:
    # With the gate ContainerAffinity, let Linux agents pin too. They then mount the kubelet's directory.
    linux: false
    linuxKubeletDir: /var/lib/kubelet
  # On Windows, a memory limit below 256Mi other than 0 becomes 256Mi.
  resources:
    requests:
      cpu: 10m
      memory: 32Mi
    limits:
      memory: 128Mi
  priorityClassName: ""
  nodeSelector: {}
  extraArgs: []
  extraEnvs: []
  windows:
    enable: true
    runtimeAddress: npipe://./pipe/containerd-containerd
    # Added after daemon.extraArgs.
    extraArgs: []

# kube-proxy for nodes that `refit node join` joined, from kubeadm's ConfigMap.
kubeProxy:
  windows:
    enable: false
    # The HNS network that the CNI makes.
    network: Calico
    # On an overlay network, the HNS endpoint whose address is the source VIP.
    sourceVipEndpoint: Calico_ep
    # Direct server return.
    dsr: false
    # That of healthzBindAddress in the ConfigMap.
    healthzPort: 10256
    nodeSelector: {}

# Image cleanup. Nothing is removed until it is configured or asked for.
cleanup:
  # An EraserConfig, by default of eraser.sh/v1alpha3. If empty, the ConfigMap eraser-manager-config is yours to make.
  config: {}
  # Patterns of images that no cleanup removes, beside those of your own exclusion lists.
  exclude: []
