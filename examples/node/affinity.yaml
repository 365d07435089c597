# Needs the gate ContainerAffinity. See docs/affinity.md.
apiVersion: refit.dev/v1alpha1
kind: AffinityPolicy
metadata:
  name: low-latency
spec:
  nodeSelector:
    pool: low-latency
  cpu:
    policy: static
    reservedCount: 2
    options: [full-pcpus-only]
  memory:
    policy: BestEffort
    reservedPerNUMANode: 1Gi
  topology:
    policy: single-numa-node
---
apiVersion: v1
kind: Pod
metadata:
  name: trader
spec:
  nodeSelector:
    kubernetes.io/os: windows
    pool: low-latency
  # Optional: no traffic until the pin has been read back.
  readinessGates:
  - conditionType: refit.dev/CPUsPinned
  containers:
  - name: app
    image: registry.example.com/trader:1
    resources:
      limits: {cpu: 4, memory: 2Gi}
