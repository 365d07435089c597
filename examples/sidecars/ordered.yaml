# The app starts only once its proxy is ready.
apiVersion: v1
kind: Pod
metadata:
  name: ordered
  annotations: {apps.kruise.io/container-launch-priority: Ordered}
spec:
  containers:
  - name: proxy
    image: busybox:1.37
    command: [sleep, "1000000"]
    readinessProbe: {periodSeconds: 1, exec: {command: [cat, /tmp/ready]}}
  - {name: app, image: "busybox:1.37", command: [sleep, "1000000"]}
