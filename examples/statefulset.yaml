# Three pods, store-0, store-2 and store-3, that each keep a volume and take a new image in place.
apiVersion: apps.kruise.io/v1beta1
kind: StatefulSet
metadata:
  name: store
spec:
  replicas: 3
  reserveOrdinals: [1]
  serviceName: store
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      app: store
  updateStrategy:
    rollingUpdate:
      podUpdatePolicy: InPlaceIfPossible
      maxUnavailable: 1
  template:
    metadata:
      labels:
        app: store
    spec:
      readinessGates:
        - conditionType: InPlaceUpdateReady
      containers:
        - name: redis
          image: redis:7.4
          volumeMounts:
            - name: data
              mountPath: /data
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests:
            storage: 1Gi
