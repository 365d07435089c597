---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: sidecarsets.apps.kruise.io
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
    kind: SidecarSet
    listKind: SidecarSetList
    plural: sidecarsets
    singular: sidecarset
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.matchedPods
      name: MATCHED
      type: integer
    - jsonPath: .status.updatedPods
      name: UPDATED
      type: integer
    - jsonPath: .status.readyPods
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
          SidecarSet adds containers to the new pods that it selects, and updates their
          images in place while the pods' own containers keep running.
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
            description: Spec says which pods get which sidecars, and how to change
              them.
            properties:
              containers:
                description: |-
                  Containers are added to a pod's own. An update may remove names from this
                  list, but not add any.
                items:
                  description: |-
                    SidecarContainer has all the fields of a container (see "kubectl explain
                    pod.spec.containers"), and these that say how it is injected.
                  properties:
                    podInjectPolicy:
                      description: |-
                        PodInjectPolicy is BeforeAppContainer (the default in containers) or
                        AfterAppContainer (the default in initContainers).
                      type: string
                    resourcesPolicy:
                      description: |-
                        ResourcesPolicy works the sidecar's resources out from the pod's, at
                        injection. It cannot be combined with resources.
                      properties:
                        resourcesExpr:
                          description: ResourcesExpr holds the expressions.
                          properties:
                            limits:
                              description: |-
                                Limits are worked out from the targets' limits. If a target lacks one, so
                                does the sidecar.
                              properties:
                                cpu:
                                  description: CPU may use the variable cpu.
                                  type: string
                                memory:
                                  description: Memory may use the variable memory.
                                  type: string
                              type: object
                            requests:
                              description: Requests are worked out from the targets'
                                requests. A missing one counts as 0.
                              properties:
                                cpu:
                                  description: CPU may use the variable cpu.
                                  type: string
                                memory:
                                  description: Memory may use the variable memory.
                                  type: string
                              type: object
                          type: object
                        targetContainersMode:
                          description: 'TargetContainersMode combines the targets''
                            values: sum or max.'
                          enum:
                          - sum
                          - max
                          type: string
                        targetContainersNameRegex:
                          default: .*
                          description: |-
                            TargetContainersNameRegex picks the targets among the pod's own containers
                            and native sidecars. It is not anchored.
                          type: string
                      required:
                      - resourcesExpr
                      - targetContainersMode
                      type: object
                    shareVolumeDevicePolicy:
                      description: ShareVolumeDevicePolicy gives it their block devices.
                      properties:
                        type:
                          description: Type is enabled or disabled.
                          type: string
                      type: object
                    shareVolumePolicy:
                      description: ShareVolumePolicy gives the sidecar the mounts
                        of the pod's own containers.
                      properties:
                        type:
                          description: Type is enabled or disabled.
                          type: string
                      type: object
                    transferEnv:
                      description: TransferEnv copies variables from the pod's own
                        containers.
                      items:
                        description: SidecarTransferEnv copies variables from one
                          container. What is missing is skipped.
                        properties:
                          envName:
                            description: EnvName is one variable to copy.
                            type: string
                          envNames:
                            description: EnvNames are more of them.
                            items:
                              type: string
                            type: array
                          sourceContainerName:
                            description: SourceContainerName names the container.
                            type: string
                          sourceContainerNameFrom:
                            description: SourceContainerNameFrom reads that name from
                              the pod instead.
                            properties:
                              fieldRef:
                                description: FieldRef is metadata.labels['KEY'] or
                                  metadata.annotations['KEY'].
                                properties:
                                  apiVersion:
                                    description: Version of the schema the FieldPath
                                      is written in terms of, defaults to "v1".
                                    type: string
                                  fieldPath:
                                    description: Path of the field to select in the
                                      specified API version.
                                    type: string
                                required:
                                - fieldPath
                                type: object
                                x-kubernetes-map-type: atomic
                            type: object
                        type: object
                      type: array
                    upgradeStrategy:
                      description: UpgradeStrategy says how the container gets a new
                        image.
                      properties:
                        hotUpgradeEmptyImage:
                          description: |-
                            HotUpgradeEmptyImage is what the idle one of the two containers runs. It
                            must accept the same command, hooks and probes, and do nothing.
                          type: string
                        upgradeType:
                          description: |-
                            UpgradeType is ColdUpgrade (the default), which restarts the container, or
                            HotUpgrade, which starts the new one beside the old. It cannot change.
                          type: string
                      type: object
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                type: array
              imagePullSecrets:
                description: ImagePullSecrets are added to a pod's own. They must
                  exist in its namespace.
                items:
                  description: |-
                    LocalObjectReference contains enough information to let you locate the
                    referenced object inside the same namespace.
                  properties:
                    name:
                      default: ""
                      description: |-
                        Name of the referent.
                        This field is effectively required, but due to backwards compatibility is
                        allowed to be empty. Instances of this type with an empty value here are
                        almost certainly wrong.
                        More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                      type: string
                  type: object
                  x-kubernetes-map-type: atomic
                type: array
              initContainers:
                description: |-
                  InitContainers are added to a pod's own, sorted by name. They are never
                  updated in a running pod.
                items:
                  description: |-
                    SidecarContainer has all the fields of a container (see "kubectl explain
                    pod.spec.containers"), and these that say how it is injected.
                  properties:
                    podInjectPolicy:
                      description: |-
                        PodInjectPolicy is BeforeAppContainer (the default in containers) or
                        AfterAppContainer (the default in initContainers).
                      type: string
                    resourcesPolicy:
                      description: |-
                        ResourcesPolicy works the sidecar's resources out from the pod's, at
                        injection. It cannot be combined with resources.
                      properties:
                        resourcesExpr:
                          description: ResourcesExpr holds the expressions.
                          properties:
                            limits:
                              description: |-
                                Limits are worked out from the targets' limits. If a target lacks one, so
                                does the sidecar.
                              properties:
                                cpu:
                                  description: CPU may use the variable cpu.
                                  type: string
                                memory:
                                  description: Memory may use the variable memory.
                                  type: string
                              type: object
                            requests:
                              description: Requests are worked out from the targets'
                                requests. A missing one counts as 0.
                              properties:
                                cpu:
                                  description: CPU may use the variable cpu.
                                  type: string
                                memory:
                                  description: Memory may use the variable memory.
                                  type: string
                              type: object
                          type: object
                        targetContainersMode:
                          description: 'TargetContainersMode combines the targets''
                            values: sum or max.'
                          enum:
                          - sum
                          - max
                          type: string
                        targetContainersNameRegex:
                          default: .*
                          description: |-
                            TargetContainersNameRegex picks the targets among the pod's own containers
                            and native sidecars. It is not anchored.
                          type: string
                      required:
                      - resourcesExpr
                      - targetContainersMode
                      type: object
                    shareVolumeDevicePolicy:
                      description: ShareVolumeDevicePolicy gives it their block devices.
                      properties:
                        type:
                          description: Type is enabled or disabled.
                          type: string
                      type: object
                    shareVolumePolicy:
                      description: ShareVolumePolicy gives the sidecar the mounts
                        of the pod's own containers.
                      properties:
                        type:
                          description: Type is enabled or disabled.
                          type: string
                      type: object
                    transferEnv:
                      description: TransferEnv copies variables from the pod's own
                        containers.
                      items:
                        description: SidecarTransferEnv copies variables from one
                          container. What is missing is skipped.
                        properties:
                          envName:
                            description: EnvName is one variable to copy.
                            type: string
                          envNames:
                            description: EnvNames are more of them.
                            items:
                              type: string
                            type: array
                          sourceContainerName:
                            description: SourceContainerName names the container.
                            type: string
                          sourceContainerNameFrom:
                            description: SourceContainerNameFrom reads that name from
                              the pod instead.
                            properties:
                              fieldRef:
                                description: FieldRef is metadata.labels['KEY'] or
                                  metadata.annotations['KEY'].
                                properties:
                                  apiVersion:
                                    description: Version of the schema the FieldPath
                                      is written in terms of, defaults to "v1".
                                    type: string
                                  fieldPath:
                                    description: Path of the field to select in the
                                      specified API version.
                                    type: string
                                required:
                                - fieldPath
                                type: object
                                x-kubernetes-map-type: atomic
                            type: object
                        type: object
                      type: array
                    upgradeStrategy:
                      description: UpgradeStrategy says how the container gets a new
                        image.
                      properties:
                        hotUpgradeEmptyImage:
                          description: |-
                            HotUpgradeEmptyImage is what the idle one of the two containers runs. It
                            must accept the same command, hooks and probes, and do nothing.
                          type: string
                        upgradeType:
                          description: |-
                            UpgradeType is ColdUpgrade (the default), which restarts the container, or
                            HotUpgrade, which starts the new one beside the old. It cannot change.
                          type: string
                      type: object
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                type: array
              injectionStrategy:
                description: InjectionStrategy controls what new pods get.
                properties:
                  paused:
                    description: Paused stops injection. Pods that have the sidecars
                      are still updated.
                    type: boolean
                  revision:
                    description: Revision gives new pods an earlier revision instead
                      of the present spec.
                    properties:
                      customVersion:
                        description: CustomVersion picks the newest revision that
                          was made under this version.
                        type: string
                      policy:
                        default: Always
                        description: |-
                          Policy is Always, or Partial: then only the share of new pods that
                          updateStrategy holds back gets the revision.
                        enum:
                        - Always
                        - Partial
                        type: string
                      revisionName:
                        description: RevisionName is the name of a ControllerRevision.
                          It wins over customVersion.
                        type: string
                    type: object
                type: object
              namespace:
                description: Namespace confines the set to one namespace. It overrides
                  namespaceSelector.
                type: string
              namespaceSelector:
                description: |-
                  NamespaceSelector confines the set to the namespaces with these labels.
                  Absent, the set applies to all.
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
              patchPodMetadata:
                description: |-
                  PatchPodMetadata sets annotations at injection and with each update of a
                  pod. The whitelist in ConfigMap kruise-configuration must allow their keys.
                items:
                  description: SidecarPodPatch sets annotations of a pod.
                  properties:
                    annotations:
                      additionalProperties:
                        type: string
                      description: Annotations are the keys and values to set.
                      type: object
                    patchPolicy:
                      description: |-
                        PatchPolicy applies where the pod has the key: Retain (the default) keeps
                        its value, Overwrite replaces it, and MergePatchJson merges into it.
                      type: string
                  type: object
                type: array
              revisionHistoryLimit:
                description: |-
                  RevisionHistoryLimit is the number of revisions kept. The latest, the pinned
                  one and those in use count, but are never deleted. Defaults to 10.
                format: int32
                type: integer
              selector:
                description: |-
                  Selector picks, by label, the new pods that get the sidecars. It is
                  required and must not be empty.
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
              updateStrategy:
                description: UpdateStrategy controls how running pods get changed
                  images.
                properties:
                  maxUnavailable:
                    anyOf:
                    - type: integer
                    - type: string
                    description: |-
                      MaxUnavailable is the number or percentage of updated pods that may be
                      unready at once. Defaults to 1.
                    x-kubernetes-int-or-string: true
                  partition:
                    anyOf:
                    - type: integer
                    - type: string
                    description: |-
                      Partition is the number or percentage of pods that stay as they are.
                      Defaults to 0.
                    x-kubernetes-int-or-string: true
                  paused:
                    description: Paused stops all writes to running pods. Injection
                      goes on.
                    type: boolean
                  priorityStrategy:
                    description: PriorityStrategy orders the pods by their labels.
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
                      ScatterStrategy spreads the pods with each listed label evenly over the
                      rollout. The value "*" stands for every value of its key.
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
                  selector:
                    description: |-
                      Selector confines updates to the pods with these labels. It cannot be
                      combined with a partition.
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
                  type:
                    description: |-
                      Type is RollingUpdate (the default) or NotUpdate, which leaves running pods
                      alone. A set with a native sidecar must state NotUpdate.
                    type: string
                type: object
              volumes:
                description: |-
                  Volumes lists the volumes that the sidecars mount (see "kubectl explain
                  pod.spec.volumes"). A pod's own volume of the same name wins.
                x-kubernetes-preserve-unknown-fields: true
            type: object
          status:
            default:
              matchedPods: 0
              observedGeneration: -1
              readyPods: 0
              updatedPods: 0
            description: Status counts the pods that have the sidecars, and says what
              the set waits for.
            properties:
              collisionCount:
                description: CollisionCount rises when a revision's name is taken
                  by other data.
                format: int32
                type: integer
              conditions:
                description: |-
                  Conditions say what the set waits for (Waiting), and whether a rollout is
                  under way (Reconciling) or cannot end (Stalled).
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
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              latestRevision:
                description: LatestRevision names the ControllerRevision of the present
                  spec.
                type: string
              matchedPods:
                description: MatchedPods is the number of active, selected pods that
                  have the sidecars.
                format: int32
                type: integer
              notUpgradablePods:
                description: |-
                  NotUpgradablePods is the number of pods that the rollout leaves behind,
                  because more than images changed since they were created.
                format: int32
                type: integer
              observedGeneration:
                description: ObservedGeneration is the generation of the spec that
                  this status describes.
                format: int64
                type: integer
              readyPods:
                description: |-
                  ReadyPods is the number of matched pods that are ready, with no update of
                  these sidecars under way.
                format: int32
                type: integer
              updatedPods:
                description: UpdatedPods is the number of those that have the present
                  containers.
                format: int32
                type: integer
              updatedReadyPods:
                description: UpdatedReadyPods is the number of pods that are both
                  updated and ready.
                format: int32
                type: integer
            required:
            - matchedPods
            - readyPods
            - updatedPods
            type: object
        type: object
    served: true
    storage: false
    subresources:
      status: {}
  - additionalPrinterColumns:
    - jsonPath: .status.matchedPods
      name: MATCHED
      type: integer
    - jsonPath: .status.updatedPods
      name: UPDATED
      type: integer
    - jsonPath: .status.readyPods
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
          SidecarSet adds containers to the new pods that it selects, and updates their
          images in place while the pods' own containers keep running.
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
            description: Spec says which pods get which sidecars, and how to change
              them.
            properties:
              containers:
                description: |-
                  Containers are added to a pod's own. An update may remove names from this
                  list, but not add any.
                items:
                  description: |-
                    SidecarContainer has all the fields of a container (see "kubectl explain
                    pod.spec.containers"), and these that say how it is injected.
                  properties:
                    podInjectPolicy:
                      description: |-
                        PodInjectPolicy is BeforeAppContainer (the default in containers) or
                        AfterAppContainer (the default in initContainers).
                      type: string
                    resourcesPolicy:
                      description: |-
                        ResourcesPolicy works the sidecar's resources out from the pod's, at
                        injection. It cannot be combined with resources.
                      properties:
                        resourcesExpr:
                          description: ResourcesExpr holds the expressions.
                          properties:
                            limits:
                              description: |-
                                Limits are worked out from the targets' limits. If a target lacks one, so
                                does the sidecar.
                              properties:
                                cpu:
                                  description: CPU may use the variable cpu.
                                  type: string
                                memory:
                                  description: Memory may use the variable memory.
                                  type: string
                              type: object
                            requests:
                              description: Requests are worked out from the targets'
                                requests. A missing one counts as 0.
                              properties:
                                cpu:
                                  description: CPU may use the variable cpu.
                                  type: string
                                memory:
                                  description: Memory may use the variable memory.
                                  type: string
                              type: object
                          type: object
                        targetContainersMode:
                          description: 'TargetContainersMode combines the targets''
                            values: sum or max.'
                          enum:
                          - sum
                          - max
                          type: string
                        targetContainersNameRegex:
                          default: .*
                          description: |-
                            TargetContainersNameRegex picks the targets among the pod's own containers
                            and native sidecars. It is not anchored.
                          type: string
                      required:
                      - resourcesExpr
                      - targetContainersMode
                      type: object
                    shareVolumeDevicePolicy:
                      description: ShareVolumeDevicePolicy gives it their block devices.
                      properties:
                        type:
                          description: Type is enabled or disabled.
                          type: string
                      type: object
                    shareVolumePolicy:
                      description: ShareVolumePolicy gives the sidecar the mounts
                        of the pod's own containers.
                      properties:
                        type:
                          description: Type is enabled or disabled.
                          type: string
                      type: object
                    transferEnv:
                      description: TransferEnv copies variables from the pod's own
                        containers.
                      items:
                        description: SidecarTransferEnv copies variables from one
                          container. What is missing is skipped.
                        properties:
                          envName:
                            description: EnvName is one variable to copy.
                            type: string
                          envNames:
                            description: EnvNames are more of them.
                            items:
                              type: string
                            type: array
                          sourceContainerName:
                            description: SourceContainerName names the container.
                            type: string
                          sourceContainerNameFrom:
                            description: SourceContainerNameFrom reads that name from
                              the pod instead.
                            properties:
                              fieldRef:
                                description: FieldRef is metadata.labels['KEY'] or
                                  metadata.annotations['KEY'].
                                properties:
                                  apiVersion:
                                    description: Version of the schema the FieldPath
                                      is written in terms of, defaults to "v1".
                                    type: string
                                  fieldPath:
                                    description: Path of the field to select in the
                                      specified API version.
                                    type: string
                                required:
                                - fieldPath
                                type: object
                                x-kubernetes-map-type: atomic
                            type: object
                        type: object
                      type: array
                    upgradeStrategy:
                      description: UpgradeStrategy says how the container gets a new
                        image.
                      properties:
                        hotUpgradeEmptyImage:
                          description: |-
                            HotUpgradeEmptyImage is what the idle one of the two containers runs. It
                            must accept the same command, hooks and probes, and do nothing.
                          type: string
                        upgradeType:
                          description: |-
                            UpgradeType is ColdUpgrade (the default), which restarts the container, or
                            HotUpgrade, which starts the new one beside the old. It cannot change.
                          type: string
                      type: object
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                type: array
              customVersion:
                description: |-
                  CustomVersion is a name of your own for the present spec, by which
                  injectionStrategy.revision can pin it. It must be a valid label value.
                type: string
              imagePullSecrets:
                description: ImagePullSecrets are added to a pod's own. They must
                  exist in its namespace.
                items:
                  description: |-
                    LocalObjectReference contains enough information to let you locate the
                    referenced object inside the same namespace.
                  properties:
                    name:
                      default: ""
                      description: |-
                        Name of the referent.
                        This field is effectively required, but due to backwards compatibility is
                        allowed to be empty. Instances of this type with an empty value here are
                        almost certainly wrong.
                        More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                      type: string
                  type: object
                  x-kubernetes-map-type: atomic
                type: array
              initContainers:
                description: |-
                  InitContainers are added to a pod's own, sorted by name. They are never
                  updated in a running pod.
                items:
                  description: |-
                    SidecarContainer has all the fields of a container (see "kubectl explain
                    pod.spec.containers"), and these that say how it is injected.
                  properties:
                    podInjectPolicy:
                      description: |-
                        PodInjectPolicy is BeforeAppContainer (the default in containers) or
                        AfterAppContainer (the default in initContainers).
                      type: string
                    resourcesPolicy:
                      description: |-
                        ResourcesPolicy works the sidecar's resources out from the pod's, at
                        injection. It cannot be combined with resources.
                      properties:
                        resourcesExpr:
                          description: ResourcesExpr holds the expressions.
                          properties:
                            limits:
                              description: |-
                                Limits are worked out from the targets' limits. If a target lacks one, so
                                does the sidecar.
                              properties:
                                cpu:
                                  description: CPU may use the variable cpu.
                                  type: string
                                memory:
                                  description: Memory may use the variable memory.
                                  type: string
                              type: object
                            requests:
                              description: Requests are worked out from the targets'
                                requests. A missing one counts as 0.
                              properties:
                                cpu:
                                  description: CPU may use the variable cpu.
                                  type: string
                                memory:
                                  description: Memory may use the variable memory.
                                  type: string
                              type: object
                          type: object
                        targetContainersMode:
                          description: 'TargetContainersMode combines the targets''
                            values: sum or max.'
                          enum:
                          - sum
                          - max
                          type: string
                        targetContainersNameRegex:
                          default: .*
                          description: |-
                            TargetContainersNameRegex picks the targets among the pod's own containers
                            and native sidecars. It is not anchored.
                          type: string
                      required:
                      - resourcesExpr
                      - targetContainersMode
                      type: object
                    shareVolumeDevicePolicy:
                      description: ShareVolumeDevicePolicy gives it their block devices.
                      properties:
                        type:
                          description: Type is enabled or disabled.
                          type: string
                      type: object
                    shareVolumePolicy:
                      description: ShareVolumePolicy gives the sidecar the mounts
                        of the pod's own containers.
                      properties:
                        type:
                          description: Type is enabled or disabled.
                          type: string
                      type: object
                    transferEnv:
                      description: TransferEnv copies variables from the pod's own
                        containers.
                      items:
                        description: SidecarTransferEnv copies variables from one
                          container. What is missing is skipped.
                        properties:
                          envName:
                            description: EnvName is one variable to copy.
                            type: string
                          envNames:
                            description: EnvNames are more of them.
                            items:
                              type: string
                            type: array
                          sourceContainerName:
                            description: SourceContainerName names the container.
                            type: string
                          sourceContainerNameFrom:
                            description: SourceContainerNameFrom reads that name from
                              the pod instead.
                            properties:
                              fieldRef:
                                description: FieldRef is metadata.labels['KEY'] or
                                  metadata.annotations['KEY'].
                                properties:
                                  apiVersion:
                                    description: Version of the schema the FieldPath
                                      is written in terms of, defaults to "v1".
                                    type: string
                                  fieldPath:
                                    description: Path of the field to select in the
                                      specified API version.
                                    type: string
                                required:
                                - fieldPath
                                type: object
                                x-kubernetes-map-type: atomic
                            type: object
                        type: object
                      type: array
                    upgradeStrategy:
                      description: UpgradeStrategy says how the container gets a new
                        image.
                      properties:
                        hotUpgradeEmptyImage:
                          description: |-
                            HotUpgradeEmptyImage is what the idle one of the two containers runs. It
                            must accept the same command, hooks and probes, and do nothing.
                          type: string
                        upgradeType:
                          description: |-
                            UpgradeType is ColdUpgrade (the default), which restarts the container, or
                            HotUpgrade, which starts the new one beside the old. It cannot change.
                          type: string
                      type: object
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                type: array
              injectionStrategy:
                description: InjectionStrategy controls what new pods get.
                properties:
                  paused:
                    description: Paused stops injection. Pods that have the sidecars
                      are still updated.
                    type: boolean
                  revision:
                    description: Revision gives new pods an earlier revision instead
                      of the present spec.
                    properties:
                      customVersion:
                        description: CustomVersion picks the newest revision that
                          was made under this version.
                        type: string
                      policy:
                        default: Always
                        description: |-
                          Policy is Always, or Partial: then only the share of new pods that
                          updateStrategy holds back gets the revision.
                        enum:
                        - Always
                        - Partial
                        type: string
                      revisionName:
                        description: RevisionName is the name of a ControllerRevision.
                          It wins over customVersion.
                        type: string
                    type: object
                type: object
              namespaceSelector:
                description: |-
                  NamespaceSelector confines the set to the namespaces with these labels.
                  Absent, the set applies to all.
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
              patchPodMetadata:
                description: |-
                  PatchPodMetadata sets annotations at injection and with each update of a
                  pod. The whitelist in ConfigMap kruise-configuration must allow their keys.
                items:
                  description: SidecarPodPatch sets annotations of a pod.
                  properties:
                    annotations:
                      additionalProperties:
                        type: string
                      description: Annotations are the keys and values to set.
                      type: object
                    patchPolicy:
                      description: |-
                        PatchPolicy applies where the pod has the key: Retain (the default) keeps
                        its value, Overwrite replaces it, and MergePatchJson merges into it.
                      type: string
                  type: object
                type: array
              revisionHistoryLimit:
                description: |-
                  RevisionHistoryLimit is the number of revisions kept. The latest, the pinned
                  one and those in use count, but are never deleted. Defaults to 10.
                format: int32
                type: integer
              selector:
                description: |-
                  Selector picks, by label, the new pods that get the sidecars. It is
                  required and must not be empty.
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
              updateStrategy:
                description: UpdateStrategy controls how running pods get changed
                  images.
                properties:
                  maxUnavailable:
                    anyOf:
                    - type: integer
                    - type: string
                    description: |-
                      MaxUnavailable is the number or percentage of updated pods that may be
                      unready at once. Defaults to 1.
                    x-kubernetes-int-or-string: true
                  partition:
                    anyOf:
                    - type: integer
                    - type: string
                    description: |-
                      Partition is the number or percentage of pods that stay as they are.
                      Defaults to 0.
                    x-kubernetes-int-or-string: true
                  paused:
                    description: Paused stops all writes to running pods. Injection
                      goes on.
                    type: boolean
                  priorityStrategy:
                    description: PriorityStrategy orders the pods by their labels.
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
                      ScatterStrategy spreads the pods with each listed label evenly over the
                      rollout. The value "*" stands for every value of its key.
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
                  selector:
                    description: |-
                      Selector confines updates to the pods with these labels. It cannot be
                      combined with a partition.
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
                  type:
                    description: |-
                      Type is RollingUpdate (the default) or NotUpdate, which leaves running pods
                      alone. A set with a native sidecar must state NotUpdate.
                    type: string
                type: object
              volumes:
                description: |-
                  Volumes lists the volumes that the sidecars mount (see "kubectl explain
                  pod.spec.volumes"). A pod's own volume of the same name wins.
                x-kubernetes-preserve-unknown-fields: true
            type: object
          status:
            default:
              matchedPods: 0
              observedGeneration: -1
              readyPods: 0
              updatedPods: 0
            description: Status counts the pods that have the sidecars, and says what
              the set waits for.
            properties:
              collisionCount:
                description: CollisionCount rises when a revision's name is taken
                  by other data.
                format: int32
                type: integer
              conditions:
                description: |-
                  Conditions say what the set waits for (Waiting), and whether a rollout is
                  under way (Reconciling) or cannot end (Stalled).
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
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              latestRevision:
                description: LatestRevision names the ControllerRevision of the present
                  spec.
                type: string
              matchedPods:
                description: MatchedPods is the number of active, selected pods that
                  have the sidecars.
                format: int32
                type: integer
              notUpgradablePods:
                description: |-
                  NotUpgradablePods is the number of pods that the rollout leaves behind,
                  because more than images changed since they were created.
                format: int32
                type: integer
              observedGeneration:
                description: ObservedGeneration is the generation of the spec that
                  this status describes.
                format: int64
                type: integer
              readyPods:
                description: |-
                  ReadyPods is the number of matched pods that are ready, with no update of
                  these sidecars under way.
                format: int32
                type: integer
              updatedPods:
                description: UpdatedPods is the number of those that have the present
                  containers.
                format: int32
                type: integer
              updatedReadyPods:
                description: UpdatedReadyPods is the number of pods that are both
                  updated and ready.
                format: int32
                type: integer
            required:
            - matchedPods
            - readyPods
            - updatedPods
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
