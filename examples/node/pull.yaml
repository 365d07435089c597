# Pulls one image onto every Linux node, ten nodes at a time.
apiVersion: apps.kruise.io/v1beta1
kind: ImagePullJob
metadata:
  name: web
spec:
  image: nginx:1.27
  selector:
    matchLabels:
      kubernetes.io/os: linux
  parallelism: 10
  pullPolicy:
    timeoutSeconds: 300
    backoffLimit: 3
  completionPolicy:
    type: Always
    activeDeadlineSeconds: 1200
    ttlSecondsAfterFinished: 600
---
# Keeps two images on the nodes where pods labelled app=web run.
apiVersion: apps.kruise.io/v1beta1
kind: ImageListPullJob
metadata:
  name: tools
spec:
  images:
  - busybox:1.37
  - alpine:3.21
  podSelector:
    matchLabels:
      app: web
  completionPolicy:
    type: Never
