# Restarts one container of pod web-0, after taking the pod out of its Services.
apiVersion: apps.kruise.io/v1beta1
kind: ContainerRecreateRequest
metadata:
  name: restart-web
spec:
  podName: web-0
  containers:
  - name: app
  strategy:
    unreadyGracePeriodSeconds: 5
    minStartedSeconds: 10
  activeDeadlineSeconds: 300
  ttlSecondsAfterFinished: 1800
