# Gives every new pod labelled logs=shipped a log shipper that sees the pod's own mounts.
apiVersion: apps.kruise.io/v1beta1
kind: SidecarSet
metadata: {name: shipper}
spec:
  selector: {matchLabels: {logs: shipped}}
  updateStrategy: {maxUnavailable: 25%}
  containers:
  - name: shipper
    image: busybox:1.36
    command: [tail, -F, /var/log/nginx/access.log]
    shareVolumePolicy: {type: enabled}
    transferEnv: [{sourceContainerName: app, envName: LOG_LEVEL}]
    resourcesPolicy:
      targetContainersMode: sum
      resourcesExpr: {requests: {cpu: "max(cpu*10%, 20m)"}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: shop}
spec:
  replicas: 2
  selector: {matchLabels: {app: shop}}
  template:
    metadata: {labels: {app: shop, logs: shipped}}
    spec:
      volumes: [{name: logs, emptyDir: {}}]
      containers:
      - name: app
        image: nginx:1.27
        env: [{name: LOG_LEVEL, value: info}]
        resources: {requests: {cpu: 300m}}
        volumeMounts: [{name: logs, mountPath: /var/log/nginx}]
