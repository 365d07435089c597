---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: resourcedistributions.apps.kruise.io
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
    kind: ResourceDistribution
    listKind: ResourceDistributionList
    plural: resourcedistributions
    shortNames:
    - distributor
    singular: resourcedistribution
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.desired
      name: TOTAL
      type: integer
    - jsonPath: .status.succeeded
      name: SUCCEED
      type: integer
    - jsonPath: .status.failed
      name: FAILED
      type: integer
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          ResourceDistribution keeps a copy of one Secret or ConfigMap in each of a set of
          namespaces. It needs gate ResourceDistributionGate.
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
            description: Spec says what to copy, and where to.
            properties:
              resource:
                description: |-
                  Resource is a whole Secret or ConfigMap. Its kind and name cannot change, and
                  its namespace is ignored. Whoever can read this object can read its data.
                type: object
                x-kubernetes-embedded-resource: true
                x-kubernetes-preserve-unknown-fields: true
              targets:
                description: Targets picks the namespaces. kube-system and kube-public
                  are never among them.
                properties:
                  allNamespaces:
                    description: AllNamespaces picks every namespace that is not excluded.
                    type: boolean
                  excludedNamespaces:
                    description: ExcludedNamespaces get no copy, whatever else picks
                      them.
                    properties:
                      list:
                        description: List names the namespaces, which need not exist.
                        items:
                          description: DistributionNamespace names one namespace.
                          properties:
                            name:
                              description: Name is the whole name, not a pattern.
                              type: string
                          type: object
                        type: array
                    type: object
                  includedNamespaces:
                    description: IncludedNamespaces picks namespaces by name. One
                      that is missing counts as failed.
                    properties:
                      list:
                        description: List names the namespaces, which need not exist.
                        items:
                          description: DistributionNamespace names one namespace.
                          properties:
                            name:
                              description: Name is the whole name, not a pattern.
                              type: string
                          type: object
                        type: array
                    type: object
                  namespaceLabelSelector:
                    description: NamespaceSelector picks further namespaces by label.
                      An empty one picks none.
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
            required:
            - resource
            - targets
            type: object
          status:
            description: Status says where copying failed.
            properties:
              conditions:
                description: |-
                  Conditions are GetResourceFailed, CreateResourceFailed, UpdateResourceFailed,
                  DeleteResourceFailed, ConflictOccurred and NamespaceNotExists, in that order.
                items:
                  description: DistributionCondition says whether a problem is present,
                    and where.
                  properties:
                    failedNamespace:
                      description: FailedNamespaces lists the namespaces that have
                        the problem, sorted.
                      items:
                        type: string
                      type: array
                    lastTransitionTime:
                      description: LastTransitionTime is when the status last changed.
                      format: date-time
                      pattern: ^[-0-9]+T[:0-9]+(\.[0-9]+)?(Z|[-+]([01][0-9]|2[0-3]):[0-5][0-9])$
                      type: string
                    message:
                      description: Message names the namespaces and the remedy.
                      type: string
                    reason:
                      description: Reason is Succeeded, or the failure in the first
                        of the failed namespaces.
                      type: string
                    status:
                      description: Status is True while the problem is present.
                      type: string
                    type:
                      description: Type names a problem.
                      type: string
                  required:
                  - status
                  - type
                  type: object
                type: array
              desired:
                description: Desired is the number of target namespaces.
                format: int32
                type: integer
              failed:
                description: Failed is the number of the others.
                format: int32
                type: integer
              observedGeneration:
                description: ObservedGeneration is the generation that these numbers
                  were computed for.
                format: int64
                type: integer
              succeeded:
                description: Succeeded is the number of those that hold an up-to-date
                  copy.
                format: int32
                type: integer
            type: object
        type: object
    served: true
    storage: false
    subresources:
      status: {}
  - additionalPrinterColumns:
    - jsonPath: .status.desired
      name: TOTAL
      type: integer
    - jsonPath: .status.succeeded
      name: SUCCEED
      type: integer
    - jsonPath: .status.failed
      name: FAILED
      type: integer
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: |-
          ResourceDistribution keeps a copy of one Secret or ConfigMap in each of a set of
          namespaces. It needs gate ResourceDistributionGate.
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
            description: Spec says what to copy, and where to.
            properties:
              resource:
                description: |-
                  Resource is a whole Secret or ConfigMap. Its kind and name cannot change, and
                  its namespace is ignored. Whoever can read this object can read its data.
                type: object
                x-kubernetes-embedded-resource: true
                x-kubernetes-preserve-unknown-fields: true
              targets:
                description: Targets picks the namespaces. kube-system and kube-public
                  are never among them.
                properties:
                  allNamespaces:
                    description: AllNamespaces picks every namespace that is not excluded.
                    type: boolean
                  excludedNamespaces:
                    description: ExcludedNamespaces get no copy, whatever else picks
                      them.
                    properties:
                      list:
                        description: List names the namespaces, which need not exist.
                        items:
                          description: DistributionNamespace names one namespace.
                          properties:
                            name:
                              description: Name is the whole name, not a pattern.
                              type: string
                          type: object
                        type: array
                    type: object
                  includedNamespaces:
                    description: IncludedNamespaces picks namespaces by name. One
                      that is missing counts as failed.
                    properties:
                      list:
                        description: List names the namespaces, which need not exist.
                        items:
                          description: DistributionNamespace names one namespace.
                          properties:
                            name:
                              description: Name is the whole name, not a pattern.
                              type: string
                          type: object
                        type: array
                    type: object
                  namespaceSelector:
                    description: NamespaceSelector picks further namespaces by label.
                      An empty one picks none.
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
            required:
            - resource
            - targets
            type: object
          status:
            description: Status says where copying failed.
            properties:
              conditions:
                description: |-
                  Conditions are GetResourceFailed, CreateResourceFailed, UpdateResourceFailed,
                  DeleteResourceFailed, ConflictOccurred and NamespaceNotExists, in that order.
                items:
                  description: DistributionCondition says whether a problem is present,
                    and where.
                  properties:
                    failedNamespaces:
                      description: FailedNamespaces lists the namespaces that have
                        the problem, sorted.
                      items:
                        type: string
                      type: array
                    lastTransitionTime:
                      description: LastTransitionTime is when the status last changed.
                      format: date-time
                      pattern: ^[-0-9]+T[:0-9]+(\.[0-9]+)?(Z|[-+]([01][0-9]|2[0-3]):[0-5][0-9])$
                      type: string
                    message:
                      description: Message names the namespaces and the remedy.
                      type: string
                    reason:
                      description: Reason is Succeeded, or the failure in the first
                        of the failed namespaces.
                      type: string
                    status:
                      description: Status is True while the problem is present.
                      type: string
                    type:
                      description: Type names a problem.
                      type: string
                  required:
                  - status
                  - type
                  type: object
                type: array
              desired:
                description: Desired is the number of target namespaces.
                format: int32
                type: integer
              failed:
                description: Failed is the number of the others.
                format: int32
                type: integer
              observedGeneration:
                description: ObservedGeneration is the generation that these numbers
                  were computed for.
                format: int64
                type: integer
              succeeded:
                description: Succeeded is the number of those that hold an up-to-date
                  copy.
                format: int32
                type: integer
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
