# A replaced pod stays in its zone, and returns to its node if that has room.
apiVersion: apps.kruise.io/v1beta1
kind: PersistentPodState
metadata:
  name: db
spec:
  targetRef: {apiVersion: apps/v1, kind: StatefulSet, name: db}
  requiredPersistentTopology:
    keys: [topology.kubernetes.io/zone]
  preferredPersistentTopology:
  - weight: 100
    preference:
      keys: [kubernetes.io/hostname]
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: db
spec:
  replicas: 2
  selector:
    matchLabels: {app: db}
  template:
    metadata:
      labels: {app: db}
    spec:
      containers:
      - {name: db, image: "redis:7-alpine"}
