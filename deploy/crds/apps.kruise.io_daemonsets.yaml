---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: daemonsets.apps.kruise.io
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
    kind: DaemonSet
    listKind: DaemonSetList
    plural: daemonsets
    shortNames:
    - daemon
    - ads
    singular: daemonset
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.desiredNumberScheduled
      name: DESIRED
      type: integer
    - jsonPath: .status.currentNumberScheduled
      name: CURRENT
      type: integer
    - jsonPath: .status.numberReady
      name: READY
      type: integer
    - jsonPath: .status.updatedNumberScheduled
      name: UP-TO-DATE
      type: integer
    - jsonPath: .status.numberAvailable
      name: AVAILABLE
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
          DaemonSet runs one pod on each eligible node. Beyond the built-in kind it
          updates pods in place, and can pause a rollout or confine it to some nodes.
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
              burstReplicas:
                anyOf:
                - type: integer
                - type: string
                description: |-
                  BurstReplicas caps the creations, the deletions and the updates that are
                  sent in one go. It does not limit unready pods. Defaults to 250.
                x-kubernetes-int-or-string: true
              lifecycle:
                description: |-
                  Lifecycle lets another controller act before a pod is deleted. Only
                  preDelete applies.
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
              revisionHistoryLimit:
                description: |-
                  RevisionHistoryLimit is the number of older revisions kept for rollback.
                  Those in use count, but are never deleted. Defaults to 10.
                format: int32
                type: integer
              selector:
                description: |-
                  Selector must match the template's labels, and cannot change. Ownerless
                  pods that match it are adopted.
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
                  Template describes the pods (see "kubectl explain podtemplate.template").
                  Its nodeSelector, node affinity, tolerations and os choose the nodes.
                  Changing it starts a rollout.
                x-kubernetes-preserve-unknown-fields: true
              updateStrategy:
                description: UpdateStrategy controls how pods move to a changed template.
                properties:
                  rollingUpdate:
                    description: RollingUpdate sets the pace, reach and manner of
                      the rollout.
                    properties:
                      maxSurge:
                        anyOf:
                        - type: integer
                        - type: string
                        description: |-
                          MaxSurge is the number of nodes that may run a new pod beside the old one
                          until the new one is available. A percentage is of the eligible nodes,
                          rounded up.
                        x-kubernetes-int-or-string: true
                      maxUnavailable:
                        anyOf:
                        - type: integer
                        - type: string
                        description: |-
                          MaxUnavailable is the number of nodes that may be without an available pod
                          during a rollout. A percentage is of the eligible nodes, rounded up. Set
                          either this or maxSurge above 0; with neither it is 1.
                        x-kubernetes-int-or-string: true
                      partition:
                        anyOf:
                        - type: integer
                        - type: string
                        description: |-
                          Partition is the number of nodes that keep their old pod. A percentage is
                          of the eligible nodes, rounded down. A pod that is lost is always replaced
                          by a new one.
                        x-kubernetes-int-or-string: true
                      paused:
                        description: Paused starts no further updates. Those already
                          begun finish.
                        type: boolean
                      rollingUpdateType:
                        description: |-
                          Type is Standard (replace each pod; the default) or InPlaceIfPossible (keep
                          the pod when the change allows it; not with maxSurge).
                        type: string
                      selector:
                        description: Selector confines the rollout to the nodes whose
                          labels match.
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
                    type: object
                  type:
                    description: |-
                      Type is RollingUpdate (the default) or OnDelete (update only the pods that
                      someone deletes).
                    type: string
                type: object
            required:
            - selector
            - template
            type: object
          status:
            default:
              currentNumberScheduled: 0
              desiredNumberScheduled: 0
              numberMisscheduled: 0
              numberReady: 0
              observedGeneration: -1
              updatedNumberScheduled: 0
            description: Status says which pods run and what the set waits for.
            properties:
              collisionCount:
                description: CollisionCount goes into new revisions' hashes. It appears
                  once a name was taken.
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
              currentNumberScheduled:
                description: CurrentNumberScheduled is the number of those that have
                  one.
                format: int32
                type: integer
              daemonSetHash:
                description: DaemonSetHash is the hash of the present template's revision.
                type: string
              desiredNumberScheduled:
                description: DesiredNumberScheduled is the number of nodes that should
                  run a pod.
                format: int32
                type: integer
              inheritedTemplateHash:
                description: |-
                  InheritedTemplateHash is set while the newest revision was recorded by
                  another controller that left out some of the template's fields.
                type: string
              numberAvailable:
                description: |-
                  NumberAvailable is the number whose pod has been ready for minReadySeconds
                  and is not being updated.
                format: int32
                type: integer
              numberMisscheduled:
                description: NumberMisscheduled is the number of other nodes that
                  have one.
                format: int32
                type: integer
              numberReady:
                description: NumberReady is the number of desired nodes whose pod
                  is ready.
                format: int32
                type: integer
              numberUnavailable:
                description: NumberUnavailable is desiredNumberScheduled less numberAvailable.
                format: int32
                type: integer
              observedGeneration:
                description: ObservedGeneration is the generation that these numbers
                  were computed for.
                format: int64
                type: integer
              updatedNumberScheduled:
                description: |-
                  UpdatedNumberScheduled is the number of desired nodes whose pod is new,
                  ready or not.
                format: int32
                type: integer
            required:
            - currentNumberScheduled
            - desiredNumberScheduled
            - numberMisscheduled
            - numberReady
            - updatedNumberScheduled
            type: object
        type: object
    served: true
    storage: false
    subresources:
      status: {}
  - additionalPrinterColumns:
    - jsonPath: .status.desiredNumberScheduled
      name: DESIRED
      type: integer
    - jsonPath: .status.currentNumberScheduled
      name: CURRENT
      type: integer
    - jsonPath: .status.numberReady
      name: READY
      type: integer
    - jsonPath: .status.updatedNumberScheduled
      name: UP-TO-DATE
      type: integer
    - jsonPath: .status.numberAvailable
      name: AVAILABLE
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
          DaemonSet runs one pod on each eligible node. Beyond the built-in kind it
          updates pods in place, and can pause a rollout or confine it to some nodes.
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
              burstReplicas:
                anyOf:
                - type: integer
                - type: string
                description: |-
                  BurstReplicas caps the creations, the deletions and the updates that are
                  sent in one go. It does not limit unready pods. Defaults to 250.
                x-kubernetes-int-or-string: true
              lifecycle:
                description: |-
                  Lifecycle lets another controller act before a pod is deleted. Only
                  preDelete applies.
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
              revisionHistoryLimit:
                description: |-
                  RevisionHistoryLimit is the number of older revisions kept for rollback.
                  Those in use count, but are never deleted. Defaults to 10.
                format: int32
                type: integer
              scaleStrategy:
                description: ScaleStrategy controls which nodes get their first pod.
                properties:
                  partitionedScaling:
                    description: |-
                      PartitionedScaling makes the partition limit creation too: that many nodes,
                      the last by name, stay without a pod.
                    type: boolean
                type: object
              selector:
                description: |-
                  Selector must match the template's labels, and cannot change. Ownerless
                  pods that match it are adopted.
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
                  Template describes the pods (see "kubectl explain podtemplate.template").
                  Its nodeSelector, node affinity, tolerations and os choose the nodes.
                  Changing it starts a rollout.
                x-kubernetes-preserve-unknown-fields: true
              updateStrategy:
                description: UpdateStrategy controls how pods move to a changed template.
                properties:
                  rollingUpdate:
                    description: RollingUpdate sets the pace, reach and manner of
                      the rollout.
                    properties:
                      maxSurge:
                        anyOf:
                        - type: integer
                        - type: string
                        description: |-
                          MaxSurge is the number of nodes that may run a new pod beside the old one
                          until the new one is available. A percentage is of the eligible nodes,
                          rounded up.
                        x-kubernetes-int-or-string: true
                      maxUnavailable:
                        anyOf:
                        - type: integer
                        - type: string
                        description: |-
                          MaxUnavailable is the number of nodes that may be without an available pod
                          during a rollout. A percentage is of the eligible nodes, rounded up. Set
                          either this or maxSurge above 0; with neither it is 1.
                        x-kubernetes-int-or-string: true
                      partition:
                        anyOf:
                        - type: integer
                        - type: string
                        description: |-
                          Partition is the number of nodes that keep their old pod. A percentage is
                          of the eligible nodes, rounded down. A pod that is lost is always replaced
                          by a new one.
                        x-kubernetes-int-or-string: true
                      paused:
                        description: Paused starts no further updates. Those already
                          begun finish.
                        type: boolean
                      rollingUpdateType:
                        description: |-
                          Type is Standard (replace each pod; the default) or InPlaceIfPossible (keep
                          the pod when the change allows it; not with maxSurge).
                        type: string
                      selector:
                        description: Selector confines the rollout to the nodes whose
                          labels match.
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
                    type: object
                  type:
                    description: |-
                      Type is RollingUpdate (the default) or OnDelete (update only the pods that
                      someone deletes).
                    type: string
                type: object
            required:
            - selector
            - template
            type: object
          status:
            default:
              currentNumberScheduled: 0
              desiredNumberScheduled: 0
              numberMisscheduled: 0
              numberReady: 0
              observedGeneration: -1
              updatedNumberScheduled: 0
            description: Status says which pods run and what the set waits for.
            properties:
              collisionCount:
                description: CollisionCount goes into new revisions' hashes. It appears
                  once a name was taken.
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
              currentNumberScheduled:
                description: CurrentNumberScheduled is the number of those that have
                  one.
                format: int32
                type: integer
              desiredNumberScheduled:
                description: DesiredNumberScheduled is the number of nodes that should
                  run a pod.
                format: int32
                type: integer
              inheritedTemplateHash:
                description: |-
                  InheritedTemplateHash is set while the newest revision was recorded by
                  another controller that left out some of the template's fields.
                type: string
              numberAvailable:
                description: |-
                  NumberAvailable is the number whose pod has been ready for minReadySeconds
                  and is not being updated.
                format: int32
                type: integer
              numberMisscheduled:
                description: NumberMisscheduled is the number of other nodes that
                  have one.
                format: int32
                type: integer
              numberReady:
                description: NumberReady is the number of desired nodes whose pod
                  is ready.
                format: int32
                type: integer
              numberUnavailable:
                description: NumberUnavailable is desiredNumberScheduled less numberAvailable.
                format: int32
                type: integer
              observedGeneration:
                description: ObservedGeneration is the generation that these numbers
                  were computed for.
                format: int64
                type: integer
              updateRevision:
                description: UpdateRevision is the hash of the present template's
                  revision.
                type: string
              updatedNumberScheduled:
                description: |-
                  UpdatedNumberScheduled is the number of desired nodes whose pod is new,
                  ready or not.
                format: int32
                type: integer
            required:
            - currentNumberScheduled
            - desiredNumberScheduled
            - numberMisscheduled
            - numberReady
            - updatedNumberScheduled
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
