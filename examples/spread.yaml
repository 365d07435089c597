# Two pods go to zone-a, and the rest to any other zone. Scaling in empties the others first.
apiVersion: apps.kruise.io/v1beta1
kind: WorkloadSpread
metadata:
  name: shop
spec:
  targetRef: {apiVersion: apps/v1, kind: Deployment, name: shop}
  subsets:
  - name: home
    maxReplicas: 2
    requiredNodeSelector:
      matchExpressions:
      - {key: topology.kubernetes.io/zone, operator: In, values: [zone-a]}
  - name: overflow
    requiredNodeSelector:
      matchExpressions:
      - {key: topology.kubernetes.io/zone, operator: NotIn, values: [zone-a]}
    patch:
      metadata:
        labels: {tier: overflow}
  scheduleStrategy:
    type: Adaptive
    adaptive: {rescheduleCriticalSeconds: 30}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: shop
spec:
  replicas: 5
  selector:
    matchLabels: {app: shop}
  template:
    metadata:
      labels: {app: shop}
    spec:
      containers:
      - {name: web, image: "nginx:1.27-alpine"}
