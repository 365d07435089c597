# With gate ResourcesDeletionProtection, this Deployment can be deleted only once it is scaled to 0.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: ledger
  labels:
    policy.kruise.io/delete-protection: Cascading
spec:
  replicas: 1
  selector:
    matchLabels:
      app: ledger
  template:
    metadata:
      labels:
        app: ledger
    spec:
      containers:
      - name: app
        image: nginx:1.27
