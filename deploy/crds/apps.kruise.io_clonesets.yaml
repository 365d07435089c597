---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: clonesets.apps.kruise.io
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
    kind: CloneSet
    listKind: CloneSetList
    plural: clonesets
    shortNames:
    - clone
    singular: cloneset
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.replicas
      name: DESIRED
      type: integer
    - jsonPath: .status.updatedReplicas
      name: UPDATED
      type: integer
    - jsonPath: .status.updatedReadyReplicas
      name: UPDATED_READY
      type: integer
    - jsonPath: .status.updatedAvailableReplicas
      name: UPDATED_AVAILABLE
      type: integer
    - jsonPath: .status.readyReplicas
      name: READY
      type: integer
    - jsonPath: .status.replicas
      name: TOTAL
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
    - jsonPath: .status.labelSelector
      name: SELECTOR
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
          CloneSet runs interchangeable pods from one template. It can update them in
          place, so that they keep their names, nodes, addresses and volumes.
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
                description: Replicas is the number of pods to run. Defaults to 1.
                format: int32
                type: integer
              revisionHistoryLimit:
                description: |-
                  RevisionHistoryLimit is the number of unused revisions kept for rollback.
                  Defaults to 10.
                format: int32
                type: integer
              scaleStrategy:
                description: ScaleStrategy controls how pods are added and removed.
                properties:
                  disablePVCReuse:
                    description: |-
                      DisablePVCReuse deletes the claims of a pod that someone else deletes or
                      evicts. By default they are kept, and the next pod takes them over with
                      the old pod's name.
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
                  Template describes the pods, as in a Deployment (see "kubectl explain
                  podtemplate.template"). Changing it starts a rollout. Container images,
                  labels, annotations and, with gate InPlaceWorkloadVerticalScaling, cpu and
                  memory can change in place.
                x-kubernetes-preserve-unknown-fields: true
              updateStrategy:
                description: UpdateStrategy controls how pods move to a changed template.
                properties:
                  inPlaceUpdateStrategy:
                    description: InPlaceUpdateStrategy tunes updates that keep the
                      pod.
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
                  priorityStrategy:
                    description: PriorityStrategy orders the pods to update by their
                      labels.
                    properties:
                      orderPriority:
                        description: |-
                          OrderPriority places a pod by the first listed label key that it has, and
                          within a key by the number that ends the value, highest first. Pods with
                          none of the keys go before all others.
                        items:
                          description: UpdatePriorityOrderTerm orders pods by one
                            label.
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
                          description: UpdatePriorityWeightTerm gives a weight to
                            the pods that a selector matches.
                          properties:
                            matchSelector:
                              description: MatchSelector picks the pods by label.
                                It must not be empty.
                              properties:
                                matchExpressions:
                                  description: matchExpressions is a list of label
                                    selector requirements. The requirements are ANDed.
                                  items:
                                    description: |-
                                      A label selector requirement is a selector that contains values, a key, and an operator that
                                      relates the key and values.
                                    properties:
                                      key:
                                        description: key is the label key that the
                                          selector applies to.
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
                              description: Weight, from 0 to 100, is added for each
                                matching pod.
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
                      description: UpdateScatterTerm names a label whose pods are
                        spread evenly over a rollout.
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
                      Type is ReCreate (replace each pod; the default), InPlaceIfPossible (keep
                      the pod when the change allows it, else replace it), InPlaceOnly (never
                      replace it) or OnDelete (update only the pods that someone deletes).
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
          status:
            default:
              availableReplicas: 0
              observedGeneration: -1
              readyReplicas: 0
              replicas: 0
              updatedReadyReplicas: 0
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
                  Conditions say what the set waits for (Waiting), whether it meets its
                  deadline (Progressing), what failed (FailedScale, FailedUpdate), and
                  whether a rollout is under way (Reconciling) or cannot end (Stalled).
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
              currentRevision:
                description: |-
                  CurrentRevision names the ControllerRevision that pods inside the
                  partition are created from. It becomes the update revision once every
                  pod is updated.
                type: string
              expectedUpdatedReplicas:
                description: |-
                  ExpectedUpdatedReplicas is replicas less the partition. A staged rollout
                  is through when updatedReplicas reaches it.
                format: int32
                type: integer
              inheritedTemplateHash:
                description: |-
                  InheritedTemplateHash is set while updateRevision was recorded by another
                  controller that left out some of the template's fields. The revision is
                  kept, and no pod restarts, until the template no longer has this hash.
                type: string
              labelSelector:
                description: LabelSelector is the selector as text, for autoscalers.
                type: string
              observedGeneration:
                description: |-
                  ObservedGeneration is the generation that these numbers were computed
                  for. It does not mean that the work is done.
                format: int64
                type: integer
              readyReplicas:
                description: ReadyReplicas is the number of pods that are running
                  and Ready.
                format: int32
                type: integer
              replicas:
                description: Replicas is the number of pods, surge and PreparingDelete
                  pods included.
                format: int32
                type: integer
              updateRevision:
                description: UpdateRevision names the ControllerRevision of the present
                  template.
                type: string
              updatedAvailableReplicas:
                description: UpdatedAvailableReplicas is the number of updated pods
                  that are available.
                format: int32
                type: integer
              updatedReadyReplicas:
                description: UpdatedReadyReplicas is the number of updated pods that
                  are ready.
                format: int32
                type: integer
              updatedReplicas:
                description: |-
                  UpdatedReplicas is the number of pods labelled with the update revision,
                  including those whose in-place update is not finished.
                format: int32
                type: integer
            required:
            - availableReplicas
            - readyReplicas
            - replicas
            - updatedReadyReplicas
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
    - jsonPath: .status.updatedReplicas
      name: UPDATED
      type: integer
    - jsonPath: .status.updatedReadyReplicas
      name: UPDATED_READY
      type: integer
    - jsonPath: .status.updatedAvailableReplicas
      name: UPDATED_AVAILABLE
      type: integer
    - jsonPath: .status.readyReplicas
      name: READY
      type: integer
    - jsonPath: .status.replicas
      name: TOTAL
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
    - jsonPath: .status.labelSelector
      name: SELECTOR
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
          CloneSet runs interchangeable pods from one template. It can update them in
          place, so that they keep their names, nodes, addresses and volumes.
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
                description: Replicas is the number of pods to run. Defaults to 1.
                format: int32
                type: integer
              revisionHistoryLimit:
                description: |-
                  RevisionHistoryLimit is the number of unused revisions kept for rollback.
                  Defaults to 10.
                format: int32
                type: integer
              scaleStrategy:
                description: ScaleStrategy controls how pods are added and removed.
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
                  Template describes the pods, as in a Deployment (see "kubectl explain
                  podtemplate.template"). Changing it starts a rollout. Container images,
                  labels, annotations and, with gate InPlaceWorkloadVerticalScaling, cpu and
                  memory can change in place.
                x-kubernetes-preserve-unknown-fields: true
              updateStrategy:
                description: UpdateStrategy controls how pods move to a changed template.
                properties:
                  rollingUpdate:
                    description: RollingUpdate sets the pace, order and manner of
                      the rollout.
                    properties:
                      inPlaceUpdateStrategy:
                        description: InPlaceUpdateStrategy tunes updates that keep
                          the pod.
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
                        description: PriorityStrategy orders the pods to update by
                          their labels.
                        properties:
                          orderPriority:
                            description: |-
                              OrderPriority places a pod by the first listed label key that it has, and
                              within a key by the number that ends the value, highest first. Pods with
                              none of the keys go before all others.
                            items:
                              description: UpdatePriorityOrderTerm orders pods by
                                one label.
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
                                  description: MatchSelector picks the pods by label.
                                    It must not be empty.
                                  properties:
                                    matchExpressions:
                                      description: matchExpressions is a list of label
                                        selector requirements. The requirements are
                                        ANDed.
                                      items:
                                        description: |-
                                          A label selector requirement is a selector that contains values, a key, and an operator that
                                          relates the key and values.
                                        properties:
                                          key:
                                            description: key is the label key that
                                              the selector applies to.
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
                                  description: Weight, from 0 to 100, is added for
                                    each matching pod.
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
                          description: UpdateScatterTerm names a label whose pods
                            are spread evenly over a rollout.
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
          status:
            default:
              availableReplicas: 0
              observedGeneration: -1
              readyReplicas: 0
              replicas: 0
              updatedReadyReplicas: 0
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
                  Conditions say what the set waits for (Waiting), whether it meets its
                  deadline (Progressing), what failed (FailedScale, FailedUpdate), and
                  whether a rollout is under way (Reconciling) or cannot end (Stalled).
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
              currentRevision:
                description: |-
                  CurrentRevision names the ControllerRevision that pods inside the
                  partition are created from. It becomes the update revision once every
                  pod is updated.
                type: string
              expectedUpdatedReplicas:
                description: |-
                  ExpectedUpdatedReplicas is replicas less the partition. A staged rollout
                  is through when updatedReplicas reaches it.
                format: int32
                type: integer
              inheritedTemplateHash:
                description: |-
                  InheritedTemplateHash is set while updateRevision was recorded by another
                  controller that left out some of the template's fields. The revision is
                  kept, and no pod restarts, until the template no longer has this hash.
                type: string
              labelSelector:
                description: LabelSelector is the selector as text, for autoscalers.
                type: string
              observedGeneration:
                description: |-
                  ObservedGeneration is the generation that these numbers were computed
                  for. It does not mean that the work is done.
                format: int64
                type: integer
              readyReplicas:
                description: ReadyReplicas is the number of pods that are running
                  and Ready.
                format: int32
                type: integer
              replicas:
                description: Replicas is the number of pods, surge and PreparingDelete
                  pods included.
                format: int32
                type: integer
              updateRevision:
                description: UpdateRevision names the ControllerRevision of the present
                  template.
                type: string
              updatedAvailableReplicas:
                description: UpdatedAvailableReplicas is the number of updated pods
                  that are available.
                format: int32
                type: integer
              updatedReadyReplicas:
                description: UpdatedReadyReplicas is the number of updated pods that
                  are ready.
                format: int32
                type: integer
              updatedReplicas:
                description: |-
                  UpdatedReplicas is the number of pods labelled with the update revision,
                  including those whose in-place update is not finished.
                format: int32
                type: integer
            required:
            - availableReplicas
            - readyReplicas
            - replicas
            - updatedReadyReplicas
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
