# Image cleanup and ImagePolicy. They have no webhooks.
rights:
- for: manager
  gates: [KruiseDaemon]
  rules:
  - {apiGroups: [eraser.sh], resources: [imagelists], verbs: [get, list, watch]}
  - {apiGroups: [eraser.sh], resources: [imagejobs], verbs: [get, list, watch, create, delete]}
  - {apiGroups: [eraser.sh], resources: [imagelists/status, imagejobs/status], verbs: [update]}
  - {apiGroups: [refit.dev], resources: [imagepolicies], verbs: [list, watch]}
  - {apiGroups: [refit.dev], resources: [nodecleanups], verbs: [get, list, watch, create, delete]}
  - {apiGroups: [refit.dev], resources: [nodeimagepolicies], verbs: [list, watch, create, update, delete]}
  - {apiGroups: [refit.dev], resources: [imagepolicies/status, nodecleanups/status], verbs: [update]}
  # A Deployment's revisions.
  - {apiGroups: [apps], resources: [replicasets], verbs: [list]}
  # An admission policy allows nothing but removing the startup taint.
  - {apiGroups: [""], resources: [nodes], verbs: [patch]}
- for: manager
  gates: [KruiseDaemon]
  in: system
  rules:
  - {apiGroups: [""], resources: [configmaps], verbs: [get, list, watch, create]}
  - {apiGroups: [""], resources: [configmaps], resourceNames: [refit-cleanup-schedule, refit-cleanup-last-good-config], verbs: [update, delete]}
- for: agent
  gates: [KruiseDaemon]
  rules:
  - {apiGroups: [refit.dev], resources: [nodecleanups], verbs: [get, list, watch]}
  - {apiGroups: [refit.dev], resources: [nodeimagepolicies], verbs: [list, watch]}
  - {apiGroups: [refit.dev], resources: [nodecleanups/status, nodeimagepolicies/status], verbs: [patch]}
