rule_files: [alerts.yaml]
tests:
- name: the leader goes
  interval: 1m
  input_series:
  - {series: 'kruise_manager_is_leader{pod="a"}', values: 1x10 0x10}
  - {series: 'kruise_manager_is_leader{pod="b"}', values: 0x20}
  alert_rule_test:
  - {eval_time: 10m, alertname: RefitHasNoLeader}
  - eval_time: 18m
    alertname: RefitHasNoLeader
    exp_alerts:
    - exp_labels: {severity: critical}
      exp_annotations:
        summary: No manager of Refit leads, so no rollout advances and no lost pod is replaced.
        command: refit status
- name: one set of four is stuck, and one has failed
  interval: 1m
  input_series:
  - {series: 'refit_rollout_unfinished{kind="CloneSet",namespace="shop",name="stuck",phase="Progressing",reason="PodNotReady"}', values: 1x60}
  - {series: 'refit_rollout_pods{kind="CloneSet",namespace="shop",name="stuck",state="updated"}', values: 3x60}
  - {series: 'refit_rollout_pods{kind="CloneSet",namespace="shop",name="stuck",state="available"}', values: 4x60}
  - {series: 'refit_rollout_pods{kind="CloneSet",namespace="shop",name="stuck",state="desired"}', values: 10x60}
  - {series: 'refit_rollout_unfinished{kind="CloneSet",namespace="shop",name="slow",phase="Progressing",reason="PodNotReady"}', values: 1x60}
  - {series: 'refit_rollout_pods{kind="CloneSet",namespace="shop",name="slow",state="updated"}', values: 0+1x60}
  - {series: 'refit_rollout_pods{kind="CloneSet",namespace="shop",name="slow",state="available"}', values: 80x60}
  - {series: 'refit_rollout_pods{kind="CloneSet",namespace="shop",name="slow",state="desired"}', values: 100x60}
  - {series: 'refit_rollout_unfinished{kind="CloneSet",namespace="shop",name="paused",phase="Progressing",reason="Paused"}', values: 1x60}
  - {series: 'refit_rollout_unfinished{kind="SidecarSet",name="logs",phase="Failed",reason="InvalidSpec"}', values: 1x60}
  alert_rule_test:
  - {eval_time: 25m, alertname: RefitRolloutStuck}
  - eval_time: 35m
    alertname: RefitRolloutStuck
    exp_alerts:
    - exp_labels: {severity: warning, kind: CloneSet, namespace: shop, name: stuck}
      exp_annotations:
        summary: CloneSet stuck is not done, and has updated no pod for at least 30 minutes.
        command: refit why CloneSet/stuck -n shop
  - eval_time: 20m
    alertname: RefitWorkloadMostlyDown
    exp_alerts:
    - exp_labels: {severity: warning, kind: CloneSet, namespace: shop, name: stuck}
      exp_annotations:
        summary: Fewer than half of the pods of CloneSet stuck are available.
        command: refit why CloneSet/stuck -n shop
  - eval_time: 6m
    alertname: RefitRolloutFailed
    exp_alerts:
    - exp_labels: {severity: warning, kind: SidecarSet, name: logs, reason: InvalidSpec}
      exp_annotations:
        summary: 'The rollout of SidecarSet logs has failed: InvalidSpec.'
        command: refit why SidecarSet/logs
