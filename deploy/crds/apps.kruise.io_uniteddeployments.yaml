---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: uniteddeployments.apps.kruise.io
spec:
  conversion:
    strategy: Webhook
    webhook:
      clientConfig:
        service:
          name: kruise-webhook-service
          namespace: kruise-system
          path: /convert
          port: 443
      conversionReviewVersions:
      - v1
      - v1beta1
  group: apps.kruise.io
  names:
    kind: UnitedDeployment
    listKind: UnitedDeploymentList
    plural: uniteddeployments
    shortNames:
    - ud
    singular: uniteddeployment
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.replicas
      name: DESIRED
      type: integer
    - jsonPath: .status.replicas
      name: CURRENT
      type: integer
    - jsonPath: .status.updatedReplicas
      name: UPDATED
      type: integer
    - jsonPath: .status.readyReplicas
      name: READY
      type: integer
    - jsonPath: .metadata.creationTimestamp
      name: AGE
      type: date
    - jsonPath: .status.conditions[?(@.type=="Waiting")].reason
      name: WAITING
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          UnitedDeployment runs one application as several workloads, one for each subset
          of the nodes, and divides its replicas among them.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: Spec says which workloads should run, and where.
            properties:
              replicas:
                description: Replicas is the number of pods in all subsets together.
                  Defaults to 1.
                format: int32
                type: integer
              revisionHistoryLimit:
                description: RevisionHistoryLimit is the number of revisions kept.
                  Defaults to 10.
                format: int32
                type: integer
              selector:
                description: Selector must match the template's pod labels, and cannot
                  change.
                properties:
                  matchExpressions:
                    description: matchExpressions is a list of label selector requirements.
                      The requirements are ANDed.
                    items:
                      description: |-
                        A label selector requirement is a selector that contains values, a key, and an operator that
                        relates the key and values.
                      properties:
                        key:
                          description: key is the label key that the selector applies
                            to.
                          type: string
                        operator:
                          description: |-
                            operator represents a key's relationship to a set of values.
                            Valid operators are In, NotIn, Exists and DoesNotExist.
                          type: string
                        values:
                          description: |-
                            values is an array of string values. If the operator is In or NotIn,
                            the values array must be non-empty. If the operator is Exists or DoesNotExist,
                            the values array must be empty. This array is replaced during a strategic
                            merge patch.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                      required:
                      - key
                      - operator
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  matchLabels:
                    additionalProperties:
                      type: string
                    description: |-
                      matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                      map is equivalent to an element of matchExpressions, whose key field is "key", the
                      operator is "In", and the values array contains only "value". The requirements are ANDed.
                    type: object
                type: object
                x-kubernetes-map-type: atomic
              template:
                description: |-
                  Template describes the workload of every subset. Set exactly one of its
                  fields. Any change in it makes a new revision, which the pods are labelled with.
                properties:
                  advancedStatefulSetTemplate:
                    description: AdvancedStatefulSetTemplate makes each subset an
                      apps.kruise.io StatefulSet.
                    properties:
                      metadata:
                        description: |-
                          Metadata gives each subset's StatefulSet its labels and annotations. The
                          UnitedDeployment's selector must match the labels.
                        x-kubernetes-preserve-unknown-fields: true
                      spec:
                        description: |-
                          Spec is the StatefulSet's spec, without replicas and partition. Its selector
                          is replaced. Only its template and updateStrategy can change.
                        properties:
                          lifecycle:
                            description: |-
                              Lifecycle lets another controller act before a pod enters service, is
                              updated in place or is deleted.
                            properties:
                              inPlaceUpdate:
                                description: |-
                                  InPlaceUpdate keeps a pod in state PreparingUpdate for as long as it has
                                  any of the hook's labels or finalizers, and afterwards in state Updated
                                  until it has all of them again.
                                properties:
                                  finalizersHandler:
                                    description: FinalizersHandler lists the finalizers
                                      that belong to the hook.
                                    items:
                                      type: string
                                    type: array
                                  labelsHandler:
                                    additionalProperties:
                                      type: string
                                    description: LabelsHandler lists the labels, by
                                      key and value, that belong to the hook.
                                    type: object
                                  markPodNotReady:
                                    description: |-
                                      MarkPodNotReady takes a held pod out of its Services through the
                                      KruisePodReady readiness gate. It has no effect on preNormal.
                                    type: boolean
                                type: object
                              preDelete:
                                description: |-
                                  PreDelete keeps a pod in state PreparingDelete for as long as it has any
                                  of the hook's labels or finalizers. Direct deletions and evictions skip it.
                                properties:
                                  finalizersHandler:
                                    description: FinalizersHandler lists the finalizers
                                      that belong to the hook.
                                    items:
                                      type: string
                                    type: array
                                  labelsHandler:
                                    additionalProperties:
                                      type: string
                                    description: LabelsHandler lists the labels, by
                                      key and value, that belong to the hook.
                                    type: object
                                  markPodNotReady:
                                    description: |-
                                      MarkPodNotReady takes a held pod out of its Services through the
                                      KruisePodReady readiness gate. It has no effect on preNormal.
                                    type: boolean
                                type: object
                              preNormal:
                                description: |-
                                  PreNormal keeps a new pod in state PreparingNormal, where it does not
                                  count as available, until it has all of the hook's labels and finalizers.
                                properties:
                                  finalizersHandler:
                                    description: FinalizersHandler lists the finalizers
                                      that belong to the hook.
                                    items:
                                      type: string
                                    type: array
                                  labelsHandler:
                                    additionalProperties:
                                      type: string
                                    description: LabelsHandler lists the labels, by
                                      key and value, that belong to the hook.
                                    type: object
                                  markPodNotReady:
                                    description: |-
                                      MarkPodNotReady takes a held pod out of its Services through the
                                      KruisePodReady readiness gate. It has no effect on preNormal.
                                    type: boolean
                                type: object
                            type: object
                          ordinals:
                            description: Ordinals moves the first ordinal. It needs
                              gate StatefulSetStartOrdinal.
                            properties:
                              start:
                                description: Start is the lowest ordinal. Defaults
                                  to 0.
                                format: int32
                                type: integer
                            type: object
                          persistentVolumeClaimRetentionPolicy:
                            description: |-
                              PersistentVolumeClaimRetentionPolicy says when claims are deleted. By
                              default they never are.
                            properties:
                              whenDeleted:
                                description: 'WhenDeleted is Retain (the default)
                                  or Delete: the claims go with the set.'
                                type: string
                              whenScaled:
                                description: |-
                                  WhenScaled is Retain (the default) or Delete: the claims go with a pod whose
                                  ordinal is no longer wanted, also if it was reserved or is below the start.
                                type: string
                            type: object
                          podManagementPolicy:
                            description: |-
                              PodManagementPolicy is OrderedReady (the default: one pod at a time, each
                              available before the next) or Parallel. It cannot change.
                            type: string
                          replicas:
                            description: Replicas is the number of pods to run. Defaults
                              to 1.
                            format: int32
                            type: integer
                          reserveOrdinals:
                            description: |-
                              ReserveOrdinals lists ordinals to skip: numbers, or ranges such as "3-5".
                              Reserving a live ordinal removes its pod and adds one at the top.
                            items:
                              anyOf:
                              - type: integer
                              - type: string
                              x-kubernetes-int-or-string: true
                            type: array
                          revisionHistoryLimit:
                            description: |-
                              RevisionHistoryLimit is the number of unused revisions kept for rollback.
                              Defaults to 10.
                            format: int32
                            type: integer
                          scaleStrategy:
                            description: ScaleStrategy paces the creation of pods.
                            properties:
                              maxUnavailable:
                                anyOf:
                                - type: integer
                                - type: string
                                description: |-
                                  MaxUnavailable stops creation, going up the ordinals, once this many pods
                                  are unavailable. A percentage is of replicas, rounded down, and at least 1.
                                  Anything but 1 needs podManagementPolicy Parallel.
                                x-kubernetes-int-or-string: true
                            type: object
                          selector:
                            description: |-
                              Selector must match the template's labels, and cannot change. Ownerless
                              pods that match it and are named <set>-<ordinal> are adopted.
                            properties:
                              matchExpressions:
                                description: matchExpressions is a list of label selector
                                  requirements. The requirements are ANDed.
                                items:
                                  description: |-
                                    A label selector requirement is a selector that contains values, a key, and an operator that
                                    relates the key and values.
                                  properties:
                                    key:
                                      description: key is the label key that the selector
                                        applies to.
                                      type: string
                                    operator:
                                      description: |-
                                        operator represents a key's relationship to a set of values.
                                        Valid operators are In, NotIn, Exists and DoesNotExist.
                                      type: string
                                    values:
                                      description: |-
                                        values is an array of string values. If the operator is In or NotIn,
                                        the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                        the values array must be empty. This array is replaced during a strategic
                                        merge patch.
                                      items:
                                        type: string
                                      type: array
                                      x-kubernetes-list-type: atomic
                                  required:
                                  - key
                                  - operator
                                  type: object
                                type: array
                                x-kubernetes-list-type: atomic
                              matchLabels:
                                additionalProperties:
                                  type: string
                                description: |-
                                  matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                                  map is equivalent to an element of matchExpressions, whose key field is "key", the
                                  operator is "In", and the values array contains only "value". The requirements are ANDed.
                                type: object
                            type: object
                            x-kubernetes-map-type: atomic
                          serviceName:
                            description: |-
                              ServiceName is the headless Service under which pods get their DNS names.
                              It cannot change.
                            type: string
                          template:
                            description: |-
                              Template describes the pods (see "kubectl explain podtemplate.template").
                              Changing it starts a rollout.
                            x-kubernetes-preserve-unknown-fields: true
                          updateStrategy:
                            description: UpdateStrategy controls how pods move to
                              a changed template.
                            properties:
                              rollingUpdate:
                                description: |-
                                  RollingUpdate sets the pace, order and manner of the rollout. It is not
                                  allowed with OnDelete.
                                properties:
                                  inPlaceUpdateStrategy:
                                    description: |-
                                      InPlaceUpdateStrategy tunes updates that keep the pod. Pre-download is
                                      tuned by the set's annotations alone.
                                    properties:
                                      gracePeriodSeconds:
                                        description: |-
                                          GracePeriodSeconds is how long a pod stays out of its Services before
                                          its containers change, so that traffic can drain. Defaults to 0.
                                        format: int32
                                        type: integer
                                      imagePreDownloadMinUpdatedReadyPods:
                                        description: |-
                                          ImagePreDownloadMinUpdatedReadyPods is the number of updated pods that
                                          must be ready before such pulls start. In v1alpha1 use the annotation
                                          apps.kruise.io/image-predownload-min-updated-ready-pods.
                                        format: int32
                                        type: integer
                                      imagePreDownloadParallelism:
                                        anyOf:
                                        - type: integer
                                        - type: string
                                        description: |-
                                          ImagePreDownloadParallelism is the number of nodes that may pull a new
                                          image at once ahead of the update. In v1alpha1 use the annotation
                                          apps.kruise.io/image-predownload-parallelism.
                                        x-kubernetes-int-or-string: true
                                      imagePreDownloadTimeoutSeconds:
                                        description: |-
                                          ImagePreDownloadTimeoutSeconds limits each such pull. In v1alpha1 use the
                                          annotation apps.kruise.io/image-predownload-timeout-seconds.
                                        format: int32
                                        type: integer
                                    type: object
                                  maxUnavailable:
                                    anyOf:
                                    - type: integer
                                    - type: string
                                    description: |-
                                      MaxUnavailable is the number of pods that may be unavailable before updates
                                      and requested deletions wait. A percentage is of replicas, rounded down, and
                                      at least 1. Anything but 1, the default, needs podManagementPolicy Parallel.
                                    x-kubernetes-int-or-string: true
                                  minReadySeconds:
                                    description: |-
                                      MinReadySeconds, from 0 to 300, is how long a pod must have been ready to
                                      count as available.
                                    format: int32
                                    type: integer
                                  partition:
                                    description: |-
                                      Partition is the number of pods, not an ordinal, that stay at an old
                                      revision: the lowest ones, unless unorderedUpdate is set. Defaults to 0.
                                    format: int32
                                    type: integer
                                  paused:
                                    description: |-
                                      Paused starts no further updates or requested deletions. Scaling and
                                      updates already begun go on.
                                    type: boolean
                                  podUpdatePolicy:
                                    description: |-
                                      PodUpdatePolicy is ReCreate (replace each pod; the default),
                                      InPlaceIfPossible (keep the pod when the change allows it) or InPlaceOnly
                                      (never replace it). The last two need the readiness gate InPlaceUpdateReady
                                      in the template.
                                    type: string
                                  unorderedUpdate:
                                    description: |-
                                      UnorderedUpdate, even if empty, lets priority rather than the ordinal
                                      decide which pods are updated. It needs podManagementPolicy Parallel.
                                    properties:
                                      priorityStrategy:
                                        description: PriorityStrategy orders the pods
                                          by their labels. Ties go to the higher ordinal.
                                        properties:
                                          orderPriority:
                                            description: |-
                                              OrderPriority places a pod by the first listed label key that it has, and
                                              within a key by the number that ends the value, highest first. Pods with
                                              none of the keys go before all others.
                                            items:
                                              description: UpdatePriorityOrderTerm
                                                orders pods by one label.
                                              properties:
                                                orderedKey:
                                                  description: |-
                                                    OrderedKey is the label whose value ends in the number to sort by:
                                                    "rack-10" goes before "rack-9". A value with no such number counts as 0.
                                                  type: string
                                              required:
                                              - orderedKey
                                              type: object
                                            type: array
                                          weightPriority:
                                            description: |-
                                              WeightPriority updates first the pods whose matching terms have the
                                              largest sum of weights.
                                            items:
                                              description: UpdatePriorityWeightTerm
                                                gives a weight to the pods that a
                                                selector matches.
                                              properties:
                                                matchSelector:
                                                  description: MatchSelector picks
                                                    the pods by label. It must not
                                                    be empty.
                                                  properties:
                                                    matchExpressions:
                                                      description: matchExpressions
                                                        is a list of label selector
                                                        requirements. The requirements
                                                        are ANDed.
                                                      items:
                                                        description: |-
                                                          A label selector requirement is a selector that contains values, a key, and an operator that
                                                          relates the key and values.
                                                        properties:
                                                          key:
                                                            description: key is the
                                                              label key that the selector
                                                              applies to.
                                                            type: string
                                                          operator:
                                                            description: |-
                                                              operator represents a key's relationship to a set of values.
                                                              Valid operators are In, NotIn, Exists and DoesNotExist.
                                                            type: string
                                                          values:
                                                            description: |-
                                                              values is an array of string values. If the operator is In or NotIn,
                                                              the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                                              the values array must be empty. This array is replaced during a strategic
                                                              merge patch.
                                                            items:
                                                              type: string
                                                            type: array
                                                            x-kubernetes-list-type: atomic
                                                        required:
                                                        - key
                                                        - operator
                                                        type: object
                                                      type: array
                                                      x-kubernetes-list-type: atomic
                                                    matchLabels:
                                                      additionalProperties:
                                                        type: string
                                                      description: |-
                                                        matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                                                        map is equivalent to an element of matchExpressions, whose key field is "key", the
                                                        operator is "In", and the values array contains only "value". The requirements are ANDed.
                                                      type: object
                                                  type: object
                                                  x-kubernetes-map-type: atomic
                                                weight:
                                                  description: Weight, from 0 to 100,
                                                    is added for each matching pod.
                                                  format: int32
                                                  type: integer
                                              required:
                                              - matchSelector
                                              - weight
                                              type: object
                                            type: array
                                        type: object
                                    type: object
                                type: object
                              type:
                                description: |-
                                  Type is RollingUpdate (the default) or OnDelete (update only the pods that
                                  someone deletes).
                                type: string
                            type: object
                          volumeClaimTemplates:
                            description: |-
                              VolumeClaimTemplates lists PersistentVolumeClaims of which each ordinal gets
                              a copy, named <template>-<set>-<ordinal>, that outlives its pods.
                            x-kubernetes-preserve-unknown-fields: true
                          volumeClaimUpdateStrategy:
                            description: |-
                              VolumeClaimUpdateStrategy says whether existing claims grow with their
                              template. It needs gate StatefulSetAutoResizePVCGate.
                            properties:
                              type:
                                description: |-
                                  Type is OnDelete (the default: only new claims get the new size) or
                                  OnPodRollingUpdate (claims grow at the pace and in the order of a rollout).
                                type: string
                            type: object
                        required:
                        - selector
                        - template
                        type: object
                    required:
                    - spec
                    type: object
                  cloneSetTemplate:
                    description: CloneSetTemplate makes each subset a CloneSet.
                    properties:
                      metadata:
                        description: Metadata gives each subset's CloneSet its labels
                          and annotations.
                        x-kubernetes-preserve-unknown-fields: true
                      spec:
                        description: Spec is the CloneSet's spec. Its replicas, selector
                          and partition are replaced.
                        properties:
                          lifecycle:
                            description: |-
                              Lifecycle lets another controller act before a pod enters service, is
                              updated in place or is deleted.
                            properties:
                              inPlaceUpdate:
                                description: |-
                                  InPlaceUpdate keeps a pod in state PreparingUpdate for as long as it has
                                  any of the hook's labels or finalizers, and afterwards in state Updated
                                  until it has all of them again.
                                properties:
                                  finalizersHandler:
                                    description: FinalizersHandler lists the finalizers
                                      that belong to the hook.
                                    items:
                                      type: string
                                    type: array
                                  labelsHandler:
                                    additionalProperties:
                                      type: string
                                    description: LabelsHandler lists the labels, by
                                      key and value, that belong to the hook.
                                    type: object
                                  markPodNotReady:
                                    description: |-
                                      MarkPodNotReady takes a held pod out of its Services through the
                                      KruisePodReady readiness gate. It has no effect on preNormal.
                                    type: boolean
                                type: object
                              preDelete:
                                description: |-
                                  PreDelete keeps a pod in state PreparingDelete for as long as it has any
                                  of the hook's labels or finalizers. Direct deletions and evictions skip it.
                                properties:
                                  finalizersHandler:
                                    description: FinalizersHandler lists the finalizers
                                      that belong to the hook.
                                    items:
                                      type: string
                                    type: array
                                  labelsHandler:
                                    additionalProperties:
                                      type: string
                                    description: LabelsHandler lists the labels, by
                                      key and value, that belong to the hook.
                                    type: object
                                  markPodNotReady:
                                    description: |-
                                      MarkPodNotReady takes a held pod out of its Services through the
                                      KruisePodReady readiness gate. It has no effect on preNormal.
                                    type: boolean
                                type: object
                              preNormal:
                                description: |-
                                  PreNormal keeps a new pod in state PreparingNormal, where it does not
                                  count as available, until it has all of the hook's labels and finalizers.
                                properties:
                                  finalizersHandler:
                                    description: FinalizersHandler lists the finalizers
                                      that belong to the hook.
                                    items:
                                      type: string
                                    type: array
                                  labelsHandler:
                                    additionalProperties:
                                      type: string
                                    description: LabelsHandler lists the labels, by
                                      key and value, that belong to the hook.
                                    type: object
                                  markPodNotReady:
                                    description: |-
                                      MarkPodNotReady takes a held pod out of its Services through the
                                      KruisePodReady readiness gate. It has no effect on preNormal.
                                    type: boolean
                                type: object
                            type: object
                          minReadySeconds:
                            description: MinReadySeconds is how long a pod must have
                              been ready to count as available.
                            format: int32
                            type: integer
                          progressDeadlineSeconds:
                            description: |-
                              ProgressDeadlineSeconds is how long a CloneSet's rollout may go without
                              progress before its Progressing condition turns False.
                            format: int32
                            type: integer
                          replicas:
                            description: Replicas is replaced by the subset's share.
                            format: int32
                            type: integer
                          revisionHistoryLimit:
                            description: RevisionHistoryLimit is the number of unused
                              revisions that each CloneSet keeps.
                            format: int32
                            type: integer
                          scaleStrategy:
                            description: ScaleStrategy controls how pods are added
                              and removed.
                            properties:
                              disablePVCReuse:
                                description: |-
                                  DisablePVCReuse is v1alpha1's opposite of enablePVCReuse. A template that is
                                  read as v1alpha1 reuses claims unless this is set.
                                type: boolean
                              enablePVCReuse:
                                default: false
                                description: |-
                                  EnablePVCReuse keeps the claims of a pod that someone else deletes or
                                  evicts; the next pod takes them over with the old pod's name. By default
                                  they are deleted.
                                type: boolean
                              excludePreparingDelete:
                                description: |-
                                  ExcludePreparingDelete replaces a pod as soon as the preDelete hook holds
                                  it, instead of when it is deleted.
                                type: boolean
                              maxUnavailable:
                                anyOf:
                                - type: integer
                                - type: string
                                description: |-
                                  MaxUnavailable paces creation: no pod is added while this many are
                                  unavailable. A percentage is of replicas, rounded up. Unset means no limit.
                                x-kubernetes-int-or-string: true
                              podsToDelete:
                                description: |-
                                  PodsToDelete names pods to delete, within maxUnavailable and the preDelete
                                  hook. They are replaced unless replicas falls too. The controller removes
                                  each name once its pod is gone.
                                items:
                                  type: string
                                type: array
                            type: object
                          selector:
                            description: Selector is replaced by the UnitedDeployment's.
                            properties:
                              matchExpressions:
                                description: matchExpressions is a list of label selector
                                  requirements. The requirements are ANDed.
                                items:
                                  description: |-
                                    A label selector requirement is a selector that contains values, a key, and an operator that
                                    relates the key and values.
                                  properties:
                                    key:
                                      description: key is the label key that the selector
                                        applies to.
                                      type: string
                                    operator:
                                      description: |-
                                        operator represents a key's relationship to a set of values.
                                        Valid operators are In, NotIn, Exists and DoesNotExist.
                                      type: string
                                    values:
                                      description: |-
                                        values is an array of string values. If the operator is In or NotIn,
                                        the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                        the values array must be empty. This array is replaced during a strategic
                                        merge patch.
                                      items:
                                        type: string
                                      type: array
                                      x-kubernetes-list-type: atomic
                                  required:
                                  - key
                                  - operator
                                  type: object
                                type: array
                                x-kubernetes-list-type: atomic
                              matchLabels:
                                additionalProperties:
                                  type: string
                                description: |-
                                  matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                                  map is equivalent to an element of matchExpressions, whose key field is "key", the
                                  operator is "In", and the values array contains only "value". The requirements are ANDed.
                                type: object
                            type: object
                            x-kubernetes-map-type: atomic
                          template:
                            description: Template describes the pods (see "kubectl
                              explain podtemplate.template").
                            x-kubernetes-preserve-unknown-fields: true
                          updateStrategy:
                            description: UpdateStrategy controls how pods move to
                              a changed template.
                            properties:
                              inPlaceUpdateStrategy:
                                description: InPlaceUpdateStrategy is v1alpha1's form
                                  of rollingUpdate.inPlaceUpdateStrategy.
                                properties:
                                  gracePeriodSeconds:
                                    description: |-
                                      GracePeriodSeconds is how long a pod stays out of its Services before
                                      its containers change, so that traffic can drain. Defaults to 0.
                                    format: int32
                                    type: integer
                                  imagePreDownloadMinUpdatedReadyPods:
                                    description: |-
                                      ImagePreDownloadMinUpdatedReadyPods is the number of updated pods that
                                      must be ready before such pulls start. In v1alpha1 use the annotation
                                      apps.kruise.io/image-predownload-min-updated-ready-pods.
                                    format: int32
                                    type: integer
                                  imagePreDownloadParallelism:
                                    anyOf:
                                    - type: integer
                                    - type: string
                                    description: |-
                                      ImagePreDownloadParallelism is the number of nodes that may pull a new
                                      image at once ahead of the update. In v1alpha1 use the annotation
                                      apps.kruise.io/image-predownload-parallelism.
                                    x-kubernetes-int-or-string: true
                                  imagePreDownloadTimeoutSeconds:
                                    description: |-
                                      ImagePreDownloadTimeoutSeconds limits each such pull. In v1alpha1 use the
                                      annotation apps.kruise.io/image-predownload-timeout-seconds.
                                    format: int32
                                    type: integer
                                type: object
                              maxSurge:
                                anyOf:
                                - type: integer
                                - type: string
                                description: MaxSurge is v1alpha1's form of rollingUpdate.maxSurge.
                                x-kubernetes-int-or-string: true
                              maxUnavailable:
                                anyOf:
                                - type: integer
                                - type: string
                                description: MaxUnavailable is v1alpha1's form of
                                  rollingUpdate.maxUnavailable.
                                x-kubernetes-int-or-string: true
                              partition:
                                anyOf:
                                - type: integer
                                - type: string
                                description: Partition is v1alpha1's form of rollingUpdate.partition.
                                x-kubernetes-int-or-string: true
                              paused:
                                description: Paused is v1alpha1's form of rollingUpdate.paused.
                                type: boolean
                              priorityStrategy:
                                description: PriorityStrategy is v1alpha1's form of
                                  rollingUpdate.priorityStrategy.
                                properties:
                                  orderPriority:
                                    description: |-
                                      OrderPriority places a pod by the first listed label key that it has, and
                                      within a key by the number that ends the value, highest first. Pods with
                                      none of the keys go before all others.
                                    items:
                                      description: UpdatePriorityOrderTerm orders
                                        pods by one label.
                                      properties:
                                        orderedKey:
                                          description: |-
                                            OrderedKey is the label whose value ends in the number to sort by:
                                            "rack-10" goes before "rack-9". A value with no such number counts as 0.
                                          type: string
                                      required:
                                      - orderedKey
                                      type: object
                                    type: array
                                  weightPriority:
                                    description: |-
                                      WeightPriority updates first the pods whose matching terms have the
                                      largest sum of weights.
                                    items:
                                      description: UpdatePriorityWeightTerm gives
                                        a weight to the pods that a selector matches.
                                      properties:
                                        matchSelector:
                                          description: MatchSelector picks the pods
                                            by label. It must not be empty.
                                          properties:
                                            matchExpressions:
                                              description: matchExpressions is a list
                                                of label selector requirements. The
                                                requirements are ANDed.
                                              items:
                                                description: |-
                                                  A label selector requirement is a selector that contains values, a key, and an operator that
                                                  relates the key and values.
                                                properties:
                                                  key:
                                                    description: key is the label
                                                      key that the selector applies
                                                      to.
                                                    type: string
                                                  operator:
                                                    description: |-
                                                      operator represents a key's relationship to a set of values.
                                                      Valid operators are In, NotIn, Exists and DoesNotExist.
                                                    type: string
                                                  values:
                                                    description: |-
                                                      values is an array of string values. If the operator is In or NotIn,
                                                      the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                                      the values array must be empty. This array is replaced during a strategic
                                                      merge patch.
                                                    items:
                                                      type: string
                                                    type: array
                                                    x-kubernetes-list-type: atomic
                                                required:
                                                - key
                                                - operator
                                                type: object
                                              type: array
                                              x-kubernetes-list-type: atomic
                                            matchLabels:
                                              additionalProperties:
                                                type: string
                                              description: |-
                                                matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                                                map is equivalent to an element of matchExpressions, whose key field is "key", the
                                                operator is "In", and the values array contains only "value". The requirements are ANDed.
                                              type: object
                                          type: object
                                          x-kubernetes-map-type: atomic
                                        weight:
                                          description: Weight, from 0 to 100, is added
                                            for each matching pod.
                                          format: int32
                                          type: integer
                                      required:
                                      - matchSelector
                                      - weight
                                      type: object
                                    type: array
                                type: object
                              rollingUpdate:
                                description: RollingUpdate holds the settings of a
                                  rollout in v1beta1's form.
                                properties:
                                  inPlaceUpdateStrategy:
                                    description: InPlaceUpdateStrategy tunes updates
                                      that keep the pod.
                                    properties:
                                      gracePeriodSeconds:
                                        description: |-
                                          GracePeriodSeconds is how long a pod stays out of its Services before
                                          its containers change, so that traffic can drain. Defaults to 0.
                                        format: int32
                                        type: integer
                                      imagePreDownloadMinUpdatedReadyPods:
                                        description: |-
                                          ImagePreDownloadMinUpdatedReadyPods is the number of updated pods that
                                          must be ready before such pulls start. In v1alpha1 use the annotation
                                          apps.kruise.io/image-predownload-min-updated-ready-pods.
                                        format: int32
                                        type: integer
                                      imagePreDownloadParallelism:
                                        anyOf:
                                        - type: integer
                                        - type: string
                                        description: |-
                                          ImagePreDownloadParallelism is the number of nodes that may pull a new
                                          image at once ahead of the update. In v1alpha1 use the annotation
                                          apps.kruise.io/image-predownload-parallelism.
                                        x-kubernetes-int-or-string: true
                                      imagePreDownloadTimeoutSeconds:
                                        description: |-
                                          ImagePreDownloadTimeoutSeconds limits each such pull. In v1alpha1 use the
                                          annotation apps.kruise.io/image-predownload-timeout-seconds.
                                        format: int32
                                        type: integer
                                    type: object
                                  maxSurge:
                                    anyOf:
                                    - type: integer
                                    - type: string
                                    description: |-
                                      MaxSurge is the number of pods that may run beyond replicas during an
                                      update or a requested deletion. A percentage is of replicas, rounded up.
                                      It cannot be used with InPlaceOnly. Defaults to 0.
                                    x-kubernetes-int-or-string: true
                                  maxUnavailable:
                                    anyOf:
                                    - type: integer
                                    - type: string
                                    description: |-
                                      MaxUnavailable is how far the available pods may fall below replicas
                                      through updates and requested deletions. A percentage is of replicas,
                                      rounded up without surge and down with it. Defaults to 20%.
                                    x-kubernetes-int-or-string: true
                                  partition:
                                    anyOf:
                                    - type: integer
                                    - type: string
                                    description: |-
                                      Partition is the number of pods that stay at an old revision. A
                                      percentage is of replicas, rounded up, but below 100% it leaves at least
                                      one of two or more pods to update. Defaults to 0.
                                    x-kubernetes-int-or-string: true
                                  paused:
                                    description: |-
                                      Paused starts no further updates. Scaling, requested deletions and
                                      updates already begun go on.
                                    type: boolean
                                  podUpdatePolicy:
                                    description: |-
                                      PodUpdatePolicy is ReCreate (replace each pod; the default),
                                      InPlaceIfPossible (keep the pod when the change allows it, else replace
                                      it) or InPlaceOnly (never replace it).
                                    type: string
                                  priorityStrategy:
                                    description: PriorityStrategy orders the pods
                                      to update by their labels.
                                    properties:
                                      orderPriority:
                                        description: |-
                                          OrderPriority places a pod by the first listed label key that it has, and
                                          within a key by the number that ends the value, highest first. Pods with
                                          none of the keys go before all others.
                                        items:
                                          description: UpdatePriorityOrderTerm orders
                                            pods by one label.
                                          properties:
                                            orderedKey:
                                              description: |-
                                                OrderedKey is the label whose value ends in the number to sort by:
                                                "rack-10" goes before "rack-9". A value with no such number counts as 0.
                                              type: string
                                          required:
                                          - orderedKey
                                          type: object
                                        type: array
                                      weightPriority:
                                        description: |-
                                          WeightPriority updates first the pods whose matching terms have the
                                          largest sum of weights.
                                        items:
                                          description: UpdatePriorityWeightTerm gives
                                            a weight to the pods that a selector matches.
                                          properties:
                                            matchSelector:
                                              description: MatchSelector picks the
                                                pods by label. It must not be empty.
                                              properties:
                                                matchExpressions:
                                                  description: matchExpressions is
                                                    a list of label selector requirements.
                                                    The requirements are ANDed.
                                                  items:
                                                    description: |-
                                                      A label selector requirement is a selector that contains values, a key, and an operator that
                                                      relates the key and values.
                                                    properties:
                                                      key:
                                                        description: key is the label
                                                          key that the selector applies
                                                          to.
                                                        type: string
                                                      operator:
                                                        description: |-
                                                          operator represents a key's relationship to a set of values.
                                                          Valid operators are In, NotIn, Exists and DoesNotExist.
                                                        type: string
                                                      values:
                                                        description: |-
                                                          values is an array of string values. If the operator is In or NotIn,
                                                          the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                                          the values array must be empty. This array is replaced during a strategic
                                                          merge patch.
                                                        items:
                                                          type: string
                                                        type: array
                                                        x-kubernetes-list-type: atomic
                                                    required:
                                                    - key
                                                    - operator
                                                    type: object
                                                  type: array
                                                  x-kubernetes-list-type: atomic
                                                matchLabels:
                                                  additionalProperties:
                                                    type: string
                                                  description: |-
                                                    matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                                                    map is equivalent to an element of matchExpressions, whose key field is "key", the
                                                    operator is "In", and the values array contains only "value". The requirements are ANDed.
                                                  type: object
                                              type: object
                                              x-kubernetes-map-type: atomic
                                            weight:
                                              description: Weight, from 0 to 100,
                                                is added for each matching pod.
                                              format: int32
                                              type: integer
                                          required:
                                          - matchSelector
                                          - weight
                                          type: object
                                        type: array
                                    type: object
                                  scatterStrategy:
                                    description: |-
                                      ScatterStrategy spreads the pods that carry each listed label evenly over
                                      the rollout, so that they are not down together. It applies after
                                      priorityStrategy.
                                    items:
                                      description: UpdateScatterTerm names a label
                                        whose pods are spread evenly over a rollout.
                                      properties:
                                        key:
                                          description: Key is the label's key.
                                          type: string
                                        value:
                                          description: Value is the label's value.
                                          type: string
                                      required:
                                      - key
                                      - value
                                      type: object
                                    type: array
                                type: object
                              scatterStrategy:
                                description: ScatterStrategy is v1alpha1's form of
                                  rollingUpdate.scatterStrategy.
                                items:
                                  description: UpdateScatterTerm names a label whose
                                    pods are spread evenly over a rollout.
                                  properties:
                                    key:
                                      description: Key is the label's key.
                                      type: string
                                    value:
                                      description: Value is the label's value.
                                      type: string
                                  required:
                                  - key
                                  - value
                                  type: object
                                type: array
                              type:
                                description: |-
                                  Type is OnDelete, v1beta1's RollingUpdate, or v1alpha1's ReCreate,
                                  InPlaceIfPossible or InPlaceOnly.
                                type: string
                            type: object
                          volumeClaimTemplates:
                            description: VolumeClaimTemplates lists PersistentVolumeClaims
                              of which each pod gets a copy.
                            x-kubernetes-preserve-unknown-fields: true
                        required:
                        - selector
                        - template
                        type: object
                    required:
                    - spec
                    type: object
                  deploymentTemplate:
                    description: DeploymentTemplate makes each subset a Deployment.
                    properties:
                      metadata:
                        description: |-
                          Metadata gives each subset's workload its labels and annotations. The
                          UnitedDeployment's selector must match the labels.
                        x-kubernetes-preserve-unknown-fields: true
                      spec:
                        description: Spec is the workload's spec, without replicas.
                          Its selector is ignored.
                        x-kubernetes-preserve-unknown-fields: true
                    required:
                    - spec
                    type: object
                  statefulSetTemplate:
                    description: StatefulSetTemplate makes each subset an apps/v1
                      StatefulSet.
                    properties:
                      metadata:
                        description: |-
                          Metadata gives each subset's workload its labels and annotations. The
                          UnitedDeployment's selector must match the labels.
                        x-kubernetes-preserve-unknown-fields: true
                      spec:
                        description: Spec is the workload's spec, without replicas.
                          Its selector is ignored.
                        x-kubernetes-preserve-unknown-fields: true
                    required:
                    - spec
                    type: object
                type: object
              topology:
                description: Topology lists the subsets.
                properties:
                  scheduleStrategy:
                    description: ScheduleStrategy says what happens when a subset's
                      pods find no node.
                    properties:
                      adaptive:
                        description: Adaptive tunes the type of that name, and is
                          otherwise ignored.
                        properties:
                          rescheduleCriticalSeconds:
                            description: |-
                              RescheduleCriticalSeconds is the age at which a pod that the scheduler
                              cannot place makes its subset unschedulable. Defaults to 30.
                            format: int32
                            type: integer
                          reserveUnschedulablePods:
                            description: |-
                              ReserveUnschedulablePods keeps pending pods, and runs substitutes in later
                              subsets until they are ready. It needs a Deployment or CloneSet template.
                            type: boolean
                          unschedulableDuration:
                            description: |-
                              UnschedulableDuration is the number of seconds for which a subset stays
                              unschedulable or, with reserveUnschedulablePods, for which a reserved pod
                              must be ready before its substitute goes. Defaults to 300.
                            format: int32
                            type: integer
                        type: object
                      type:
                        description: |-
                          Type is Fixed (the default: they stay pending) or Adaptive (later subsets
                          run them instead).
                        enum:
                        - Adaptive
                        - Fixed
                        - ""
                        type: string
                    type: object
                  subsets:
                    description: |-
                      Subsets get one workload each. With minReplicas, maxReplicas or the
                      Adaptive strategy, earlier subsets are filled first.
                    items:
                      description: UnitedSubset is a group of nodes and its share
                        of the replicas.
                      properties:
                        maxReplicas:
                          anyOf:
                          - type: integer
                          - type: string
                          description: |-
                            MaxReplicas is the most that the subset gets, as a number or a percentage.
                            At least one subset must be without it.
                          x-kubernetes-int-or-string: true
                        minReplicas:
                          anyOf:
                          - type: integer
                          - type: string
                          description: |-
                            MinReplicas is given to each subset in order, before any gets more. It is a
                            number or a percentage.
                          x-kubernetes-int-or-string: true
                        name:
                          description: Name is a DNS label, unique among the subsets.
                          type: string
                        nodeSelectorTerm:
                          description: |-
                            NodeSelectorTerm's matchExpressions are added to the pods' required node
                            affinity; its matchFields have no effect. It cannot change.
                          properties:
                            matchExpressions:
                              description: A list of node selector requirements by
                                node's labels.
                              items:
                                description: |-
                                  A node selector requirement is a selector that contains values, a key, and an operator
                                  that relates the key and values.
                                properties:
                                  key:
                                    description: The label key that the selector applies
                                      to.
                                    type: string
                                  operator:
                                    description: |-
                                      Represents a key's relationship to a set of values.
                                      Valid operators are In, NotIn, Exists, DoesNotExist. Gt, and Lt.
                                    type: string
                                  values:
                                    description: |-
                                      An array of string values. If the operator is In or NotIn,
                                      the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                      the values array must be empty. If the operator is Gt or Lt, the values
                                      array must have a single element, which will be interpreted as an integer.
                                      This array is replaced during a strategic merge patch.
                                    items:
                                      type: string
                                    type: array
                                    x-kubernetes-list-type: atomic
                                required:
                                - key
                                - operator
                                type: object
                              type: array
                              x-kubernetes-list-type: atomic
                            matchFields:
                              description: A list of node selector requirements by
                                node's fields.
                              items:
                                description: |-
                                  A node selector requirement is a selector that contains values, a key, and an operator
                                  that relates the key and values.
                                properties:
                                  key:
                                    description: The label key that the selector applies
                                      to.
                                    type: string
                                  operator:
                                    description: |-
                                      Represents a key's relationship to a set of values.
                                      Valid operators are In, NotIn, Exists, DoesNotExist. Gt, and Lt.
                                    type: string
                                  values:
                                    description: |-
                                      An array of string values. If the operator is In or NotIn,
                                      the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                      the values array must be empty. If the operator is Gt or Lt, the values
                                      array must have a single element, which will be interpreted as an integer.
                                      This array is replaced during a strategic merge patch.
                                    items:
                                      type: string
                                    type: array
                                    x-kubernetes-list-type: atomic
                                required:
                                - key
                                - operator
                                type: object
                              type: array
                              x-kubernetes-list-type: atomic
                          type: object
                          x-kubernetes-map-type: atomic
                        patch:
                          description: Patch is a strategic merge patch on the pod
                            template of this subset.
                          x-kubernetes-preserve-unknown-fields: true
                        replicas:
                          anyOf:
                          - type: integer
                          - type: string
                          description: |-
                            Replicas is a fixed share: a number, or a percentage of all replicas rounded
                            to the nearest. Subsets without it divide the rest evenly. It cannot be used
                            where any subset has minReplicas or maxReplicas, or under Adaptive.
                          x-kubernetes-int-or-string: true
                        tolerations:
                          description: Tolerations are added to the pods'. They cannot
                            change.
                          items:
                            description: |-
                              The pod this Toleration is attached to tolerates any taint that matches
                              the triple <key,value,effect> using the matching operator <operator>.
                            properties:
                              effect:
                                description: |-
                                  Effect indicates the taint effect to match. Empty means match all taint effects.
                                  When specified, allowed values are NoSchedule, PreferNoSchedule and NoExecute.
                                type: string
                              key:
                                description: |-
                                  Key is the taint key that the toleration applies to. Empty means match all taint keys.
                                  If the key is empty, operator must be Exists; this combination means to match all values and all keys.
                                type: string
                              operator:
                                description: |-
                                  Operator represents a key's relationship to the value.
                                  Valid operators are Exists, Equal, Lt, and Gt. Defaults to Equal.
                                  Exists is equivalent to wildcard for value, so that a pod can
                                  tolerate all taints of a particular category.
                                  Lt and Gt perform numeric comparisons (requires feature gate TaintTolerationComparisonOperators).
                                type: string
                              tolerationSeconds:
                                description: |-
                                  TolerationSeconds represents the period of time the toleration (which must be
                                  of effect NoExecute, otherwise this field is ignored) tolerates the taint. By default,
                                  it is not set, which means tolerate the taint forever (do not evict). Zero and
                                  negative values will be treated as 0 (evict immediately) by the system.
                                format: int64
                                type: integer
                              value:
                                description: |-
                                  Value is the taint value the toleration matches to.
                                  If the operator is Exists, the value should be empty, otherwise just a regular string.
                                type: string
                            type: object
                          type: array
                      required:
                      - name
                      type: object
                    type: array
                type: object
              updateStrategy:
                description: UpdateStrategy paces a change of the template.
                properties:
                  manualUpdate:
                    description: ManualUpdate holds the partitions.
                    properties:
                      partitions:
                        additionalProperties:
                          format: int32
                          type: integer
                        description: |-
                          Partitions maps a subset's name to the number of its pods that stay at an
                          old revision. Deployments, and StatefulSets under OnDelete, ignore it.
                        type: object
                    type: object
                  type:
                    description: |-
                      Type is Manual, the default: all subsets are updated together, each down to
                      its partition.
                    enum:
                    - Manual
                    - ""
                    type: string
                type: object
            required:
            - selector
            type: object
          status:
            default:
              currentRevision: ""
              observedGeneration: -1
              replicas: 0
              updatedReplicas: 0
            description: Status says how the replicas are divided and what they wait
              for.
            properties:
              collisionCount:
                description: CollisionCount is mixed into the hash of new revisions.
                format: int32
                type: integer
              conditions:
                description: |-
                  Conditions are UnitedDeploymentUpdated, SubsetProvisioned, SubsetUpdated
                  and, while something holds the subsets up, Waiting with Reconciling or Stalled.
                items:
                  description: UnitedCondition is one aspect of the state of a UnitedDeployment
                    or a subset.
                  properties:
                    lastTransitionTime:
                      description: LastTransitionTime is when the status last changed.
                      format: date-time
                      pattern: ^[-0-9]+T[:0-9]+(\.[0-9]+)?(Z|[-+]([01][0-9]|2[0-3]):[0-5][0-9])$
                      type: string
                    message:
                      description: Message is the cause in full, for people.
                      type: string
                    reason:
                      description: Reason is the cause in one word, for programs.
                      type: string
                    status:
                      description: Status is True, False or Unknown.
                      type: string
                    type:
                      description: Type names the aspect.
                      type: string
                  type: object
                type: array
              currentRevision:
                description: CurrentRevision is the revision that is being left, or
                  else the updated one.
                type: string
              labelSelector:
                description: LabelSelector selects the pods, for autoscalers. It leaves
                  out reserved ones.
                type: string
              observedGeneration:
                description: ObservedGeneration is the generation that was last handled
                  without error.
                format: int64
                type: integer
              readyReplicas:
                description: ReadyReplicas is the number of ready pods in all subsets.
                format: int32
                type: integer
              replicas:
                description: Replicas is the number of pods in all subsets, less the
                  reserved ones.
                format: int32
                type: integer
              reservedPods:
                description: ReservedPods is the number of pods that have a substitute.
                format: int32
                type: integer
              subsetReplicas:
                additionalProperties:
                  format: int32
                  type: integer
                description: SubsetReplicas maps each subset's name to the replicas
                  allocated to it.
                type: object
              subsetStatuses:
                description: SubsetStatuses describes each subset.
                items:
                  description: UnitedSubsetStatus describes one subset.
                  properties:
                    conditions:
                      description: Conditions holds Schedulable, under the Adaptive
                        strategy.
                      items:
                        description: UnitedCondition is one aspect of the state of
                          a UnitedDeployment or a subset.
                        properties:
                          lastTransitionTime:
                            description: LastTransitionTime is when the status last
                              changed.
                            format: date-time
                            pattern: ^[-0-9]+T[:0-9]+(\.[0-9]+)?(Z|[-+]([01][0-9]|2[0-3]):[0-5][0-9])$
                            type: string
                          message:
                            description: Message is the cause in full, for people.
                            type: string
                          reason:
                            description: Reason is the cause in one word, for programs.
                            type: string
                          status:
                            description: Status is True, False or Unknown.
                            type: string
                          type:
                            description: Type names the aspect.
                            type: string
                        type: object
                      type: array
                    name:
                      description: Name is the subset's.
                      type: string
                    partition:
                      description: Partition is the subset's partition, capped at
                        its replicas.
                      format: int32
                      type: integer
                    readyReplicas:
                      description: ReadyReplicas is the number of its ready pods.
                      format: int32
                      type: integer
                    replicas:
                      description: Replicas is the number allocated to the subset,
                        not a count of pods.
                      format: int32
                      type: integer
                    reservedPods:
                      description: ReservedPods is the number of its pods that have
                        a substitute.
                      format: int32
                      type: integer
                  type: object
                type: array
              updateStatus:
                description: UpdateStatus describes the rollout.
                properties:
                  currentPartitions:
                    additionalProperties:
                      format: int32
                      type: integer
                    description: CurrentPartitions maps each subset's name to its
                      partition.
                    type: object
                  updatedRevision:
                    description: UpdatedRevision is the revision of the present template.
                    type: string
                type: object
              updatedReadyReplicas:
                description: UpdatedReadyReplicas is the number of those that are
                  ready.
                format: int32
                type: integer
              updatedReplicas:
                description: UpdatedReplicas is the number of pods at the updated
                  revision.
                format: int32
                type: integer
            required:
            - currentRevision
            - replicas
            - updatedReplicas
            type: object
        type: object
    served: true
    storage: false
    subresources:
      scale:
        labelSelectorPath: .status.labelSelector
        specReplicasPath: .spec.replicas
        statusReplicasPath: .status.replicas
      status: {}
  - additionalPrinterColumns:
    - jsonPath: .spec.replicas
      name: DESIRED
      type: integer
    - jsonPath: .status.replicas
      name: CURRENT
      type: integer
    - jsonPath: .status.updatedReplicas
      name: UPDATED
      type: integer
    - jsonPath: .status.readyReplicas
      name: READY
      type: integer
    - jsonPath: .metadata.creationTimestamp
      name: AGE
      type: date
    - jsonPath: .status.conditions[?(@.type=="Waiting")].reason
      name: WAITING
      priority: 1
      type: string
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: |-
          UnitedDeployment runs one application as several workloads, one for each subset
          of the nodes, and divides its replicas among them.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: Spec says which workloads should run, and where.
            properties:
              replicas:
                description: Replicas is the number of pods in all subsets together.
                  Defaults to 1.
                format: int32
                type: integer
              revisionHistoryLimit:
                description: RevisionHistoryLimit is the number of revisions kept.
                  Defaults to 10.
                format: int32
                type: integer
              selector:
                description: Selector must match the template's pod labels, and cannot
                  change.
                properties:
                  matchExpressions:
                    description: matchExpressions is a list of label selector requirements.
                      The requirements are ANDed.
                    items:
                      description: |-
                        A label selector requirement is a selector that contains values, a key, and an operator that
                        relates the key and values.
                      properties:
                        key:
                          description: key is the label key that the selector applies
                            to.
                          type: string
                        operator:
                          description: |-
                            operator represents a key's relationship to a set of values.
                            Valid operators are In, NotIn, Exists and DoesNotExist.
                          type: string
                        values:
                          description: |-
                            values is an array of string values. If the operator is In or NotIn,
                            the values array must be non-empty. If the operator is Exists or DoesNotExist,
                            the values array must be empty. This array is replaced during a strategic
                            merge patch.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                      required:
                      - key
                      - operator
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  matchLabels:
                    additionalProperties:
                      type: string
                    description: |-
                      matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                      map is equivalent to an element of matchExpressions, whose key field is "key", the
                      operator is "In", and the values array contains only "value". The requirements are ANDed.
                    type: object
                type: object
                x-kubernetes-map-type: atomic
              template:
                description: |-
                  Template describes the workload of every subset. Set exactly one of its
                  fields. Any change in it makes a new revision, which the pods are labelled with.
                properties:
                  advancedStatefulSetTemplate:
                    description: AdvancedStatefulSetTemplate makes each subset an
                      apps.kruise.io StatefulSet.
                    properties:
                      metadata:
                        description: |-
                          Metadata gives each subset's StatefulSet its labels and annotations. The
                          UnitedDeployment's selector must match the labels.
                        x-kubernetes-preserve-unknown-fields: true
                      spec:
                        description: |-
                          Spec is the StatefulSet's spec, without replicas and partition. Its selector
                          is replaced. Only its template and updateStrategy can change.
                        properties:
                          lifecycle:
                            description: |-
                              Lifecycle lets another controller act before a pod enters service, is
                              updated in place or is deleted.
                            properties:
                              inPlaceUpdate:
                                description: |-
                                  InPlaceUpdate keeps a pod in state PreparingUpdate for as long as it has
                                  any of the hook's labels or finalizers, and afterwards in state Updated
                                  until it has all of them again.
                                properties:
                                  finalizersHandler:
                                    description: FinalizersHandler lists the finalizers
                                      that belong to the hook.
                                    items:
                                      type: string
                                    type: array
                                  labelsHandler:
                                    additionalProperties:
                                      type: string
                                    description: LabelsHandler lists the labels, by
                                      key and value, that belong to the hook.
                                    type: object
                                  markPodNotReady:
                                    description: |-
                                      MarkPodNotReady takes a held pod out of its Services through the
                                      KruisePodReady readiness gate. It has no effect on preNormal.
                                    type: boolean
                                type: object
                              preDelete:
                                description: |-
                                  PreDelete keeps a pod in state PreparingDelete for as long as it has any
                                  of the hook's labels or finalizers. Direct deletions and evictions skip it.
                                properties:
                                  finalizersHandler:
                                    description: FinalizersHandler lists the finalizers
                                      that belong to the hook.
                                    items:
                                      type: string
                                    type: array
                                  labelsHandler:
                                    additionalProperties:
                                      type: string
                                    description: LabelsHandler lists the labels, by
                                      key and value, that belong to the hook.
                                    type: object
                                  markPodNotReady:
                                    description: |-
                                      MarkPodNotReady takes a held pod out of its Services through the
                                      KruisePodReady readiness gate. It has no effect on preNormal.
                                    type: boolean
                                type: object
                              preNormal:
                                description: |-
                                  PreNormal keeps a new pod in state PreparingNormal, where it does not
                                  count as available, until it has all of the hook's labels and finalizers.
                                properties:
                                  finalizersHandler:
                                    description: FinalizersHandler lists the finalizers
                                      that belong to the hook.
                                    items:
                                      type: string
                                    type: array
                                  labelsHandler:
                                    additionalProperties:
                                      type: string
                                    description: LabelsHandler lists the labels, by
                                      key and value, that belong to the hook.
                                    type: object
                                  markPodNotReady:
                                    description: |-
                                      MarkPodNotReady takes a held pod out of its Services through the
                                      KruisePodReady readiness gate. It has no effect on preNormal.
                                    type: boolean
                                type: object
                            type: object
                          ordinals:
                            description: Ordinals moves the first ordinal. It needs
                              gate StatefulSetStartOrdinal.
                            properties:
                              start:
                                description: Start is the lowest ordinal. Defaults
                                  to 0.
                                format: int32
                                type: integer
                            type: object
                          persistentVolumeClaimRetentionPolicy:
                            description: |-
                              PersistentVolumeClaimRetentionPolicy says when claims are deleted. By
                              default they never are.
                            properties:
                              whenDeleted:
                                description: 'WhenDeleted is Retain (the default)
                                  or Delete: the claims go with the set.'
                                type: string
                              whenScaled:
                                description: |-
                                  WhenScaled is Retain (the default) or Delete: the claims go with a pod whose
                                  ordinal is no longer wanted, also if it was reserved or is below the start.
                                type: string
                            type: object
                          podManagementPolicy:
                            description: |-
                              PodManagementPolicy is OrderedReady (the default: one pod at a time, each
                              available before the next) or Parallel. It cannot change.
                            type: string
                          replicas:
                            description: Replicas is the number of pods to run. Defaults
                              to 1.
                            format: int32
                            type: integer
                          reserveOrdinals:
                            description: |-
                              ReserveOrdinals lists ordinals to skip: numbers, or ranges such as "3-5".
                              Reserving a live ordinal removes its pod and adds one at the top.
                            items:
                              anyOf:
                              - type: integer
                              - type: string
                              x-kubernetes-int-or-string: true
                            type: array
                          revisionHistoryLimit:
                            description: |-
                              RevisionHistoryLimit is the number of unused revisions kept for rollback.
                              Defaults to 10.
                            format: int32
                            type: integer
                          scaleStrategy:
                            description: ScaleStrategy paces the creation of pods.
                            properties:
                              maxUnavailable:
                                anyOf:
                                - type: integer
                                - type: string
                                description: |-
                                  MaxUnavailable stops creation, going up the ordinals, once this many pods
                                  are unavailable. A percentage is of replicas, rounded down, and at least 1.
                                  Anything but 1 needs podManagementPolicy Parallel.
                                x-kubernetes-int-or-string: true
                            type: object
                          selector:
                            description: |-
                              Selector must match the template's labels, and cannot change. Ownerless
                              pods that match it and are named <set>-<ordinal> are adopted.
                            properties:
                              matchExpressions:
                                description: matchExpressions is a list of label selector
                                  requirements. The requirements are ANDed.
                                items:
                                  description: |-
                                    A label selector requirement is a selector that contains values, a key, and an operator that
                                    relates the key and values.
                                  properties:
                                    key:
                                      description: key is the label key that the selector
                                        applies to.
                                      type: string
                                    operator:
                                      description: |-
                                        operator represents a key's relationship to a set of values.
                                        Valid operators are In, NotIn, Exists and DoesNotExist.
                                      type: string
                                    values:
                                      description: |-
                                        values is an array of string values. If the operator is In or NotIn,
                                        the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                        the values array must be empty. This array is replaced during a strategic
                                        merge patch.
                                      items:
                                        type: string
                                      type: array
                                      x-kubernetes-list-type: atomic
                                  required:
                                  - key
                                  - operator
                                  type: object
                                type: array
                                x-kubernetes-list-type: atomic
                              matchLabels:
                                additionalProperties:
                                  type: string
                                description: |-
                                  matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                                  map is equivalent to an element of matchExpressions, whose key field is "key", the
                                  operator is "In", and the values array contains only "value". The requirements are ANDed.
                                type: object
                            type: object
                            x-kubernetes-map-type: atomic
                          serviceName:
                            description: |-
                              ServiceName is the headless Service under which pods get their DNS names.
                              It cannot change.
                            type: string
                          template:
                            description: |-
                              Template describes the pods (see "kubectl explain podtemplate.template").
                              Changing it starts a rollout.
                            x-kubernetes-preserve-unknown-fields: true
                          updateStrategy:
                            description: UpdateStrategy controls how pods move to
                              a changed template.
                            properties:
                              rollingUpdate:
                                description: |-
                                  RollingUpdate sets the pace, order and manner of the rollout. It is not
                                  allowed with OnDelete.
                                properties:
                                  inPlaceUpdateStrategy:
                                    description: |-
                                      InPlaceUpdateStrategy tunes updates that keep the pod. Pre-download is
                                      tuned by the set's annotations alone.
                                    properties:
                                      gracePeriodSeconds:
                                        description: |-
                                          GracePeriodSeconds is how long a pod stays out of its Services before
                                          its containers change, so that traffic can drain. Defaults to 0.
                                        format: int32
                                        type: integer
                                      imagePreDownloadMinUpdatedReadyPods:
                                        description: |-
                                          ImagePreDownloadMinUpdatedReadyPods is the number of updated pods that
                                          must be ready before such pulls start. In v1alpha1 use the annotation
                                          apps.kruise.io/image-predownload-min-updated-ready-pods.
                                        format: int32
                                        type: integer
                                      imagePreDownloadParallelism:
                                        anyOf:
                                        - type: integer
                                        - type: string
                                        description: |-
                                          ImagePreDownloadParallelism is the number of nodes that may pull a new
                                          image at once ahead of the update. In v1alpha1 use the annotation
                                          apps.kruise.io/image-predownload-parallelism.
                                        x-kubernetes-int-or-string: true
                                      imagePreDownloadTimeoutSeconds:
                                        description: |-
                                          ImagePreDownloadTimeoutSeconds limits each such pull. In v1alpha1 use the
                                          annotation apps.kruise.io/image-predownload-timeout-seconds.
                                        format: int32
                                        type: integer
                                    type: object
                                  maxUnavailable:
                                    anyOf:
                                    - type: integer
                                    - type: string
                                    description: |-
                                      MaxUnavailable is the number of pods that may be unavailable before updates
                                      and requested deletions wait. A percentage is of replicas, rounded down, and
                                      at least 1. Anything but 1, the default, needs podManagementPolicy Parallel.
                                    x-kubernetes-int-or-string: true
                                  minReadySeconds:
                                    description: |-
                                      MinReadySeconds, from 0 to 300, is how long a pod must have been ready to
                                      count as available.
                                    format: int32
                                    type: integer
                                  partition:
                                    description: |-
                                      Partition is the number of pods, not an ordinal, that stay at an old
                                      revision: the lowest ones, unless unorderedUpdate is set. Defaults to 0.
                                    format: int32
                                    type: integer
                                  paused:
                                    description: |-
                                      Paused starts no further updates or requested deletions. Scaling and
                                      updates already begun go on.
                                    type: boolean
                                  podUpdatePolicy:
                                    description: |-
                                      PodUpdatePolicy is ReCreate (replace each pod; the default),
                                      InPlaceIfPossible (keep the pod when the change allows it) or InPlaceOnly
                                      (never replace it). The last two need the readiness gate InPlaceUpdateReady
                                      in the template.
                                    type: string
                                  unorderedUpdate:
                                    description: |-
                                      UnorderedUpdate, even if empty, lets priority rather than the ordinal
                                      decide which pods are updated. It needs podManagementPolicy Parallel.
                                    properties:
                                      priorityStrategy:
                                        description: PriorityStrategy orders the pods
                                          by their labels. Ties go to the higher ordinal.
                                        properties:
                                          orderPriority:
                                            description: |-
                                              OrderPriority places a pod by the first listed label key that it has, and
                                              within a key by the number that ends the value, highest first. Pods with
                                              none of the keys go before all others.
                                            items:
                                              description: UpdatePriorityOrderTerm
                                                orders pods by one label.
                                              properties:
                                                orderedKey:
                                                  description: |-
                                                    OrderedKey is the label whose value ends in the number to sort by:
                                                    "rack-10" goes before "rack-9". A value with no such number counts as 0.
                                                  type: string
                                              required:
                                              - orderedKey
                                              type: object
                                            type: array
                                          weightPriority:
                                            description: |-
                                              WeightPriority updates first the pods whose matching terms have the
                                              largest sum of weights.
                                            items:
                                              description: UpdatePriorityWeightTerm
                                                gives a weight to the pods that a
                                                selector matches.
                                              properties:
                                                matchSelector:
                                                  description: MatchSelector picks
                                                    the pods by label. It must not
                                                    be empty.
                                                  properties:
                                                    matchExpressions:
                                                      description: matchExpressions
                                                        is a list of label selector
                                                        requirements. The requirements
                                                        are ANDed.
                                                      items:
                                                        description: |-
                                                          A label selector requirement is a selector that contains values, a key, and an operator that
                                                          relates the key and values.
                                                        properties:
                                                          key:
                                                            description: key is the
                                                              label key that the selector
                                                              applies to.
                                                            type: string
                                                          operator:
                                                            description: |-
                                                              operator represents a key's relationship to a set of values.
                                                              Valid operators are In, NotIn, Exists and DoesNotExist.
                                                            type: string
                                                          values:
                                                            description: |-
                                                              values is an array of string values. If the operator is In or NotIn,
                                                              the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                                              the values array must be empty. This array is replaced during a strategic
                                                              merge patch.
                                                            items:
                                                              type: string
                                                            type: array
                                                            x-kubernetes-list-type: atomic
                                                        required:
                                                        - key
                                                        - operator
                                                        type: object
                                                      type: array
                                                      x-kubernetes-list-type: atomic
                                                    matchLabels:
                                                      additionalProperties:
                                                        type: string
                                                      description: |-
                                                        matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                                                        map is equivalent to an element of matchExpressions, whose key field is "key", the
                                                        operator is "In", and the values array contains only "value". The requirements are ANDed.
                                                      type: object
                                                  type: object
                                                  x-kubernetes-map-type: atomic
                                                weight:
                                                  description: Weight, from 0 to 100,
                                                    is added for each matching pod.
                                                  format: int32
                                                  type: integer
                                              required:
                                              - matchSelector
                                              - weight
                                              type: object
                                            type: array
                                        type: object
                                    type: object
                                type: object
                              type:
                                description: |-
                                  Type is RollingUpdate (the default) or OnDelete (update only the pods that
                                  someone deletes).
                                type: string
                            type: object
                          volumeClaimTemplates:
                            description: |-
                              VolumeClaimTemplates lists PersistentVolumeClaims of which each ordinal gets
                              a copy, named <template>-<set>-<ordinal>, that outlives its pods.
                            x-kubernetes-preserve-unknown-fields: true
                          volumeClaimUpdateStrategy:
                            description: |-
                              VolumeClaimUpdateStrategy says whether existing claims grow with their
                              template. It needs gate StatefulSetAutoResizePVCGate.
                            properties:
                              type:
                                description: |-
                                  Type is OnDelete (the default: only new claims get the new size) or
                                  OnPodRollingUpdate (claims grow at the pace and in the order of a rollout).
                                type: string
                            type: object
                        required:
                        - selector
                        - template
                        type: object
                    required:
                    - spec
                    type: object
                  cloneSetTemplate:
                    description: CloneSetTemplate makes each subset a CloneSet.
                    properties:
                      metadata:
                        description: Metadata gives each subset's CloneSet its labels
                          and annotations.
                        x-kubernetes-preserve-unknown-fields: true
                      spec:
                        description: Spec is the CloneSet's spec. Its replicas, selector
                          and partition are replaced.
                        properties:
                          lifecycle:
                            description: |-
                              Lifecycle lets another controller act before a pod enters service, is
                              updated in place or is deleted.
                            properties:
                              inPlaceUpdate:
                                description: |-
                                  InPlaceUpdate keeps a pod in state PreparingUpdate for as long as it has
                                  any of the hook's labels or finalizers, and afterwards in state Updated
                                  until it has all of them again.
                                properties:
                                  finalizersHandler:
                                    description: FinalizersHandler lists the finalizers
                                      that belong to the hook.
                                    items:
                                      type: string
                                    type: array
                                  labelsHandler:
                                    additionalProperties:
                                      type: string
                                    description: LabelsHandler lists the labels, by
                                      key and value, that belong to the hook.
                                    type: object
                                  markPodNotReady:
                                    description: |-
                                      MarkPodNotReady takes a held pod out of its Services through the
                                      KruisePodReady readiness gate. It has no effect on preNormal.
                                    type: boolean
                                type: object
                              preDelete:
                                description: |-
                                  PreDelete keeps a pod in state PreparingDelete for as long as it has any
                                  of the hook's labels or finalizers. Direct deletions and evictions skip it.
                                properties:
                                  finalizersHandler:
                                    description: FinalizersHandler lists the finalizers
                                      that belong to the hook.
                                    items:
                                      type: string
                                    type: array
                                  labelsHandler:
                                    additionalProperties:
                                      type: string
                                    description: LabelsHandler lists the labels, by
                                      key and value, that belong to the hook.
                                    type: object
                                  markPodNotReady:
                                    description: |-
                                      MarkPodNotReady takes a held pod out of its Services through the
                                      KruisePodReady readiness gate. It has no effect on preNormal.
                                    type: boolean
                                type: object
                              preNormal:
                                description: |-
                                  PreNormal keeps a new pod in state PreparingNormal, where it does not
                                  count as available, until it has all of the hook's labels and finalizers.
                                properties:
                                  finalizersHandler:
                                    description: FinalizersHandler lists the finalizers
                                      that belong to the hook.
                                    items:
                                      type: string
                                    type: array
                                  labelsHandler:
                                    additionalProperties:
                                      type: string
                                    description: LabelsHandler lists the labels, by
                                      key and value, that belong to the hook.
                                    type: object
                                  markPodNotReady:
                                    description: |-
                                      MarkPodNotReady takes a held pod out of its Services through the
                                      KruisePodReady readiness gate. It has no effect on preNormal.
                                    type: boolean
                                type: object
                            type: object
                          minReadySeconds:
                            description: |-
                              MinReadySeconds is how long a pod must have been ready to count as
                              available. Defaults to 0.
                            format: int32
                            type: integer
                          progressDeadlineSeconds:
                            description: |-
                              ProgressDeadlineSeconds is how long a rollout may go without progress
                              before the Progressing condition turns False. That stops nothing and rolls
                              nothing back. It must exceed minReadySeconds. Unset means no deadline.
                            format: int32
                            type: integer
                          replicas:
                            description: Replicas is the number of pods to run. Defaults
                              to 1.
                            format: int32
                            type: integer
                          revisionHistoryLimit:
                            description: |-
                              RevisionHistoryLimit is the number of unused revisions kept for rollback.
                              Defaults to 10.
                            format: int32
                            type: integer
                          scaleStrategy:
                            description: ScaleStrategy controls how pods are added
                              and removed.
                            properties:
                              enablePVCReuse:
                                default: false
                                description: |-
                                  EnablePVCReuse keeps the claims of a pod that someone else deletes or
                                  evicts; the next pod takes them over with the old pod's name. By default
                                  they are deleted.
                                type: boolean
                              excludePreparingDelete:
                                description: |-
                                  ExcludePreparingDelete replaces a pod as soon as the preDelete hook holds
                                  it, instead of when it is deleted.
                                type: boolean
                              maxUnavailable:
                                anyOf:
                                - type: integer
                                - type: string
                                description: |-
                                  MaxUnavailable paces creation: no pod is added while this many are
                                  unavailable. A percentage is of replicas, rounded up. Unset means no limit.
                                x-kubernetes-int-or-string: true
                              podsToDelete:
                                description: |-
                                  PodsToDelete names pods to delete, within maxUnavailable and the preDelete
                                  hook. They are replaced unless replicas falls too. The controller removes
                                  each name once its pod is gone.
                                items:
                                  type: string
                                type: array
                            type: object
                          selector:
                            description: |-
                              Selector must match the template's labels, and cannot change. A pod that
                              stops matching it is released and replaced; ownerless pods are not adopted.
                            properties:
                              matchExpressions:
                                description: matchExpressions is a list of label selector
                                  requirements. The requirements are ANDed.
                                items:
                                  description: |-
                                    A label selector requirement is a selector that contains values, a key, and an operator that
                                    relates the key and values.
                                  properties:
                                    key:
                                      description: key is the label key that the selector
                                        applies to.
                                      type: string
                                    operator:
                                      description: |-
                                        operator represents a key's relationship to a set of values.
                                        Valid operators are In, NotIn, Exists and DoesNotExist.
                                      type: string
                                    values:
                                      description: |-
                                        values is an array of string values. If the operator is In or NotIn,
                                        the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                        the values array must be empty. This array is replaced during a strategic
                                        merge patch.
                                      items:
                                        type: string
                                      type: array
                                      x-kubernetes-list-type: atomic
                                  required:
                                  - key
                                  - operator
                                  type: object
                                type: array
                                x-kubernetes-list-type: atomic
                              matchLabels:
                                additionalProperties:
                                  type: string
                                description: |-
                                  matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                                  map is equivalent to an element of matchExpressions, whose key field is "key", the
                                  operator is "In", and the values array contains only "value". The requirements are ANDed.
                                type: object
                            type: object
                            x-kubernetes-map-type: atomic
                          template:
                            description: |-
                              Template describes the pods, as in a Deployment (see "kubectl explain
                              podtemplate.template"). Changing it starts a rollout. Container images,
                              labels, annotations and, with gate InPlaceWorkloadVerticalScaling, cpu and
                              memory can change in place.
                            x-kubernetes-preserve-unknown-fields: true
                          updateStrategy:
                            description: UpdateStrategy controls how pods move to
                              a changed template.
                            properties:
                              rollingUpdate:
                                description: RollingUpdate sets the pace, order and
                                  manner of the rollout.
                                properties:
                                  inPlaceUpdateStrategy:
                                    description: InPlaceUpdateStrategy tunes updates
                                      that keep the pod.
                                    properties:
                                      gracePeriodSeconds:
                                        description: |-
                                          GracePeriodSeconds is how long a pod stays out of its Services before
                                          its containers change, so that traffic can drain. Defaults to 0.
                                        format: int32
                                        type: integer
                                      imagePreDownloadMinUpdatedReadyPods:
                                        description: |-
                                          ImagePreDownloadMinUpdatedReadyPods is the number of updated pods that
                                          must be ready before such pulls start. In v1alpha1 use the annotation
                                          apps.kruise.io/image-predownload-min-updated-ready-pods.
                                        format: int32
                                        type: integer
                                      imagePreDownloadParallelism:
                                        anyOf:
                                        - type: integer
                                        - type: string
                                        description: |-
                                          ImagePreDownloadParallelism is the number of nodes that may pull a new
                                          image at once ahead of the update. In v1alpha1 use the annotation
                                          apps.kruise.io/image-predownload-parallelism.
                                        x-kubernetes-int-or-string: true
                                      imagePreDownloadTimeoutSeconds:
                                        description: |-
                                          ImagePreDownloadTimeoutSeconds limits each such pull. In v1alpha1 use the
                                          annotation apps.kruise.io/image-predownload-timeout-seconds.
                                        format: int32
                                        type: integer
                                    type: object
                                  maxSurge:
                                    anyOf:
                                    - type: integer
                                    - type: string
                                    description: |-
                                      MaxSurge is the number of pods that may run beyond replicas during an
                                      update or a requested deletion. A percentage is of replicas, rounded up.
                                      It cannot be used with InPlaceOnly. Defaults to 0.
                                    x-kubernetes-int-or-string: true
                                  maxUnavailable:
                                    anyOf:
                                    - type: integer
                                    - type: string
                                    description: |-
                                      MaxUnavailable is how far the available pods may fall below replicas
                                      through updates and requested deletions. A percentage is of replicas,
                                      rounded up without surge and down with it. Defaults to 20%.
                                    x-kubernetes-int-or-string: true
                                  partition:
                                    anyOf:
                                    - type: integer
                                    - type: string
                                    description: |-
                                      Partition is the number of pods that stay at an old revision. A
                                      percentage is of replicas, rounded up, but below 100% it leaves at least
                                      one of two or more pods to update. Defaults to 0.
                                    x-kubernetes-int-or-string: true
                                  paused:
                                    description: |-
                                      Paused starts no further updates. Scaling, requested deletions and
                                      updates already begun go on.
                                    type: boolean
                                  podUpdatePolicy:
                                    description: |-
                                      PodUpdatePolicy is ReCreate (replace each pod; the default),
                                      InPlaceIfPossible (keep the pod when the change allows it, else replace
                                      it) or InPlaceOnly (never replace it).
                                    type: string
                                  priorityStrategy:
                                    description: PriorityStrategy orders the pods
                                      to update by their labels.
                                    properties:
                                      orderPriority:
                                        description: |-
                                          OrderPriority places a pod by the first listed label key that it has, and
                                          within a key by the number that ends the value, highest first. Pods with
                                          none of the keys go before all others.
                                        items:
                                          description: UpdatePriorityOrderTerm orders
                                            pods by one label.
                                          properties:
                                            orderedKey:
                                              description: |-
                                                OrderedKey is the label whose value ends in the number to sort by:
                                                "rack-10" goes before "rack-9". A value with no such number counts as 0.
                                              type: string
                                          required:
                                          - orderedKey
                                          type: object
                                        type: array
                                      weightPriority:
                                        description: |-
                                          WeightPriority updates first the pods whose matching terms have the
                                          largest sum of weights.
                                        items:
                                          description: UpdatePriorityWeightTerm gives
                                            a weight to the pods that a selector matches.
                                          properties:
                                            matchSelector:
                                              description: MatchSelector picks the
                                                pods by label. It must not be empty.
                                              properties:
                                                matchExpressions:
                                                  description: matchExpressions is
                                                    a list of label selector requirements.
                                                    The requirements are ANDed.
                                                  items:
                                                    description: |-
                                                      A label selector requirement is a selector that contains values, a key, and an operator that
                                                      relates the key and values.
                                                    properties:
                                                      key:
                                                        description: key is the label
                                                          key that the selector applies
                                                          to.
                                                        type: string
                                                      operator:
                                                        description: |-
                                                          operator represents a key's relationship to a set of values.
                                                          Valid operators are In, NotIn, Exists and DoesNotExist.
                                                        type: string
                                                      values:
                                                        description: |-
                                                          values is an array of string values. If the operator is In or NotIn,
                                                          the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                                          the values array must be empty. This array is replaced during a strategic
                                                          merge patch.
                                                        items:
                                                          type: string
                                                        type: array
                                                        x-kubernetes-list-type: atomic
                                                    required:
                                                    - key
                                                    - operator
                                                    type: object
                                                  type: array
                                                  x-kubernetes-list-type: atomic
                                                matchLabels:
                                                  additionalProperties:
                                                    type: string
                                                  description: |-
                                                    matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                                                    map is equivalent to an element of matchExpressions, whose key field is "key", the
                                                    operator is "In", and the values array contains only "value". The requirements are ANDed.
                                                  type: object
                                              type: object
                                              x-kubernetes-map-type: atomic
                                            weight:
                                              description: Weight, from 0 to 100,
                                                is added for each matching pod.
                                              format: int32
                                              type: integer
                                          required:
                                          - matchSelector
                                          - weight
                                          type: object
                                        type: array
                                    type: object
                                  scatterStrategy:
                                    description: |-
                                      ScatterStrategy spreads the pods that carry each listed label evenly over
                                      the rollout, so that they are not down together. It applies after
                                      priorityStrategy.
                                    items:
                                      description: UpdateScatterTerm names a label
                                        whose pods are spread evenly over a rollout.
                                      properties:
                                        key:
                                          description: Key is the label's key.
                                          type: string
                                        value:
                                          description: Value is the label's value.
                                          type: string
                                      required:
                                      - key
                                      - value
                                      type: object
                                    type: array
                                type: object
                              type:
                                description: |-
                                  Type is RollingUpdate (the default) or OnDelete (update only the pods
                                  that someone deletes).
                                type: string
                            type: object
                          volumeClaimTemplates:
                            description: |-
                              VolumeClaimTemplates lists PersistentVolumeClaims of which each pod gets
                              its own copy, as a volume of the same name. A pod's claims are deleted
                              when the set deletes the pod. Editing the list changes no existing pod.
                            x-kubernetes-preserve-unknown-fields: true
                        required:
                        - selector
                        - template
                        type: object
                    required:
                    - spec
                    type: object
                  deploymentTemplate:
                    description: DeploymentTemplate makes each subset a Deployment.
                    properties:
                      metadata:
                        description: |-
                          Metadata gives each subset's workload its labels and annotations. The
                          UnitedDeployment's selector must match the labels.
                        x-kubernetes-preserve-unknown-fields: true
                      spec:
                        description: Spec is the workload's spec, without replicas.
                          Its selector is ignored.
                        x-kubernetes-preserve-unknown-fields: true
                    required:
                    - spec
                    type: object
                  statefulSetTemplate:
                    description: StatefulSetTemplate makes each subset an apps/v1
                      StatefulSet.
                    properties:
                      metadata:
                        description: |-
                          Metadata gives each subset's workload its labels and annotations. The
                          UnitedDeployment's selector must match the labels.
                        x-kubernetes-preserve-unknown-fields: true
                      spec:
                        description: Spec is the workload's spec, without replicas.
                          Its selector is ignored.
                        x-kubernetes-preserve-unknown-fields: true
                    required:
                    - spec
                    type: object
                type: object
              topology:
                description: Topology lists the subsets.
                properties:
                  scheduleStrategy:
                    description: ScheduleStrategy says what happens when a subset's
                      pods find no node.
                    properties:
                      adaptive:
                        description: Adaptive tunes the type of that name, and is
                          otherwise ignored.
                        properties:
                          rescheduleCriticalSeconds:
                            description: |-
                              RescheduleCriticalSeconds is the age at which a pod that the scheduler
                              cannot place makes its subset unschedulable. Defaults to 30.
                            format: int32
                            type: integer
                          reserveUnschedulablePods:
                            description: |-
                              ReserveUnschedulablePods keeps pending pods, and runs substitutes in later
                              subsets until they are ready. It needs a Deployment or CloneSet template.
                            type: boolean
                          unschedulableDuration:
                            description: |-
                              UnschedulableDuration is the number of seconds for which a subset stays
                              unschedulable or, with reserveUnschedulablePods, for which a reserved pod
                              must be ready before its substitute goes. Defaults to 300.
                            format: int32
                            type: integer
                        type: object
                      type:
                        description: |-
                          Type is Fixed (the default: they stay pending) or Adaptive (later subsets
                          run them instead).
                        enum:
                        - Adaptive
                        - Fixed
                        - ""
                        type: string
                    type: object
                  subsets:
                    description: |-
                      Subsets get one workload each. With minReplicas, maxReplicas or the
                      Adaptive strategy, earlier subsets are filled first.
                    items:
                      description: UnitedSubset is a group of nodes and its share
                        of the replicas.
                      properties:
                        maxReplicas:
                          anyOf:
                          - type: integer
                          - type: string
                          description: |-
                            MaxReplicas is the most that the subset gets, as a number or a percentage.
                            At least one subset must be without it.
                          x-kubernetes-int-or-string: true
                        minReplicas:
                          anyOf:
                          - type: integer
                          - type: string
                          description: |-
                            MinReplicas is given to each subset in order, before any gets more. It is a
                            number or a percentage.
                          x-kubernetes-int-or-string: true
                        name:
                          description: Name is a DNS label, unique among the subsets.
                          type: string
                        nodeSelectorTerm:
                          description: |-
                            NodeSelectorTerm's matchExpressions are added to the pods' required node
                            affinity; its matchFields have no effect. It cannot change.
                          properties:
                            matchExpressions:
                              description: A list of node selector requirements by
                                node's labels.
                              items:
                                description: |-
                                  A node selector requirement is a selector that contains values, a key, and an operator
                                  that relates the key and values.
                                properties:
                                  key:
                                    description: The label key that the selector applies
                                      to.
                                    type: string
                                  operator:
                                    description: |-
                                      Represents a key's relationship to a set of values.
                                      Valid operators are In, NotIn, Exists, DoesNotExist. Gt, and Lt.
                                    type: string
                                  values:
                                    description: |-
                                      An array of string values. If the operator is In or NotIn,
                                      the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                      the values array must be empty. If the operator is Gt or Lt, the values
                                      array must have a single element, which will be interpreted as an integer.
                                      This array is replaced during a strategic merge patch.
                                    items:
                                      type: string
                                    type: array
                                    x-kubernetes-list-type: atomic
                                required:
                                - key
                                - operator
                                type: object
                              type: array
                              x-kubernetes-list-type: atomic
                            matchFields:
                              description: A list of node selector requirements by
                                node's fields.
                              items:
                                description: |-
                                  A node selector requirement is a selector that contains values, a key, and an operator
                                  that relates the key and values.
                                properties:
                                  key:
                                    description: The label key that the selector applies
                                      to.
                                    type: string
                                  operator:
                                    description: |-
                                      Represents a key's relationship to a set of values.
                                      Valid operators are In, NotIn, Exists, DoesNotExist. Gt, and Lt.
                                    type: string
                                  values:
                                    description: |-
                                      An array of string values. If the operator is In or NotIn,
                                      the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                      the values array must be empty. If the operator is Gt or Lt, the values
                                      array must have a single element, which will be interpreted as an integer.
                                      This array is replaced during a strategic merge patch.
                                    items:
                                      type: string
                                    type: array
                                    x-kubernetes-list-type: atomic
                                required:
                                - key
                                - operator
                                type: object
                              type: array
                              x-kubernetes-list-type: atomic
                          type: object
                          x-kubernetes-map-type: atomic
                        patch:
                          description: Patch is a strategic merge patch on the pod
                            template of this subset.
                          x-kubernetes-preserve-unknown-fields: true
                        replicas:
                          anyOf:
                          - type: integer
                          - type: string
                          description: |-
                            Replicas is a fixed share: a number, or a percentage of all replicas rounded
                            to the nearest. Subsets without it divide the rest evenly. It cannot be used
                            where any subset has minReplicas or maxReplicas, or under Adaptive.
                          x-kubernetes-int-or-string: true
                        tolerations:
                          description: Tolerations are added to the pods'. They cannot
                            change.
                          items:
                            description: |-
                              The pod this Toleration is attached to tolerates any taint that matches
                              the triple <key,value,effect> using the matching operator <operator>.
                            properties:
                              effect:
                                description: |-
                                  Effect indicates the taint effect to match. Empty means match all taint effects.
                                  When specified, allowed values are NoSchedule, PreferNoSchedule and NoExecute.
                                type: string
                              key:
                                description: |-
                                  Key is the taint key that the toleration applies to. Empty means match all taint keys.
                                  If the key is empty, operator must be Exists; this combination means to match all values and all keys.
                                type: string
                              operator:
                                description: |-
                                  Operator represents a key's relationship to the value.
                                  Valid operators are Exists, Equal, Lt, and Gt. Defaults to Equal.
                                  Exists is equivalent to wildcard for value, so that a pod can
                                  tolerate all taints of a particular category.
                                  Lt and Gt perform numeric comparisons (requires feature gate TaintTolerationComparisonOperators).
                                type: string
                              tolerationSeconds:
                                description: |-
                                  TolerationSeconds represents the period of time the toleration (which must be
                                  of effect NoExecute, otherwise this field is ignored) tolerates the taint. By default,
                                  it is not set, which means tolerate the taint forever (do not evict). Zero and
                                  negative values will be treated as 0 (evict immediately) by the system.
                                format: int64
                                type: integer
                              value:
                                description: |-
                                  Value is the taint value the toleration matches to.
                                  If the operator is Exists, the value should be empty, otherwise just a regular string.
                                type: string
                            type: object
                          type: array
                      required:
                      - name
                      type: object
                    type: array
                type: object
              updateStrategy:
                description: UpdateStrategy paces a change of the template.
                properties:
                  manualUpdate:
                    description: ManualUpdate holds the partitions.
                    properties:
                      partitions:
                        additionalProperties:
                          format: int32
                          type: integer
                        description: |-
                          Partitions maps a subset's name to the number of its pods that stay at an
                          old revision. Deployments, and StatefulSets under OnDelete, ignore it.
                        type: object
                    type: object
                  type:
                    description: |-
                      Type is Manual, the default: all subsets are updated together, each down to
                      its partition.
                    enum:
                    - Manual
                    - ""
                    type: string
                type: object
            required:
            - selector
            type: object
          status:
            default:
              currentRevision: ""
              observedGeneration: -1
              replicas: 0
              updatedReplicas: 0
            description: Status says how the replicas are divided and what they wait
              for.
            properties:
              collisionCount:
                description: CollisionCount is mixed into the hash of new revisions.
                format: int32
                type: integer
              conditions:
                description: |-
                  Conditions are UnitedDeploymentUpdated, SubsetProvisioned, SubsetUpdated
                  and, while something holds the subsets up, Waiting with Reconciling or Stalled.
                items:
                  description: UnitedCondition is one aspect of the state of a UnitedDeployment
                    or a subset.
                  properties:
                    lastTransitionTime:
                      description: LastTransitionTime is when the status last changed.
                      format: date-time
                      pattern: ^[-0-9]+T[:0-9]+(\.[0-9]+)?(Z|[-+]([01][0-9]|2[0-3]):[0-5][0-9])$
                      type: string
                    message:
                      description: Message is the cause in full, for people.
                      type: string
                    reason:
                      description: Reason is the cause in one word, for programs.
                      type: string
                    status:
                      description: Status is True, False or Unknown.
                      type: string
                    type:
                      description: Type names the aspect.
                      type: string
                  type: object
                type: array
              currentRevision:
                description: CurrentRevision is the revision that is being left, or
                  else the updated one.
                type: string
              labelSelector:
                description: LabelSelector selects the pods, for autoscalers. It leaves
                  out reserved ones.
                type: string
              observedGeneration:
                description: ObservedGeneration is the generation that was last handled
                  without error.
                format: int64
                type: integer
              readyReplicas:
                description: ReadyReplicas is the number of ready pods in all subsets.
                format: int32
                type: integer
              replicas:
                description: Replicas is the number of pods in all subsets, less the
                  reserved ones.
                format: int32
                type: integer
              reservedPods:
                description: ReservedPods is the number of pods that have a substitute.
                format: int32
                type: integer
              subsetStatuses:
                description: SubsetStatuses describes each subset.
                items:
                  description: UnitedSubsetStatus describes one subset.
                  properties:
                    conditions:
                      description: Conditions holds Schedulable, under the Adaptive
                        strategy.
                      items:
                        description: UnitedCondition is one aspect of the state of
                          a UnitedDeployment or a subset.
                        properties:
                          lastTransitionTime:
                            description: LastTransitionTime is when the status last
                              changed.
                            format: date-time
                            pattern: ^[-0-9]+T[:0-9]+(\.[0-9]+)?(Z|[-+]([01][0-9]|2[0-3]):[0-5][0-9])$
                            type: string
                          message:
                            description: Message is the cause in full, for people.
                            type: string
                          reason:
                            description: Reason is the cause in one word, for programs.
                            type: string
                          status:
                            description: Status is True, False or Unknown.
                            type: string
                          type:
                            description: Type names the aspect.
                            type: string
                        type: object
                      type: array
                    name:
                      description: Name is the subset's.
                      type: string
                    partition:
                      description: Partition is the subset's partition, capped at
                        its replicas.
                      format: int32
                      type: integer
                    readyReplicas:
                      description: ReadyReplicas is the number of its ready pods.
                      format: int32
                      type: integer
                    replicas:
                      description: Replicas is the number allocated to the subset,
                        not a count of pods.
                      format: int32
                      type: integer
                    reservedPods:
                      description: ReservedPods is the number of its pods that have
                        a substitute.
                      format: int32
                      type: integer
                  type: object
                type: array
              updatedReadyReplicas:
                description: UpdatedReadyReplicas is the number of those that are
                  ready.
                format: int32
                type: integer
              updatedReplicas:
                description: UpdatedReplicas is the number of pods at the updated
                  revision.
                format: int32
                type: integer
              updatedRevision:
                description: UpdatedRevision is the revision of the present template.
                type: string
            required:
            - currentRevision
            - replicas
            - updatedReplicas
            type: object
        type: object
    served: true
    storage: true
    subresources:
      scale:
        labelSelectorPath: .status.labelSelector
        specReplicasPath: .spec.replicas
        statusReplicasPath: .status.replicas
      status: {}
