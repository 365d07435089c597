# Removes every image that nothing holds, at once and then daily, except those of one team.
# The exclusion list comes first, so that the first run already has it.
apiVersion: v1
kind: ConfigMap
metadata:
  name: excluded-platform
  namespace: kruise-system
  labels:
    eraser.sh/exclude.list: "true"
data:
  excluded.json: |
    {"excluded": ["registry.example.com/platform/*"]}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: eraser-manager-config
  namespace: kruise-system
data:
  controller_manager_config.yaml: |
    apiVersion: eraser.sh/v1alpha3
    kind: EraserConfig
    manager:
      scheduling:
        repeatInterval: 24h
    components:
      collector:
        enabled: true
