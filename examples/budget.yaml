# At most one pod of the CloneSet in cloneset.yaml may be down through anyone's deletion or eviction.
apiVersion: policy.kruise.io/v1beta1
kind: PodUnavailableBudget
metadata:
  name: web
spec:
  targetRef:
    apiVersion: apps.kruise.io/v1beta1
    kind: CloneSet
    name: web
  maxUnavailable: 1
