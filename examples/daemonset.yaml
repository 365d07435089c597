# A pod on each Linux node. A new image arrives in place, on a quarter of the nodes at a time.
apiVersion: apps.kruise.io/v1beta1
kind: DaemonSet
metadata:
  name: proxy
spec:
  selector:
    matchLabels:
      app: proxy
  updateStrategy:
    rollingUpdate:
      rollingUpdateType: InPlaceIfPossible
      maxUnavailable: 25%
  template:
    metadata:
      labels:
        app: proxy
    spec:
      os:
        name: linux
      containers:
        - name: nginx
          image: nginx:1.27
