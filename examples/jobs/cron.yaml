# A BroadcastJob every night at 03:30 in Berlin. A run that is an hour late is dropped.
apiVersion: apps.kruise.io/v1beta1
kind: AdvancedCronJob
metadata:
  name: uptime
spec:
  schedule: "30 3 * * *"
  timeZone: Europe/Berlin
  startingDeadlineSeconds: 3600
  concurrencyPolicy: Forbid
  template:
    broadcastJobTemplate:
      spec:
        completionPolicy:
          type: Always
          activeDeadlineSeconds: 1800
        template:
          spec:
            os:
              name: linux
            restartPolicy: Never
            containers:
              - name: report
                image: busybox:1.37
                command: [uptime]
