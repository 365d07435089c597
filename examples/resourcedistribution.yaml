# Needs the gate ResourceDistributionGate.
apiVersion: apps.kruise.io/v1beta1
kind: ResourceDistribution
metadata:
  name: proxy-settings
spec:
  resource:
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: proxy-settings
    data:
      NO_PROXY: .svc,.cluster.local
  targets:
    namespaceSelector:
      matchLabels: {proxy: "true"}
