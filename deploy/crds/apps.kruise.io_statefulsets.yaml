---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: statefulsets.apps.kruise.io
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
    kind: StatefulSet
    listKind: StatefulSetList
    plural: statefulsets
    shortNames:
    - sts
    - asts
    singular: statefulset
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
    - jsonPath: .spec.template.spec.containers[*].name
      name: CONTAINERS
      priority: 1
      type: string
    - jsonPath: .spec.template.spec.containers[*].image
      name: IMAGES
      priority: 1
      type: string
    - jsonPath: .status.conditions[?(@.type=="Waiting")].reason
      name: WAITING
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          StatefulSet runs pods that each have a fixed name and volumes of their own.
          Beyond the built-in kind it updates pods in place, in parallel or by priority.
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
            description: Spec says which pods should run and how to change them.
            properties:
              podManagementPolicy:
                description: |-
                  PodManagementPolicy is OrderedReady (the default: one pod at a time, each
                  available before the next) or Parallel. It cannot change.
                type: string
              replicas:
                description: Replicas is the number of pods to run. Defaults to 1.
                format: int32
                type: integer
              revisionHistoryLimit:
                description: |-
                  RevisionHistoryLimit is the number of unused revisions kept for rollback.
                  Defaults to 10.
                format: int32
                type: integer
              selector:
                description: |-
                  Selector must match the template's labels, and cannot change. Ownerless
                  pods that match it and are named <set>-<ordinal> are adopted.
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
                description: UpdateStrategy controls how pods move to a changed template.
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
                            description: PriorityStrategy orders the pods by their
                              labels. Ties go to the higher ordinal.
                            properties:
                              orderPriority:
                                description: |-
                                  OrderPriority places a pod by the first listed label key that it has, and
                                  within a key by the number that ends the value, highest first. Pods with
                                  none of the keys go before all others.
                                items:
                                  description: UpdatePriorityOrderTerm orders pods
                                    by one label.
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
                                  description: UpdatePriorityWeightTerm gives a weight
                                    to the pods that a selector matches.
                                  properties:
                                    matchSelector:
                                      description: MatchSelector picks the pods by
                                        label. It must not be empty.
                                      properties:
                                        matchExpressions:
                                          description: matchExpressions is a list
                                            of label selector requirements. The requirements
                                            are ANDed.
                                          items:
                                            description: |-
                                              A label selector requirement is a selector that contains values, a key, and an operator that
                                              relates the key and values.
                                            properties:
                                              key:
                                                description: key is the label key
                                                  that the selector applies to.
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
            required:
            - selector
            - template
            type: object
          status:
            default:
              availableReplicas: 0
              currentReplicas: 0
              observedGeneration: -1
              readyReplicas: 0
              replicas: 0
              updatedReplicas: 0
            description: Status says which pods run and what the set waits for.
            properties:
              availableReplicas:
                description: |-
                  AvailableReplicas is the number of pods that have been ready for
                  minReadySeconds and are in lifecycle state Normal.
                format: int32
                type: integer
              collisionCount:
                description: CollisionCount goes into new revisions' hashes, and rises
                  when a name is taken.
                format: int32
                type: integer
              conditions:
                description: |-
                  Conditions say what the set waits for (Waiting), what failed
                  (FailedCreatePod, FailedUpdatePod), and whether a rollout is under way
                  (Reconciling) or cannot end (Stalled).
                items:
                  description: WorkloadCondition is one aspect of a workload's state.
                  properties:
                    lastTransitionTime:
                      description: LastTransitionTime is when the status last changed.
                      format: date-time
                      pattern: ^[-0-9]+T[:0-9]+(\.[0-9]+)?(Z|[-+]([01][0-9]|2[0-3]):[0-5][0-9])$
                      type: string
                    lastUpdateTime:
                      description: |-
                        LastUpdateTime is when the reason last changed or, for Progressing, when
                        the rollout last advanced.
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
                      description: Type names the aspect, such as Waiting.
                      type: string
                  required:
                  - status
                  - type
                  type: object
                type: array
              currentReplicas:
                description: CurrentReplicas is the number of pods at currentRevision
                  that are not terminating.
                format: int32
                type: integer
              currentRevision:
                description: |-
                  CurrentRevision names the ControllerRevision that pods inside the partition
                  are created from. It becomes the update revision once every wanted pod
                  exists, is updated and is ready.
                type: string
              inheritedTemplateHash:
                description: |-
                  InheritedTemplateHash is set while updateRevision was recorded by another
                  controller that left out some of the template's fields.
                type: string
              labelSelector:
                description: LabelSelector is the selector as text, for autoscalers.
                type: string
              observedGeneration:
                description: ObservedGeneration is the generation that these numbers
                  were computed for.
                format: int64
                type: integer
              readyReplicas:
                description: ReadyReplicas is the number of pods that are running
                  and Ready.
                format: int32
                type: integer
              replicas:
                description: Replicas is the number of pods that exist, terminating
                  ones included.
                format: int32
                type: integer
              updateRevision:
                description: UpdateRevision names the ControllerRevision of the present
                  template.
                type: string
              updatedAvailableReplicas:
                description: UpdatedAvailableReplicas is the number of available pods
                  at updateRevision.
                format: int32
                type: integer
              updatedReadyReplicas:
                description: UpdatedReadyReplicas is the number of ready pods at updateRevision.
                format: int32
                type: integer
              updatedReplicas:
                description: UpdatedReplicas is the number of pods at updateRevision
                  that are not terminating.
                format: int32
                type: integer
              volumeClaims:
                description: VolumeClaims says, for each claim template, how many
                  claims agree with it.
                items:
                  description: VolumeClaimStatus counts the wanted ordinals' claims
                    of one template.
                  properties:
                    compatibleReadyReplicas:
                      description: CompatibleReadyReplicas is the number of those
                        that have what they request.
                      format: int32
                      type: integer
                    compatibleReplicas:
                      description: |-
                        CompatibleReplicas is the number of claims that have the template's class
                        and access modes, and request at least its size.
                      format: int32
                      type: integer
                    volumeClaimName:
                      description: VolumeClaimName is the template's name.
                      type: string
                  required:
                  - compatibleReadyReplicas
                  - compatibleReplicas
                  - volumeClaimName
                  type: object
                type: array
            required:
            - availableReplicas
            - currentReplicas
            - readyReplicas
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
    - jsonPath: .spec.template.spec.containers[*].name
      name: CONTAINERS
      priority: 1
      type: string
    - jsonPath: .spec.template.spec.containers[*].image
      name: IMAGES
      priority: 1
      type: string
    - jsonPath: .status.conditions[?(@.type=="Waiting")].reason
      name: WAITING
      priority: 1
      type: string
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: |-
          StatefulSet runs pods that each have a fixed name and volumes of their own.
          Beyond the built-in kind it updates pods in place, in parallel or by priority.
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
            description: Spec says which pods should run and how to change them.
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
                        description: FinalizersHandler lists the finalizers that belong
                          to the hook.
                        items:
                          type: string
                        type: array
                      labelsHandler:
                        additionalProperties:
                          type: string
                        description: LabelsHandler lists the labels, by key and value,
                          that belong to the hook.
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
                        description: FinalizersHandler lists the finalizers that belong
                          to the hook.
                        items:
                          type: string
                        type: array
                      labelsHandler:
                        additionalProperties:
                          type: string
                        description: LabelsHandler lists the labels, by key and value,
                          that belong to the hook.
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
                        description: FinalizersHandler lists the finalizers that belong
                          to the hook.
                        items:
                          type: string
                        type: array
                      labelsHandler:
                        additionalProperties:
                          type: string
                        description: LabelsHandler lists the labels, by key and value,
                          that belong to the hook.
                        type: object
                      markPodNotReady:
                        description: |-
                          MarkPodNotReady takes a held pod out of its Services through the
                          KruisePodReady readiness gate. It has no effect on preNormal.
                        type: boolean
                    type: object
                type: object
              ordinals:
                description: Ordinals moves the first ordinal. It needs gate StatefulSetStartOrdinal.
                properties:
                  start:
                    description: Start is the lowest ordinal. Defaults to 0.
                    format: int32
                    type: integer
                type: object
              persistentVolumeClaimRetentionPolicy:
                description: |-
                  PersistentVolumeClaimRetentionPolicy says when claims are deleted. By
                  default they never are.
                properties:
                  whenDeleted:
                    description: 'WhenDeleted is Retain (the default) or Delete: the
                      claims go with the set.'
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
                description: Replicas is the number of pods to run. Defaults to 1.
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
                description: UpdateStrategy controls how pods move to a changed template.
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
                            description: PriorityStrategy orders the pods by their
                              labels. Ties go to the higher ordinal.
                            properties:
                              orderPriority:
                                description: |-
                                  OrderPriority places a pod by the first listed label key that it has, and
                                  within a key by the number that ends the value, highest first. Pods with
                                  none of the keys go before all others.
                                items:
                                  description: UpdatePriorityOrderTerm orders pods
                                    by one label.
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
                                  description: UpdatePriorityWeightTerm gives a weight
                                    to the pods that a selector matches.
                                  properties:
                                    matchSelector:
                                      description: MatchSelector picks the pods by
                                        label. It must not be empty.
                                      properties:
                                        matchExpressions:
                                          description: matchExpressions is a list
                                            of label selector requirements. The requirements
                                            are ANDed.
                                          items:
                                            description: |-
                                              A label selector requirement is a selector that contains values, a key, and an operator that
                                              relates the key and values.
                                            properties:
                                              key:
                                                description: key is the label key
                                                  that the selector applies to.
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
          status:
            default:
              availableReplicas: 0
              currentReplicas: 0
              observedGeneration: -1
              readyReplicas: 0
              replicas: 0
              updatedReplicas: 0
            description: Status says which pods run and what the set waits for.
            properties:
              availableReplicas:
                description: |-
                  AvailableReplicas is the number of pods that have been ready for
                  minReadySeconds and are in lifecycle state Normal.
                format: int32
                type: integer
              collisionCount:
                description: CollisionCount goes into new revisions' hashes, and rises
                  when a name is taken.
                format: int32
                type: integer
              conditions:
                description: |-
                  Conditions say what the set waits for (Waiting), what failed
                  (FailedCreatePod, FailedUpdatePod), and whether a rollout is under way
                  (Reconciling) or cannot end (Stalled).
                items:
                  description: WorkloadCondition is one aspect of a workload's state.
                  properties:
                    lastTransitionTime:
                      description: LastTransitionTime is when the status last changed.
                      format: date-time
                      pattern: ^[-0-9]+T[:0-9]+(\.[0-9]+)?(Z|[-+]([01][0-9]|2[0-3]):[0-5][0-9])$
                      type: string
                    lastUpdateTime:
                      description: |-
                        LastUpdateTime is when the reason last changed or, for Progressing, when
                        the rollout last advanced.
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
                      description: Type names the aspect, such as Waiting.
                      type: string
                  required:
                  - status
                  - type
                  type: object
                type: array
              currentReplicas:
                description: CurrentReplicas is the number of pods at currentRevision
                  that are not terminating.
                format: int32
                type: integer
              currentRevision:
                description: |-
                  CurrentRevision names the ControllerRevision that pods inside the partition
                  are created from. It becomes the update revision once every wanted pod
                  exists, is updated and is ready.
                type: string
              inheritedTemplateHash:
                description: |-
                  InheritedTemplateHash is set while updateRevision was recorded by another
                  controller that left out some of the template's fields.
                type: string
              labelSelector:
                description: LabelSelector is the selector as text, for autoscalers.
                type: string
              observedGeneration:
                description: ObservedGeneration is the generation that these numbers
                  were computed for.
                format: int64
                type: integer
              readyReplicas:
                description: ReadyReplicas is the number of pods that are running
                  and Ready.
                format: int32
                type: integer
              replicas:
                description: Replicas is the number of pods that exist, terminating
                  ones included.
                format: int32
                type: integer
              updateRevision:
                description: UpdateRevision names the ControllerRevision of the present
                  template.
                type: string
              updatedAvailableReplicas:
                description: UpdatedAvailableReplicas is the number of available pods
                  at updateRevision.
                format: int32
                type: integer
              updatedReadyReplicas:
                description: UpdatedReadyReplicas is the number of ready pods at updateRevision.
                format: int32
                type: integer
              updatedReplicas:
                description: UpdatedReplicas is the number of pods at updateRevision
                  that are not terminating.
                format: int32
                type: integer
              volumeClaims:
                description: VolumeClaims says, for each claim template, how many
                  claims agree with it.
                items:
                  description: VolumeClaimStatus counts the wanted ordinals' claims
                    of one template.
                  properties:
                    compatibleReadyReplicas:
                      description: CompatibleReadyReplicas is the number of those
                        that have what they request.
                      format: int32
                      type: integer
                    compatibleReplicas:
                      description: |-
                        CompatibleReplicas is the number of claims that have the template's class
                        and access modes, and request at least its size.
                      format: int32
                      type: integer
                    volumeClaimName:
                      description: VolumeClaimName is the template's name.
                      type: string
                  required:
                  - compatibleReadyReplicas
                  - compatibleReplicas
                  - volumeClaimName
                  type: object
                type: array
            required:
            - availableReplicas
            - currentReplicas
            - readyReplicas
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
