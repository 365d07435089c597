---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: imagejobs.eraser.sh
spec:
  group: eraser.sh
  names:
    kind: ImageJob
    listKind: ImageJobList
    plural: imagejobs
    singular: imagejob
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.phase
      name: PHASE
      type: string
    - jsonPath: .status.desired
      name: DESIRED
      type: integer
    - jsonPath: .status.succeeded
      name: SUCCEEDED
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
        description: ImageJob is one run of image cleanup over all nodes. The manager
          makes it.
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
          status:
            description: Status counts the nodes by their outcome.
            properties:
              completionTime:
                description: CompletionTime is when the job ended.
                format: date-time
                pattern: ^[-0-9]+T[:0-9]+(\.[0-9]+)?(Z|[-+]([01][0-9]|2[0-3]):[0-5][0-9])$
                type: string
              deleteAfter:
                description: DeleteAfter is when the finished job and its pods are
                  deleted.
                format: date-time
                pattern: ^[-0-9]+T[:0-9]+(\.[0-9]+)?(Z|[-+]([01][0-9]|2[0-3]):[0-5][0-9])$
                type: string
              desired:
                description: Desired is the number of nodes that the cluster had at
                  the start.
                type: integer
              failed:
                description: Failed is the number of nodes on which it did not. It
                  is 0 until the end.
                type: integer
              message:
                description: Message names the first nodes that failed, and why.
                type: string
              phase:
                description: Phase is Running, then Completed, or Failed if too few
                  nodes succeeded.
                type: string
              skipped:
                description: Skipped is the number of nodes that the node filter left
                  out.
                type: integer
              succeeded:
                description: Succeeded is the number of nodes on which the run ended
                  normally. It is 0 until the end.
                type: integer
            required:
            - desired
            - failed
            - phase
            - skipped
            - succeeded
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
  - additionalPrinterColumns:
    - jsonPath: .status.phase
      name: PHASE
      type: string
    - jsonPath: .status.desired
      name: DESIRED
      type: integer
    - jsonPath: .status.succeeded
      name: SUCCEEDED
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
        description: ImageJob is one run of image cleanup over all nodes. The manager
          makes it.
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
          status:
            description: Status counts the nodes by their outcome.
            properties:
              completionTime:
                description: CompletionTime is when the job ended.
                format: date-time
                pattern: ^[-0-9]+T[:0-9]+(\.[0-9]+)?(Z|[-+]([01][0-9]|2[0-3]):[0-5][0-9])$
                type: string
              deleteAfter:
                description: DeleteAfter is when the finished job and its pods are
                  deleted.
                format: date-time
                pattern: ^[-0-9]+T[:0-9]+(\.[0-9]+)?(Z|[-+]([01][0-9]|2[0-3]):[0-5][0-9])$
                type: string
              desired:
                description: Desired is the number of nodes that the cluster had at
                  the start.
                type: integer
              failed:
                description: Failed is the number of nodes on which it did not. It
                  is 0 until the end.
                type: integer
              message:
                description: Message names the first nodes that failed, and why.
                type: string
              phase:
                description: Phase is Running, then Completed, or Failed if too few
                  nodes succeeded.
                type: string
              skipped:
                description: Skipped is the number of nodes that the node filter left
                  out.
                type: integer
              succeeded:
                description: Succeeded is the number of nodes on which the run ended
                  normally. It is 0 until the end.
                type: integer
            required:
            - desired
            - failed
            - phase
            - skipped
            - succeeded
            type: object
        type: object
    served: true
    storage: false
    subresources:
      status: {}
