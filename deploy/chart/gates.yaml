# The feature gates as internal/features defines them; a test keeps the two alike.
groups:
- name: AllBeta
  default: true
  gates: [PodWebhook, KruiseDaemon, DaemonWatchingPod, InPlaceUpdateEnvFromMetadata, WorkloadSpread,
    PodUnavailableBudgetDeleteGate, PodProbeMarkerGate, StatefulSetAutoDeletePVC, PodIndexLabel]
- name: AllBeta
  default: false
  gates: [ResourcesDeletionProtection, ResourceDistributionGate]
- name: AllAlpha
  default: false
  gates: [DeletionProtectionForCRDCascadingGate, PodUnavailableBudgetUpdateGate, InPlacePodVerticalScaling,
    InPlaceWorkloadVerticalScaling, ImagePullJobGate, PreDownloadImageForInPlaceUpdate,
    PreDownloadImageForDaemonSetUpdate, KruisePodReadinessGate, TemplateNoDefaults,
    DefaultHostNetworkHostPortsInPodTemplates, CloneSetShortHash, CloneSetPartitionRollback,
    CloneSetEventHandlerOptimization, RecreatePodWhenChangeVCTInCloneSetGate, ForceDeleteTimeoutExpectationGate,
    PreparingUpdateAsUpdate, StatefulSetStartOrdinal, StatefulSetAutoResizePVCGate, DaemonSetPruneIneligibleNodes,
    SidecarSetPatchPodMetadataDefaultsAllowed, EnableSortSidecarContainerByName, SidecarTerminator,
    EnablePodProbeMarkerOnServerless, EnhancedLivenessProbe]
- name: ""
  default: false
  gates: [EnableExternalCerts, ContainerAffinity]
aliases:
  EnhancedLivenessProbeGate: EnhancedLivenessProbe
  ForceDeleteTimeoutExpectationFeatureGate: ForceDeleteTimeoutExpectationGate
# In order: where the cause has the value, so do the targets.
rules:
- cause: PodWebhook
  value: false
  targets: [KruisePodReadinessGate, PodUnavailableBudgetDeleteGate, PodUnavailableBudgetUpdateGate, WorkloadSpread,
    SidecarSetPatchPodMetadataDefaultsAllowed, EnhancedLivenessProbe, EnablePodProbeMarkerOnServerless]
- cause: KruiseDaemon
  value: false
  targets: [PreDownloadImageForInPlaceUpdate, PreDownloadImageForDaemonSetUpdate, DaemonWatchingPod,
    InPlaceUpdateEnvFromMetadata, PodProbeMarkerGate, SidecarTerminator, ImagePullJobGate, EnhancedLivenessProbe, ContainerAffinity]
- {cause: PreDownloadImageForInPlaceUpdate, value: true, targets: [ImagePullJobGate]}
- {cause: PreDownloadImageForDaemonSetUpdate, value: true, targets: [ImagePullJobGate]}
- {cause: ResourcesDeletionProtection, value: false, targets: [DeletionProtectionForCRDCascadingGate]}
