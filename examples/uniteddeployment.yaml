# Five pods: up to three in zone-a, and the rest in zone-b. If zone-a has no room, zone-b takes over.
apiVersion: apps.kruise.io/v1beta1
kind: UnitedDeployment
metadata:
  name: web
spec:
  replicas: 5
  selector:
    matchLabels: {app: web}
  template:
    cloneSetTemplate:
      metadata:
        labels: {app: web}
      spec:
        selector:
          matchLabels: {app: web}
        template:
          metadata:
            labels: {app: web}
          spec:
            containers:
            - {name: app, image: "nginx:1.27"}
  topology:
    scheduleStrategy: {type: Adaptive}
    subsets:
    - name: near
      maxReplicas: 3
      nodeSelectorTerm:
        matchExpressions:
        - {key: topology.kubernetes.io/zone, operator: In, values: [zone-a]}
    - name: far
      nodeSelectorTerm:
        matchExpressions:
        - {key: topology.kubernetes.io/zone, operator: In, values: [zone-b]}
      patch:
        spec:
          containers:
          - name: app
            env: [{name: REMOTE, value: "true"}]
