---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: imagelistpulljobs.apps.kruise.io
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
    kind: ImageListPullJob
    listKind: ImageListPullJobList
    plural: imagelistpulljobs
    singular: imagelistpulljob
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.desired
      name: TOTAL
      type: integer
    - jsonPath: .status.succeeded
      name: SUCCEEDED
      type: integer
    - jsonPath: .status.completed
      name: COMPLETED
      type: integer
    - jsonPath: .metadata.creationTimestamp
      name: AGE
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: ImageListPullJob pulls several images onto nodes, with an ImagePullJob
          for each.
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
              imagePullPolicy:
                description: |-
                  ImagePullPolicy is IfNotPresent, the default, to accept an image that the
                  node already has, or Always to ask the registry in any case.
                type: string
              images:
                description: |-
                  Images are the references to pull, 255 at most. Each gets an ImagePullJob
                  with the other fields of this spec.
                items:
                  type: string
                type: array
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
            - images
            type: object
          status:
            description: Status counts the images by their progress.
            properties:
              active:
                description: Active is the number of images that some node is pulling.
                format: int32
                type: integer
              completed:
                description: Completed is the number of images with which every node
                  has finished.
                format: int32
                type: integer
              completionTime:
                description: CompletionTime is when the job of its last image ended.
                format: date-time
                pattern: ^[-0-9]+T[:0-9]+(\.[0-9]+)?(Z|[-+]([01][0-9]|2[0-3]):[0-5][0-9])$
                type: string
              desired:
                description: Desired is the number of images.
                format: int32
                type: integer
              failedImageStatuses:
                description: FailedImageStatuses lists the images that failed somewhere,
                  in order.
                items:
                  description: FailedImageStatus is one image of a list that failed.
                  properties:
                    imagePullJob:
                      description: ImagePullJob names the image's job. It is empty
                        if the job was refused.
                      type: string
                    message:
                      description: Message names a failed node and the cause.
                      type: string
                    name:
                      description: Name is the image.
                      type: string
                  type: object
                type: array
              startTime:
                description: StartTime is when the list was first acted on.
                format: date-time
                pattern: ^[-0-9]+T[:0-9]+(\.[0-9]+)?(Z|[-+]([01][0-9]|2[0-3]):[0-5][0-9])$
                type: string
              succeeded:
                description: Succeeded is the number of images that every node has.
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
    - jsonPath: .status.succeeded
      name: SUCCEEDED
      type: integer
    - jsonPath: .status.completed
      name: COMPLETED
      type: integer
    - jsonPath: .metadata.creationTimestamp
      name: AGE
      type: date
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: ImageListPullJob pulls several images onto nodes, with an ImagePullJob
          for each.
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
              imagePullPolicy:
                description: |-
                  ImagePullPolicy is IfNotPresent, the default, to accept an image that the
                  node already has, or Always to ask the registry in any case.
                type: string
              images:
                description: |-
                  Images are the references to pull, 255 at most. Each gets an ImagePullJob
                  with the other fields of this spec.
                items:
                  type: string
                type: array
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
            - images
            type: object
          status:
            description: Status counts the images by their progress.
            properties:
              active:
                description: Active is the number of images that some node is pulling.
                format: int32
                type: integer
              completed:
                description: Completed is the number of images with which every node
                  has finished.
                format: int32
                type: integer
              completionTime:
                description: CompletionTime is when the job of its last image ended.
                format: date-time
                pattern: ^[-0-9]+T[:0-9]+(\.[0-9]+)?(Z|[-+]([01][0-9]|2[0-3]):[0-5][0-9])$
                type: string
              desired:
                description: Desired is the number of images.
                format: int32
                type: integer
              failedImageStatuses:
                description: FailedImageStatuses lists the images that failed somewhere,
                  in order.
                items:
                  description: FailedImageStatus is one image of a list that failed.
                  properties:
                    imagePullJob:
                      description: ImagePullJob names the image's job. It is empty
                        if the job was refused.
                      type: string
                    message:
                      description: Message names a failed node and the cause.
                      type: string
                    name:
                      description: Name is the image.
                      type: string
                  type: object
                type: array
              startTime:
                description: StartTime is when the list was first acted on.
                format: date-time
                pattern: ^[-0-9]+T[:0-9]+(\.[0-9]+)?(Z|[-+]([01][0-9]|2[0-3]):[0-5][0-9])$
                type: string
              succeeded:
                description: Succeeded is the number of images that every node has.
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
