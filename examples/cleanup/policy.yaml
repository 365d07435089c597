# Web nodes always have nginx, can roll back twice without a pull, and report what has been unused for a week.
apiVersion: refit.dev/v1alpha1
kind: ImagePolicy
metadata:
  name: web
spec:
  nodeSelector:
    matchLabels:
      pool: web
  keep:
  - nginx:1.27
  keepRevisions: 3
  removeUnusedAfter: 168h
  dryRun: true
