groups:
- name: refit
  rules:
  - alert: RefitHasNoLeader
    expr: absent(kruise_manager_is_leader == 1)
    for: 5m
    labels: {severity: critical}
    annotations:
      summary: No manager of Refit leads, so no rollout advances and no lost pod is replaced.
      command: refit status
  - alert: RefitRolloutFailed
    expr: max by (kind, namespace, name, reason) (refit_rollout_unfinished{phase="Failed"})
    for: 5m
    labels: {severity: warning}
    annotations:
      summary: 'The rollout of {{ $labels.kind }} {{ $labels.name }} has failed: {{ $labels.reason }}.'
      command: &why 'refit why {{ $labels.kind }}/{{ $labels.name }}{{ with $labels.namespace }} -n {{ . }}{{ end }}'
  - alert: RefitRolloutStuck
    expr: |
      max by (kind, namespace, name) (refit_rollout_unfinished{phase="Progressing", reason!="Paused"})
      unless sum by (kind, namespace, name) (changes(refit_rollout_pods{state="updated"}[15m])) > 0
    for: 30m
    labels: {severity: warning}
    annotations:
      summary: '{{ $labels.kind }} {{ $labels.name }} is not done, and has updated no pod for at least 30 minutes.'
      command: *why
  - alert: RefitWorkloadMostlyDown
    expr: |
      max by (kind, namespace, name) (refit_rollout_pods{state="available"})
      < 0.5 * max by (kind, namespace, name) (refit_rollout_pods{state="desired"})
    for: 15m
    labels: {severity: warning}
    annotations:
      summary: Fewer than half of the pods of {{ $labels.kind }} {{ $labels.name }} are available.
      command: *why
