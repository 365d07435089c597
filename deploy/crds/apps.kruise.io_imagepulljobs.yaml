---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: imagepulljobs.apps.kruise.io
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
    kind: ImagePullJob
    listKind: ImagePullJobList
    plural: imagepulljobs
    singular: imagepulljob
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.desired
      name: TOTAL
      type: integer
    - jsonPath: .status.active
      name: ACTIVE
      type: integer
    - jsonPath: .status.succeeded
      name: SUCCEED
      type: integer
    - jsonPath: .status.failed
      name: FAILED
      type: integer
    - jsonPath: .metadata.creationTimestamp
      name: AGE
      type: date
    - jsonPath: .status.message
      name: MESSAGE
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: ImagePullJob pulls one image onto nodes before pods need it.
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
            description: Spec says what to pull, where and how.
            properties:
              completionPolicy:
                description: CompletionPolicy says when the job ends and when it is
                  deleted.
                properties:
                  activeDeadlineSeconds:
                    description: |-
                      ActiveDeadlineSeconds ends the job this long after its start, and counts
                      the unfinished nodes as failed. Only for type Always.
                    format: int64
                    type: integer
                  ttlSecondsAfterFinished:
                    description: |-
                      TTLSecondsAfterFinished deletes the job this long after its end. Only for
                      type Always.
                    format: int32
                    type: integer
                  type:
                    description: |-
                      Type is Always, the default, to end once every node has succeeded or
                      failed, or Never to serve new nodes too and to revisit each about daily.
                    type: string
                type: object
              image:
                description: Image is the reference to pull, by tag or by digest.
                type: string
              imagePullPolicy:
                description: |-
                  ImagePullPolicy is IfNotPresent, the default, to accept an image that the
                  node already has, or Always to ask the registry in any case.
                type: string
              parallelism:
                anyOf:
                - type: integer
                - type: string
                description: |-
                  Parallelism is the number of nodes that may pull an image at once. Unset
                  means 1, and 0 pauses the job. It cannot be a percentage.
                x-kubernetes-int-or-string: true
              podSelector:
                description: |-
                  PodSelector picks the nodes on which matching pods of the job's namespace
                  run. It cannot be combined with selector.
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
              pullPolicy:
                description: PullPolicy limits the attempts on each node.
                properties:
                  backoffLimit:
                    description: |-
                      BackoffLimit is the number of further attempts after the first has
                      failed. Defaults to 3.
                    format: int32
                    type: integer
                  timeoutSeconds:
                    description: TimeoutSeconds limits each attempt. Defaults to 600.
                    format: int32
                    type: integer
                type: object
              pullSecrets:
                description: |-
                  PullSecrets names Secrets of the job's namespace that hold registry
                  credentials. In an ImagePullJob it cannot be changed.
                items:
                  type: string
                type: array
              sandboxConfig:
                description: SandboxConfig is passed to the container runtime with
                  each pull.
                properties:
                  annotations:
                    additionalProperties:
                      type: string
                    description: Annotations become the annotations of the request's
                      sandbox.
                    type: object
                  labels:
                    additionalProperties:
                      type: string
                    description: Labels become the labels of the request's sandbox.
                    type: object
                type: object
              selector:
                description: |-
                  Selector picks nodes by name or by label. With neither this nor
                  podSelector, or with an empty one, every node is picked.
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
                  names:
                    description: Names lists the nodes. Those that do not exist are
                      ignored.
                    items:
                      type: string
                    type: array
                type: object
                x-kubernetes-map-type: atomic
            required:
            - completionPolicy
            - image
            type: object
          status:
            description: Status counts the nodes by their progress.
            properties:
              active:
                description: Active is the number of nodes that were asked and have
                  not finished.
                format: int32
                type: integer
              completionTime:
                description: CompletionTime is when the job ended. The status does
                  not change after it.
                format: date-time
                pattern: ^[-0-9]+T[:0-9]+(\.[0-9]+)?(Z|[-+]([01][0-9]|2[0-3]):[0-5][0-9])$
                type: string
              desired:
                description: Desired is the number of nodes that the job selects.
                format: int32
                type: integer
              failed:
                description: Failed is the number of nodes that did not get it.
                format: int32
                type: integer
              failedNodes:
                description: FailedNodes names the failed nodes, in order.
                items:
                  type: string
                type: array
              message:
                description: Message sums up the progress. The job's events give causes.
                type: string
              startTime:
                description: StartTime is when the job was first acted on.
                format: date-time
                pattern: ^[-0-9]+T[:0-9]+(\.[0-9]+)?(Z|[-+]([01][0-9]|2[0-3]):[0-5][0-9])$
                type: string
              succeeded:
                description: Succeeded is the number of nodes that have the image.
                format: int32
                type: integer
            required:
            - desired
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
    - jsonPath: .status.active
      name: ACTIVE
      type: integer
    - jsonPath: .status.succeeded
      name: SUCCEED
      type: integer
    - jsonPath: .status.failed
      name: FAILED
      type: integer
    - jsonPath: .metadata.creationTimestamp
      name: AGE
      type: date
    - jsonPath: .status.message
      name: MESSAGE
      type: string
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: ImagePullJob pulls one image onto nodes before pods need it.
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
            description: Spec says what to pull, where and how.
            properties:
              completionPolicy:
                description: CompletionPolicy says when the job ends and when it is
                  deleted.
                properties:
                  activeDeadlineSeconds:
                    description: |-
                      ActiveDeadlineSeconds ends the job this long after its start, and counts
                      the unfinished nodes as failed. Only for type Always.
                    format: int64
                    type: integer
                  ttlSecondsAfterFinished:
                    description: |-
                      TTLSecondsAfterFinished deletes the job this long after its end. Only for
                      type Always.
                    format: int32
                    type: integer
                  type:
                    description: |-
                      Type is Always, the default, to end once every node has succeeded or
                      failed, or Never to serve new nodes too and to revisit each about daily.
                    type: string
                type: object
              image:
                description: Image is the reference to pull, by tag or by digest.
                type: string
              imagePullPolicy:
                description: |-
                  ImagePullPolicy is IfNotPresent, the default, to accept an image that the
                  node already has, or Always to ask the registry in any case.
                type: string
              parallelism:
                anyOf:
                - type: integer
                - type: string
                description: |-
                  Parallelism is the number of nodes that may pull an image at once. Unset
                  means 1, and 0 pauses the job. It cannot be a percentage.
                x-kubernetes-int-or-string: true
              podSelector:
                description: |-
                  PodSelector picks the nodes on which matching pods of the job's namespace
                  run. It cannot be combined with selector.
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
              pullPolicy:
                description: PullPolicy limits the attempts on each node.
                properties:
                  backoffLimit:
                    description: |-
                      BackoffLimit is the number of further attempts after the first has
                      failed. Defaults to 3.
                    format: int32
                    type: integer
                  timeoutSeconds:
                    description: TimeoutSeconds limits each attempt. Defaults to 600.
                    format: int32
                    type: integer
                type: object
              pullSecrets:
                description: |-
                  PullSecrets names Secrets of the job's namespace that hold registry
                  credentials. In an ImagePullJob it cannot be changed.
                items:
                  type: string
                type: array
              sandboxConfig:
                description: SandboxConfig is passed to the container runtime with
                  each pull.
                properties:
                  annotations:
                    additionalProperties:
                      type: string
                    description: Annotations become the annotations of the request's
                      sandbox.
                    type: object
                  labels:
                    additionalProperties:
                      type: string
                    description: Labels become the labels of the request's sandbox.
                    type: object
                type: object
              selector:
                description: |-
                  Selector picks nodes by name or by label. With neither this nor
                  podSelector, or with an empty one, every node is picked.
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
                  names:
                    description: Names lists the nodes. Those that do not exist are
                      ignored.
                    items:
                      type: string
                    type: array
                type: object
                x-kubernetes-map-type: atomic
            required:
            - completionPolicy
            - image
            type: object
          status:
            description: Status counts the nodes by their progress.
            properties:
              active:
                description: Active is the number of nodes that were asked and have
                  not finished.
                format: int32
                type: integer
              completionTime:
                description: CompletionTime is when the job ended. The status does
                  not change after it.
                format: date-time
                pattern: ^[-0-9]+T[:0-9]+(\.[0-9]+)?(Z|[-+]([01][0-9]|2[0-3]):[0-5][0-9])$
                type: string
              desired:
                description: Desired is the number of nodes that the job selects.
                format: int32
                type: integer
              failed:
                description: Failed is the number of nodes that did not get it.
                format: int32
                type: integer
              failedNodes:
                description: FailedNodes names the failed nodes, in order.
                items:
                  type: string
                type: array
              message:
                description: Message sums up the progress. The job's events give causes.
                type: string
              startTime:
                description: StartTime is when the job was first acted on.
                format: date-time
                pattern: ^[-0-9]+T[:0-9]+(\.[0-9]+)?(Z|[-+]([01][0-9]|2[0-3]):[0-5][0-9])$
                type: string
              succeeded:
                description: Succeeded is the number of nodes that have the image.
                format: int32
                type: integer
            required:
            - desired
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
