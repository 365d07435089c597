# Health checks for Argo CD. Merge them into its settings:
#   kubectl patch configmap argocd-cm -n argocd --patch-file deploy/argocd/health.yaml
data:
  resource.customizations.health.apps.kruise.io_CloneSet: &rollout |
    local status = obj.status or {}
    if (status.observedGeneration or 0) < obj.metadata.generation then
      return {status = "Progressing", message = "Refit has yet to act on this spec"}
    end
    local health = {status = "Healthy"}
    for _, condition in ipairs(status.conditions or {}) do
      if condition.type == "Stalled" then
        return {status = "Degraded", message = condition.message}
      elseif condition.type == "Reconciling" then
        return {status = condition.reason == "Paused" and "Suspended" or "Progressing", message = condition.message}
      elseif condition.type == "Waiting" then
        health.message = condition.message
      end
    end
    return health
  resource.customizations.health.apps.kruise.io_StatefulSet: *rollout
  resource.customizations.health.apps.kruise.io_DaemonSet: *rollout
  resource.customizations.health.apps.kruise.io_UnitedDeployment: *rollout
  resource.customizations.health.apps.kruise.io_SidecarSet: *rollout
  resource.customizations.health.apps.kruise.io_BroadcastJob: |
    local status = obj.status or {}
    if status.phase == "failed" or (status.failed or 0) > 0 then
      return {status = "Degraded", message = "failed pods: " .. (status.failed or 0)}
    elseif status.phase == "paused" then
      return {status = "Suspended"}
    elseif status.phase == "completed" or status.phase == "running" and status.succeeded >= status.desired then
      -- A job whose completion policy is Never stays running.
      return {status = "Healthy"}
    end
    return {status = "Progressing"}
