# Shows on each pod labelled app=game whether it has players.
apiVersion: apps.kruise.io/v1alpha1
kind: PodProbeMarker
metadata:
  name: game
spec:
  selector:
    matchLabels:
      app: game
  probes:
  - name: idle
    containerName: app
    probe:
      exec:
        command: [sh, -c, "test ! -e /run/players"]
      periodSeconds: 1
      failureThreshold: 2
    podConditionType: example.com/idle
    markerPolicy:
    - state: Succeeded
      labels:
        example.com/idle: "true"
      # Scaling in takes idle pods first.
      annotations:
        controller.kubernetes.io/pod-deletion-cost: "-10"
    - state: Failed
      labels:
        example.com/idle: "false"
