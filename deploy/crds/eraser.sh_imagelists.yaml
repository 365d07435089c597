---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: imagelists.eraser.sh
spec:
  group: eraser.sh
  names:
    kind: ImageList
    listKind: ImageListList
    plural: imagelists
    singular: imagelist
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.success
      name: SUCCESS
      type: integer
    - jsonPath: .status.failed
      name: FAILED
      type: integer
    - jsonPath: .status.skipped
      name: SKIPPED
      type: integer
    - jsonPath: .metadata.creationTimestamp
      name: AGE
      type: date
    name: v1
    schema:
      openAPIV3Schema:
        description: ImageList removes images from every node. Only the one named
          "imagelist" is acted on.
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
            description: Spec names the images. Each change starts a run.
            properties:
              images:
                description: |-
                  Images holds tags exactly as the runtime lists them, such as
                  "docker.io/library/alpine:3.7.3", IDs or digests such as "sha256:...", or
                  "*" for every image that nothing holds.
                items:
                  type: string
                type: array
            required:
            - images
            type: object
          status:
            description: Status is the outcome of the last run that ended.
            properties:
              failed:
                description: Failed is the number of nodes on which it did not.
                format: int64
                type: integer
              job:
                description: Job names the run's ImageJob. Its NodeCleanups carry
                  the name in their label refit.dev/job.
                type: string
              observedGeneration:
                description: ObservedGeneration is the generation of the spec that
                  the run was for.
                format: int64
                type: integer
              skipped:
                description: Skipped is the number of nodes that the node filter left
                  out.
                format: int64
                type: integer
              success:
                description: Success is the number of nodes on which the run ended
                  normally.
                format: int64
                type: integer
              timestamp:
                description: Timestamp is when the run ended.
                format: date-time
                pattern: ^[-0-9]+T[:0-9]+(\.[0-9]+)?(Z|[-+]([01][0-9]|2[0-3]):[0-5][0-9])$
                type: string
            required:
            - failed
            - skipped
            - success
            - timestamp
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
  - additionalPrinterColumns:
    - jsonPath: .status.success
      name: SUCCESS
      type: integer
    - jsonPath: .status.failed
      name: FAILED
      type: integer
    - jsonPath: .status.skipped
      name: SKIPPED
      type: integer
    - jsonPath: .metadata.creationTimestamp
      name: AGE
      type: date
    deprecated: true
    deprecationWarning: eraser.sh/v1alpha1 is deprecated; use eraser.sh/v1
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: ImageList removes images from every node. Only the one named
          "imagelist" is acted on.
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
            description: Spec names the images. Each change starts a run.
            properties:
              images:
                description: |-
                  Images holds tags exactly as the runtime lists them, such as
                  "docker.io/library/alpine:3.7.3", IDs or digests such as "sha256:...", or
                  "*" for every image that nothing holds.
                items:
                  type: string
                type: array
            required:
            - images
            type: object
          status:
            description: Status is the outcome of the last run that ended.
            properties:
              failed:
                description: Failed is the number of nodes on which it did not.
                format: int64
                type: integer
              job:
                description: Job names the run's ImageJob. Its NodeCleanups carry
                  the name in their label refit.dev/job.
                type: string
              observedGeneration:
                description: ObservedGeneration is the generation of the spec that
                  the run was for.
                format: int64
                type: integer
              skipped:
                description: Skipped is the number of nodes that the node filter left
                  out.
                format: int64
                type: integer
              success:
                description: Success is the number of nodes on which the run ended
                  normally.
                format: int64
                type: integer
              timestamp:
                description: Timestamp is when the run ended.
                format: date-time
                pattern: ^[-0-9]+T[:0-9]+(\.[0-9]+)?(Z|[-+]([01][0-9]|2[0-3]):[0-5][0-9])$
                type: string
            required:
            - failed
            - skipped
            - success
            - timestamp
            type: object
        type: object
    served: true
    storage: false
    subresources:
      status: {}
