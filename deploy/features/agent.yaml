# What all of the agent's duties need. An admission policy confines its writes to its node.
rights:
- for: agent
  rules:
  - {apiGroups: [""], resources: [pods], verbs: [get, list, watch]}
  - {apiGroups: [""], resources: [events], verbs: [create, patch]}
- for: agent
  gates: [DaemonWatchingPod]
  rules:
  - {apiGroups: [""], resources: [pods/status], verbs: [patch]}
