---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: podunavailablebudgets.policy.kruise.io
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
  group: policy.kruise.io
  names:
    kind: PodUnavailableBudget
    listKind: PodUnavailableBudgetList
    plural: podunavailablebudgets
    shortNames:
    - pub
    singular: podunavailablebudget
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.unavailableAllowed
      name: Allowed
      type: integer
    - jsonPath: .status.currentAvailable
      name: Current
      type: integer
    - jsonPath: .status.desiredAvailable
      name: Desired
      type: integer
    - jsonPath: .status.totalReplicas
      name: Total
      type: integer
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          PodUnavailableBudget refuses to let more of an application's pods be deleted,
          evicted or updated at once than it can spare, whoever asks.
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
            description: Spec says which pods are guarded, and how many may be down.
            properties:
              maxUnavailable:
                anyOf:
                - type: integer
                - type: string
                description: |-
                  MaxUnavailable is how many of the total may be down: a number, or a
                  percentage that is rounded up. Give this or minAvailable.
                x-kubernetes-int-or-string: true
              minAvailable:
                anyOf:
                - type: integer
                - type: string
                description: |-
                  MinAvailable is how many must stay available: a number, or a percentage of
                  the total that is rounded up. Give this or maxUnavailable.
                x-kubernetes-int-or-string: true
              selector:
                description: Selector picks pods in the budget's namespace. Give this
                  or targetRef. It cannot change.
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
              targetRef:
                description: TargetRef names the workload whose pods are guarded.
                  Give this or selector. It cannot change.
                properties:
                  apiVersion:
                    description: APIVersion is the workload's group and version, such
                      as apps/v1. Any version of the kind will do.
                    type: string
                  kind:
                    description: Kind is the workload's kind.
                    type: string
                  name:
                    description: Name is the workload's name.
                    type: string
                type: object
            type: object
          status:
            description: Status says how many more may go down now.
            properties:
              charges:
                additionalProperties:
                  description: Charge is one use of the budget.
                  properties:
                    operation:
                      description: Operation is what the pod was let undergo.
                      enum:
                      - DELETE
                      - UPDATE
                      - EVICT
                      - RESIZE
                      type: string
                    uid:
                      description: UID tells the pod from a later one of the same
                        name.
                      type: string
                  required:
                  - operation
                  - uid
                  type: object
                description: Charges says more of the pods in disruptedPods and unavailablePods.
                type: object
              currentAvailable:
                description: CurrentAvailable counts the available pods that are in
                  neither list.
                format: int32
                type: integer
              desiredAvailable:
                description: DesiredAvailable is how many must stay available.
                format: int32
                type: integer
              disruptedPods:
                additionalProperties:
                  format: date-time
                  pattern: ^[-0-9]+T[:0-9]+(\.[0-9]+)?(Z|[-+]([01][0-9]|2[0-3]):[0-5][0-9])$
                  type: string
                description: DisruptedPods says when each pod was let be deleted,
                  evicted or resized. An entry lasts 20 s at most.
                type: object
              observedGeneration:
                description: ObservedGeneration is the generation of the spec that
                  was counted for.
                format: int64
                type: integer
              totalReplicas:
                description: TotalReplicas is what percentages refer to, and maxUnavailable
                  is taken from.
                format: int32
                type: integer
              unavailableAllowed:
                description: UnavailableAllowed is how many more pods may go down
                  now.
                format: int32
                type: integer
              unavailablePods:
                additionalProperties:
                  format: date-time
                  pattern: ^[-0-9]+T[:0-9]+(\.[0-9]+)?(Z|[-+]([01][0-9]|2[0-3]):[0-5][0-9])$
                  type: string
                description: UnavailablePods says when each pod was let be updated.
                  An entry lasts 10 s at most.
                type: object
            required:
            - currentAvailable
            - desiredAvailable
            - totalReplicas
            - unavailableAllowed
            type: object
        type: object
    served: true
    storage: false
    subresources:
      status: {}
  - additionalPrinterColumns:
    - jsonPath: .status.unavailableAllowed
      name: Allowed
      type: integer
    - jsonPath: .status.currentAvailable
      name: Current
      type: integer
    - jsonPath: .status.desiredAvailable
      name: Desired
      type: integer
    - jsonPath: .status.totalReplicas
      name: Total
      type: integer
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: |-
          PodUnavailableBudget refuses to let more of an application's pods be deleted,
          evicted or updated at once than it can spare, whoever asks.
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
            description: Spec says which pods are guarded, and how many may be down.
            properties:
              ignoredPodSelector:
                description: IgnoredPodSelector picks pods that are counted, but never
                  refused anything.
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
              maxUnavailable:
                anyOf:
                - type: integer
                - type: string
                description: |-
                  MaxUnavailable is how many of the total may be down: a number, or a
                  percentage that is rounded up. Give this or minAvailable.
                x-kubernetes-int-or-string: true
              minAvailable:
                anyOf:
                - type: integer
                - type: string
                description: |-
                  MinAvailable is how many must stay available: a number, or a percentage of
                  the total that is rounded up. Give this or maxUnavailable.
                x-kubernetes-int-or-string: true
              protectOperations:
                description: ProtectOperations lists what is guarded. Empty means
                  DELETE, EVICT and UPDATE.
                items:
                  description: Operation is a way of taking a pod down.
                  enum:
                  - DELETE
                  - UPDATE
                  - EVICT
                  - RESIZE
                  type: string
                type: array
              protectTotalReplicas:
                description: ProtectTotalReplicas replaces the total that the pods'
                  workloads state.
                format: int32
                minimum: 1
                type: integer
              selector:
                description: Selector picks pods in the budget's namespace. Give this
                  or targetRef. It cannot change.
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
              targetRef:
                description: TargetRef names the workload whose pods are guarded.
                  Give this or selector. It cannot change.
                properties:
                  apiVersion:
                    description: APIVersion is the workload's group and version, such
                      as apps/v1. Any version of the kind will do.
                    type: string
                  kind:
                    description: Kind is the workload's kind.
                    type: string
                  name:
                    description: Name is the workload's name.
                    type: string
                type: object
            type: object
          status:
            description: Status says how many more may go down now.
            properties:
              charges:
                additionalProperties:
                  description: Charge is one use of the budget.
                  properties:
                    operation:
                      description: Operation is what the pod was let undergo.
                      enum:
                      - DELETE
                      - UPDATE
                      - EVICT
                      - RESIZE
                      type: string
                    uid:
                      description: UID tells the pod from a later one of the same
                        name.
                      type: string
                  required:
                  - operation
                  - uid
                  type: object
                description: Charges says more of the pods in disruptedPods and unavailablePods.
                type: object
              currentAvailable:
                description: CurrentAvailable counts the available pods that are in
                  neither list.
                format: int32
                type: integer
              desiredAvailable:
                description: DesiredAvailable is how many must stay available.
                format: int32
                type: integer
              disruptedPods:
                additionalProperties:
                  format: date-time
                  pattern: ^[-0-9]+T[:0-9]+(\.[0-9]+)?(Z|[-+]([01][0-9]|2[0-3]):[0-5][0-9])$
                  type: string
                description: DisruptedPods says when each pod was let be deleted,
                  evicted or resized. An entry lasts 20 s at most.
                type: object
              observedGeneration:
                description: ObservedGeneration is the generation of the spec that
                  was counted for.
                format: int64
                type: integer
              totalReplicas:
                description: TotalReplicas is what percentages refer to, and maxUnavailable
                  is taken from.
                format: int32
                type: integer
              unavailableAllowed:
                description: UnavailableAllowed is how many more pods may go down
                  now.
                format: int32
                type: integer
              unavailablePods:
                additionalProperties:
                  format: date-time
                  pattern: ^[-0-9]+T[:0-9]+(\.[0-9]+)?(Z|[-+]([01][0-9]|2[0-3]):[0-5][0-9])$
                  type: string
                description: UnavailablePods says when each pod was let be updated.
                  An entry lasts 10 s at most.
                type: object
            required:
            - currentAvailable
            - desiredAvailable
            - totalReplicas
            - unavailableAllowed
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
