# Completes although its proxy never exits by itself. Needs gate SidecarTerminator.
apiVersion: batch/v1
kind: Job
metadata: {name: report}
spec:
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      containers:
      - {name: report, image: "busybox:1.37", command: [sh, -c, "echo done"]}
      - name: proxy
        image: busybox:1.37
        command: [sh, -c, "trap 'exit 0' TERM; sleep 1000000 & wait"]
        env: [{name: KRUISE_TERMINATE_SIDECAR_WHEN_JOB_EXIT, value: "true"}]
