# The app starts only once its proxy is ready.
apiVersion: v1
kind: Pod
metadata:
  name: ordered
  annotations: {apps.kruise.io/container-launch-priority: Ordered}
spec:
  containers:
  - name: proxy
    image: lab.test/app:1
    readinessProbe: {periodSeconds: 1, exec: {command: [cat, /tmp/ready]}}
  - {name: app, image: "lab.test/app:1"}
