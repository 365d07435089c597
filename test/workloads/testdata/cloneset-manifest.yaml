apiVersion: apps.kruise.io/v1alpha1
kind: CloneSet
metadata: {name: web}
spec:
  replicas: 3
  selector: {matchLabels: {app: web}}
  updateStrategy: {type: InPlaceIfPossible, partition: 2}
  template:
    metadata: {labels: {app: web, logs: shipped}}
    spec:
      containers:
      - name: app
        image: lab.test/app:1
        ports: [{containerPort: 8080}]
        env: [{name: MODE, valueFrom: {fieldRef: {fieldPath: "metadata.labels['app']"}}}]
