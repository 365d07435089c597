package features

import "slices"

// Gate names a feature that can be switched on or off.
type Gate string

// The gates, under OpenKruise's names.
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
	on     bool
	group  Gate
	effect string
}

// Group is AllAlpha, AllBeta or empty.
func (g Gate) Group() Gate { return definitions[g].group }

// Effect says what the gate does when it is on.
func (g Gate) Effect() string { return definitions[g].effect }

var definitions = map[Gate]definition{
	PodWebhook:                                {true, allBeta, "Pod admission works, and workloads' new pods get the readiness gate `KruisePodReady`"},
	KruiseDaemon:                              {true, allBeta, "The features that need the agent work"},
	DaemonWatchingPod:                         {true, allBeta, "The agent reports on its node's containers"},
	InPlaceUpdateEnvFromMetadata:              {true, allBeta, "A change to metadata that a container's env reads restarts that container"},
	WorkloadSpread:                            {true, allBeta, "WorkloadSpread works"},
	PodUnavailableBudgetDeleteGate:            {true, allBeta, "Budgets guard deletions and evictions"},
	PodProbeMarkerGate:                        {true, allBeta, "PodProbeMarker works"},
	StatefulSetAutoDeletePVC:                  {true, allBeta, "A StatefulSet's claim retention policy is obeyed"},
	PodIndexLabel:                             {true, allBeta, "A StatefulSet's pods get `apps.kubernetes.io/pod-index`"},
	ResourcesDeletionProtection:               {false, allBeta, "Deletion protection is enforced"},
	ResourceDistributionGate:                  {false, allBeta, "ResourceDistribution works"},
	DeletionProtectionForCRDCascadingGate:     {false, allAlpha, "Deletion protection looks for a CRD's objects"},
	PodUnavailableBudgetUpdateGate:            {false, allAlpha, "Budgets guard updates and resizes"},
	InPlacePodVerticalScaling:                 {false, allAlpha, "Budgets tell resizes from updates"},
	InPlaceWorkloadVerticalScaling:            {false, allAlpha, "CPU and memory change in place"},
	ImagePullJobGate:                          {false, allAlpha, "ImagePullJob and ImageListPullJob work. The chart turns it on"},
	PreDownloadImageForInPlaceUpdate:          {false, allAlpha, "CloneSets and StatefulSets pull new images ahead of an update"},
	PreDownloadImageForDaemonSetUpdate:        {false, allAlpha, "DaemonSets pull new images ahead of an update"},
	KruisePodReadinessGate:                    {false, allAlpha, "Every new pod gets the readiness gate `KruisePodReady`"},
	TemplateNoDefaults:                        {false, allAlpha, "Pod and claim templates are stored without defaults"},
	DefaultHostNetworkHostPortsInPodTemplates: {false, allAlpha, "Host-network templates get `hostPort` from `containerPort`"},
	CloneSetShortHash:                         {false, allAlpha, "A pod's revision label holds only the hash"},
	CloneSetPartitionRollback:                 {false, allAlpha, "Raising the partition returns pods to the current revision"},
	CloneSetEventHandlerOptimization:          {false, allAlpha, "Nothing changes"},
	RecreatePodWhenChangeVCTInCloneSetGate:    {false, allAlpha, "Changed claim templates make the next update recreate pods"},
	ForceDeleteTimeoutExpectationGate:         {false, allAlpha, "Nothing changes"},
	PreparingUpdateAsUpdate:                   {false, allAlpha, "Pods in `PreparingUpdate` count as updated when scaling"},
	StatefulSetStartOrdinal:                   {false, allAlpha, "`ordinals.start` is obeyed"},
	StatefulSetAutoResizePVCGate:              {false, allAlpha, "A StatefulSet's claims can grow with their templates"},
	DaemonSetPruneIneligibleNodes:             {false, allAlpha, "A DaemonSet's rollout leaves out the nodes that should get no pod"},
	SidecarSetPatchPodMetadataDefaultsAllowed: {false, allAlpha, "A SidecarSet that no whitelist rule applies to may patch annotations"},
	EnableSortSidecarContainerByName:          {false, allAlpha, "Injected containers are sorted by name"},
	SidecarTerminator:                         {false, allAlpha, "The sidecars of a finished job's pod are stopped"},
	EnablePodProbeMarkerOnServerless:          {false, allAlpha, "PodProbeMarkers label pods on virtual nodes"},
	EnhancedLivenessProbe:                     {false, allAlpha, "Pods that ask for it have their liveness probes moved to an annotation"},
	// In no group: it needs an issuer, and without one all admission fails.
	EnableExternalCerts: {false, "", "Certificates come from an outside issuer"},
	// In no group: settings carried over from OpenKruise must not turn it on.
	ContainerAffinity: {false, "", "AffinityPolicies pin containers to CPUs"},
}

// aliases are the spellings that OpenKruise's manual gives.
var aliases = map[Gate]Gate{
	"EnhancedLivenessProbeGate":                EnhancedLivenessProbe,
	"ForceDeleteTimeoutExpectationFeatureGate": ForceDeleteTimeoutExpectationGate,
}

// A Rule gives its targets the value of its cause, when the cause has that value.
type Rule struct {
	Cause   Gate
	Value   bool
	Targets []Gate
}

// Rules lists them in order.
func Rules() []Rule { return slices.Clone(rules) }

// rules apply in order: without the daemon, pre-download is off before it can
// turn pull jobs on.
var rules = []Rule{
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
