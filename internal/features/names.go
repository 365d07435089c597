package features

// Gate names a feature that can be switched on or off.
type Gate string

// The gates, under OpenKruise's names. docs/manager.md says what each does.
const (
	PodWebhook                                Gate = "PodWebhook"
	KruiseDaemon                              Gate = "KruiseDaemon"
	DaemonWatchingPod                         Gate = "DaemonWatchingPod"
	InPlaceUpdateEnvFromMetadata              Gate = "InPlaceUpdateEnvFromMetadata"
	WorkloadSpread                            Gate = "WorkloadSpread"
	PodUnavailableBudgetDeleteGate            Gate = "PodUnavailableBudgetDeleteGate"
	PodProbeMarkerGate                        Gate = "PodProbeMarkerGate"
	StatefulSetAutoDeletePVC                  Gate = "StatefulSetAutoDeletePVC"
	PodIndexLabel                             Gate = "PodIndexLabel"
	ResourcesDeletionProtection               Gate = "ResourcesDeletionProtection"
	ResourceDistributionGate                  Gate = "ResourceDistributionGate"
	DeletionProtectionForCRDCascadingGate     Gate = "DeletionProtectionForCRDCascadingGate"
	PodUnavailableBudgetUpdateGate            Gate = "PodUnavailableBudgetUpdateGate"
	InPlacePodVerticalScaling                 Gate = "InPlacePodVerticalScaling"
	InPlaceWorkloadVerticalScaling            Gate = "InPlaceWorkloadVerticalScaling"
	ImagePullJobGate                          Gate = "ImagePullJobGate"
	PreDownloadImageForInPlaceUpdate          Gate = "PreDownloadImageForInPlaceUpdate"
	PreDownloadImageForDaemonSetUpdate        Gate = "PreDownloadImageForDaemonSetUpdate"
	KruisePodReadinessGate                    Gate = "KruisePodReadinessGate"
	TemplateNoDefaults                        Gate = "TemplateNoDefaults"
	DefaultHostNetworkHostPortsInPodTemplates Gate = "DefaultHostNetworkHostPortsInPodTemplates"
	CloneSetShortHash                         Gate = "CloneSetShortHash"
	CloneSetPartitionRollback                 Gate = "CloneSetPartitionRollback"
	CloneSetEventHandlerOptimization          Gate = "CloneSetEventHandlerOptimization"
	RecreatePodWhenChangeVCTInCloneSetGate    Gate = "RecreatePodWhenChangeVCTInCloneSetGate"
	ForceDeleteTimeoutExpectationGate         Gate = "ForceDeleteTimeoutExpectationGate"
	PreparingUpdateAsUpdate                   Gate = "PreparingUpdateAsUpdate"
	StatefulSetStartOrdinal                   Gate = "StatefulSetStartOrdinal"
	StatefulSetAutoResizePVCGate              Gate = "StatefulSetAutoResizePVCGate"
	DaemonSetPruneIneligibleNodes             Gate = "DaemonSetPruneIneligibleNodes"
	SidecarSetPatchPodMetadataDefaultsAllowed Gate = "SidecarSetPatchPodMetadataDefaultsAllowed"
	EnableSortSidecarContainerByName          Gate = "EnableSortSidecarContainerByName"
	SidecarTerminator                         Gate = "SidecarTerminator"
	EnablePodProbeMarkerOnServerless          Gate = "EnablePodProbeMarkerOnServerless"
	EnhancedLivenessProbe                     Gate = "EnhancedLivenessProbe"
	EnableExternalCerts                       Gate = "EnableExternalCerts"
)

// ContainerAffinity is Refit's own: it lets AffinityPolicies pin containers to CPUs.
const ContainerAffinity Gate = "ContainerAffinity"

// A group is a name that sets every gate of a stage not named on its own.
const (
	allAlpha Gate = "AllAlpha"
	allBeta  Gate = "AllBeta"
)

type definition struct {
	on    bool
	group Gate
}

var definitions = map[Gate]definition{
	PodWebhook:                                {on: true, group: allBeta},
	KruiseDaemon:                              {on: true, group: allBeta},
	DaemonWatchingPod:                         {on: true, group: allBeta},
	InPlaceUpdateEnvFromMetadata:              {on: true, group: allBeta},
	WorkloadSpread:                            {on: true, group: allBeta},
	PodUnavailableBudgetDeleteGate:            {on: true, group: allBeta},
	PodProbeMarkerGate:                        {on: true, group: allBeta},
	StatefulSetAutoDeletePVC:                  {on: true, group: allBeta},
	PodIndexLabel:                             {on: true, group: allBeta},
	ResourcesDeletionProtection:               {group: allBeta},
	ResourceDistributionGate:                  {group: allBeta},
	DeletionProtectionForCRDCascadingGate:     {group: allAlpha},
	PodUnavailableBudgetUpdateGate:            {group: allAlpha},
	InPlacePodVerticalScaling:                 {group: allAlpha},
	InPlaceWorkloadVerticalScaling:            {group: allAlpha},
	ImagePullJobGate:                          {group: allAlpha},
	PreDownloadImageForInPlaceUpdate:          {group: allAlpha},
	PreDownloadImageForDaemonSetUpdate:        {group: allAlpha},
	KruisePodReadinessGate:                    {group: allAlpha},
	TemplateNoDefaults:                        {group: allAlpha},
	DefaultHostNetworkHostPortsInPodTemplates: {group: allAlpha},
	CloneSetShortHash:                         {group: allAlpha},
	CloneSetPartitionRollback:                 {group: allAlpha},
	CloneSetEventHandlerOptimization:          {group: allAlpha},
	RecreatePodWhenChangeVCTInCloneSetGate:    {group: allAlpha},
	ForceDeleteTimeoutExpectationGate:         {group: allAlpha},
	PreparingUpdateAsUpdate:                   {group: allAlpha},
	StatefulSetStartOrdinal:                   {group: allAlpha},
	StatefulSetAutoResizePVCGate:              {group: allAlpha},
	DaemonSetPruneIneligibleNodes:             {group: allAlpha},
	SidecarSetPatchPodMetadataDefaultsAllowed: {group: allAlpha},
	EnableSortSidecarContainerByName:          {group: allAlpha},
	SidecarTerminator:                         {group: allAlpha},
	EnablePodProbeMarkerOnServerless:          {group: allAlpha},
	EnhancedLivenessProbe:                     {group: allAlpha},
	// In no group: it needs an issuer, and without one all admission fails.
	EnableExternalCerts: {},
	// In no group: settings carried over from OpenKruise must not turn it on.
	ContainerAffinity: {},
}

// aliases are the spellings that OpenKruise's manual gives.
var aliases = map[Gate]Gate{
	"EnhancedLivenessProbeGate":                EnhancedLivenessProbe,
	"ForceDeleteTimeoutExpectationFeatureGate": ForceDeleteTimeoutExpectationGate,
}

// A rule gives its targets the value of its cause, when the cause has that value.
type rule struct {
	cause   Gate
	value   bool
	targets []Gate
}

// rules apply in order: without the daemon, pre-download is off before it can
// turn pull jobs on.
var rules = []rule{
	{PodWebhook, false, []Gate{
		KruisePodReadinessGate, PodUnavailableBudgetDeleteGate, PodUnavailableBudgetUpdateGate, WorkloadSpread,
		SidecarSetPatchPodMetadataDefaultsAllowed, EnhancedLivenessProbe, EnablePodProbeMarkerOnServerless,
	}},
	{KruiseDaemon, false, []Gate{
		PreDownloadImageForInPlaceUpdate, PreDownloadImageForDaemonSetUpdate, DaemonWatchingPod,
		InPlaceUpdateEnvFromMetadata, PodProbeMarkerGate, SidecarTerminator, ImagePullJobGate, EnhancedLivenessProbe, ContainerAffinity,
	}},
	{PreDownloadImageForInPlaceUpdate, true, []Gate{ImagePullJobGate}},
	{PreDownloadImageForDaemonSetUpdate, true, []Gate{ImagePullJobGate}},
	{ResourcesDeletionProtection, false, []Gate{DeletionProtectionForCRDCascadingGate}},
}
