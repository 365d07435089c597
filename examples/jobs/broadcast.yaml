# One run on each Linux node, two nodes at a time. The job and its pods go an hour after its end.
apiVersion: apps.kruise.io/v1beta1
kind: BroadcastJob
metadata:
  name: kernel
spec:
  parallelism: 2
  completionPolicy:
    type: Always
    ttlSecondsAfterFinished: 3600
  failurePolicy:
    type: Continue
  template:
    spec:
      os:
        name: linux
      restartPolicy: Never
      containers:
        - name: report
          image: busybox:1.37
          command: [uname, -r]
