# Lists the listening sockets of two pods labelled app=web, one after the other.
apiVersion: apps.kruise.io/v1alpha1
kind: EphemeralJob
metadata:
  name: sockets
spec:
  selector:
    matchLabels:
      app: web
  replicas: 2
  activeDeadlineSeconds: 600
  template:
    ephemeralContainers:
      - name: sockets
        image: busybox:1.37
        command: [netstat, -ltn]
        imagePullPolicy: IfNotPresent
        terminationMessagePolicy: File
