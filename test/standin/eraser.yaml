# The names and settings of an installation of Eraser. Its manager idles.
apiVersion: v1
kind: Namespace
metadata: {name: eraser-system}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: eraser-manager-config, namespace: eraser-system}
data:
  controller_manager_config.yaml: |
    apiVersion: eraser.sh/v1alpha3
    kind: EraserConfig
    manager:
      scheduling: {repeatInterval: 24h, beginImmediately: false}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: excluded, namespace: eraser-system, labels: {eraser.sh/exclude.list: "true"}}
data: {sample.json: '{"excluded": ["lab.test/app:*"]}'}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: eraser-controller-manager, namespace: eraser-system}
spec:
  selector: {matchLabels: {control-plane: controller-manager}}
  template:
    metadata: {labels: {control-plane: controller-manager}}
    spec:
      containers: [{name: manager, image: "lab.test/app:1"}]
