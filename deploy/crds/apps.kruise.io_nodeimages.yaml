---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: nodeimages.apps.kruise.io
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
    kind: NodeImage
    listKind: NodeImageList
    plural: nodeimages
    singular: nodeimage
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.desired
      name: DESIRED
      type: integer
    - jsonPath: .status.pulling
      name: PULLING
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
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          NodeImage lists the images that the node of the same name is asked to pull,
          and how far it has come.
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
            description: Spec lists the pulls that are asked for.
            properties:
              images:
                additionalProperties:
                  description: ImageSpec is what a node is asked to pull from one
                    repository.
                  properties:
                    pullSecrets:
                      description: |-
                        PullSecrets refers to credentials in the agents' secret namespace. A pull
                        for a job tries only those that were copied there for that job.
                      items:
                        description: PullSecretReference points to a Secret.
                        properties:
                          mode:
                            description: Mode is "batch" for a copy that jobs share.
                            type: string
                          name:
                            description: Name is the Secret's name.
                            type: string
                          namespace:
                            description: Namespace is the Secret's namespace.
                            type: string
                        type: object
                      type: array
                    sandboxConfig:
                      description: SandboxConfig is passed to the container runtime
                        with each pull.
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
                    tags:
                      description: Tags has one entry for each tag or digest.
                      items:
                        description: ImageTagSpec asks for one pull.
                        properties:
                          createdAt:
                            description: CreatedAt is when this version was asked
                              for. Defaults to now.
                            format: date-time
                            pattern: ^[-0-9]+T[:0-9]+(\.[0-9]+)?(Z|[-+]([01][0-9]|2[0-3]):[0-5][0-9])$
                            type: string
                          earlierResults:
                            description: |-
                              EarlierResults is written by the manager. It keeps the results of the jobs
                              that earlier versions served, so that a later job cannot change them.
                            items:
                              description: EarlierPullResult is how a pull ended for
                                one job.
                              properties:
                                message:
                                  description: Message is the cause of a failure.
                                  type: string
                                owner:
                                  description: Owner is the job's UID.
                                  type: string
                                phase:
                                  description: Phase is Succeeded or Failed.
                                  type: string
                              required:
                              - owner
                              - phase
                              type: object
                            type: array
                          imagePullPolicy:
                            description: |-
                              ImagePullPolicy is IfNotPresent to accept an image that the node already
                              has. With any other value, or none, the registry is asked.
                            type: string
                          ownerReferences:
                            description: OwnerReferences lists who asked. The entry
                              goes with its last ImagePullJob.
                            items:
                              description: ObjectReference contains enough information
                                to let you inspect or modify the referred object.
                              properties:
                                apiVersion:
                                  description: API version of the referent.
                                  type: string
                                fieldPath:
                                  description: |-
                                    If referring to a piece of an object instead of an entire object, this string
                                    should contain a valid JSON/Go field access statement, such as desiredState.manifest.containers[2].
                                    For example, if the object reference is to a container within a pod, this would take on a value like:
                                    "spec.containers{name}" (where "name" refers to the name of the container that triggered
                                    the event) or if no container name is specified "spec.containers[2]" (container with
                                    index 2 in this pod). This syntax is chosen only to have some well-defined way of
                                    referencing a part of an object.
                                  type: string
                                kind:
                                  description: |-
                                    Kind of the referent.
                                    More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
                                  type: string
                                name:
                                  description: |-
                                    Name of the referent.
                                    More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                                  type: string
                                namespace:
                                  description: |-
                                    Namespace of the referent.
                                    More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/namespaces/
                                  type: string
                                resourceVersion:
                                  description: |-
                                    Specific resourceVersion to which this reference is made, if any.
                                    More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#concurrency-control-and-consistency
                                  type: string
                                uid:
                                  description: |-
                                    UID of the referent.
                                    More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#uids
                                  type: string
                              type: object
                              x-kubernetes-map-type: atomic
                            type: array
                          pullPolicy:
                            description: PullPolicy limits the attempts, and says
                              when this entry is removed.
                            properties:
                              activeDeadlineSeconds:
                                description: ActiveDeadlineSeconds limits all attempts
                                  together, from the first.
                                format: int64
                                type: integer
                              backoffLimit:
                                description: |-
                                  BackoffLimit is the number of further attempts after the first has
                                  failed. Defaults to 3.
                                format: int32
                                type: integer
                              timeoutSeconds:
                                description: TimeoutSeconds limits each attempt. Defaults
                                  to 600.
                                format: int32
                                type: integer
                              ttlSecondsAfterFinished:
                                description: |-
                                  TTLSecondsAfterFinished removes the entry, never the image, this long
                                  after the pull has ended. It must be set.
                                format: int32
                                type: integer
                            type: object
                          tag:
                            description: Tag is a tag, or a digest such as "sha256:...".
                            type: string
                          version:
                            description: Version is raised to pull again.
                            format: int64
                            type: integer
                        required:
                        - tag
                        type: object
                      type: array
                  required:
                  - tags
                  type: object
                description: |-
                  Images maps a repository, such as "nginx" or "reg.example/team/app", to
                  its tags. It holds 256 repositories at most.
                type: object
            type: object
          status:
            description: Status is the report of the node's agent.
            properties:
              desired:
                description: Desired is the number of tags in the spec.
                format: int32
                type: integer
              failed:
                description: Failed is the number of tags that it has given up on.
                format: int32
                type: integer
              firstSyncStatus:
                description: FirstSyncStatus is never set.
                properties:
                  message:
                    description: Message is unused.
                    type: string
                  status:
                    description: Status is unused.
                    type: string
                  syncAt:
                    description: SyncAt is unused.
                    format: date-time
                    pattern: ^[-0-9]+T[:0-9]+(\.[0-9]+)?(Z|[-+]([01][0-9]|2[0-3]):[0-5][0-9])$
                    type: string
                type: object
              imageStatuses:
                additionalProperties:
                  description: ImageStatus reports on the pulls from one repository.
                  properties:
                    tags:
                      description: Tags has one entry for each tag or digest.
                      items:
                        description: ImageTagStatus reports on one pull.
                        properties:
                          completionTime:
                            description: CompletionTime is when the pull succeeded
                              or was given up.
                            format: date-time
                            pattern: ^[-0-9]+T[:0-9]+(\.[0-9]+)?(Z|[-+]([01][0-9]|2[0-3]):[0-5][0-9])$
                            type: string
                          imageID:
                            description: ImageID is the repository and, after "@",
                              the runtime's ID of the image.
                            type: string
                          message:
                            description: Message is the error of the last attempt.
                            type: string
                          phase:
                            description: Phase is Waiting, Pulling, Succeeded or Failed.
                            type: string
                          progress:
                            description: Progress is 100 after a success. Runtimes
                              report nothing in between.
                            format: int32
                            type: integer
                          startTime:
                            description: StartTime is when the first attempt began.
                            format: date-time
                            pattern: ^[-0-9]+T[:0-9]+(\.[0-9]+)?(Z|[-+]([01][0-9]|2[0-3]):[0-5][0-9])$
                            type: string
                          tag:
                            description: Tag is the tag or digest.
                            type: string
                          version:
                            description: Version is the version of the spec's entry
                              that this one answers.
                            format: int64
                            type: integer
                        required:
                        - phase
                        - tag
                        type: object
                      type: array
                  required:
                  - tags
                  type: object
                description: ImageStatuses has the same keys as spec.images.
                type: object
              pulling:
                description: Pulling is the number of tags that it is pulling.
                format: int32
                type: integer
              succeeded:
                description: Succeeded is the number of tags that the node has.
                format: int32
                type: integer
              waiting:
                description: Waiting is the number of tags that wait for other pulls
                  to end.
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
      name: DESIRED
      type: integer
    - jsonPath: .status.pulling
      name: PULLING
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
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: |-
          NodeImage lists the images that the node of the same name is asked to pull,
          and how far it has come.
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
            description: Spec lists the pulls that are asked for.
            properties:
              images:
                additionalProperties:
                  description: ImageSpec is what a node is asked to pull from one
                    repository.
                  properties:
                    pullSecrets:
                      description: |-
                        PullSecrets refers to credentials in the agents' secret namespace. A pull
                        for a job tries only those that were copied there for that job.
                      items:
                        description: PullSecretReference points to a Secret.
                        properties:
                          mode:
                            description: Mode is "batch" for a copy that jobs share.
                            type: string
                          name:
                            description: Name is the Secret's name.
                            type: string
                          namespace:
                            description: Namespace is the Secret's namespace.
                            type: string
                        type: object
                      type: array
                    sandboxConfig:
                      description: SandboxConfig is passed to the container runtime
                        with each pull.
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
                    tags:
                      description: Tags has one entry for each tag or digest.
                      items:
                        description: ImageTagSpec asks for one pull.
                        properties:
                          createdAt:
                            description: CreatedAt is when this version was asked
                              for. Defaults to now.
                            format: date-time
                            pattern: ^[-0-9]+T[:0-9]+(\.[0-9]+)?(Z|[-+]([01][0-9]|2[0-3]):[0-5][0-9])$
                            type: string
                          earlierResults:
                            description: |-
                              EarlierResults is written by the manager. It keeps the results of the jobs
                              that earlier versions served, so that a later job cannot change them.
                            items:
                              description: EarlierPullResult is how a pull ended for
                                one job.
                              properties:
                                message:
                                  description: Message is the cause of a failure.
                                  type: string
                                owner:
                                  description: Owner is the job's UID.
                                  type: string
                                phase:
                                  description: Phase is Succeeded or Failed.
                                  type: string
                              required:
                              - owner
                              - phase
                              type: object
                            type: array
                          imagePullPolicy:
                            description: |-
                              ImagePullPolicy is IfNotPresent to accept an image that the node already
                              has. With any other value, or none, the registry is asked.
                            type: string
                          ownerReferences:
                            description: OwnerReferences lists who asked. The entry
                              goes with its last ImagePullJob.
                            items:
                              description: ObjectReference contains enough information
                                to let you inspect or modify the referred object.
                              properties:
                                apiVersion:
                                  description: API version of the referent.
                                  type: string
                                fieldPath:
                                  description: |-
                                    If referring to a piece of an object instead of an entire object, this string
                                    should contain a valid JSON/Go field access statement, such as desiredState.manifest.containers[2].
                                    For example, if the object reference is to a container within a pod, this would take on a value like:
                                    "spec.containers{name}" (where "name" refers to the name of the container that triggered
                                    the event) or if no container name is specified "spec.containers[2]" (container with
                                    index 2 in this pod). This syntax is chosen only to have some well-defined way of
                                    referencing a part of an object.
                                  type: string
                                kind:
                                  description: |-
                                    Kind of the referent.
                                    More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
                                  type: string
                                name:
                                  description: |-
                                    Name of the referent.
                                    More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                                  type: string
                                namespace:
                                  description: |-
                                    Namespace of the referent.
                                    More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/namespaces/
                                  type: string
                                resourceVersion:
                                  description: |-
                                    Specific resourceVersion to which this reference is made, if any.
                                    More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#concurrency-control-and-consistency
                                  type: string
                                uid:
                                  description: |-
                                    UID of the referent.
                                    More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#uids
                                  type: string
                              type: object
                              x-kubernetes-map-type: atomic
                            type: array
                          pullPolicy:
                            description: PullPolicy limits the attempts, and says
                              when this entry is removed.
                            properties:
                              activeDeadlineSeconds:
                                description: ActiveDeadlineSeconds limits all attempts
                                  together, from the first.
                                format: int64
                                type: integer
                              backoffLimit:
                                description: |-
                                  BackoffLimit is the number of further attempts after the first has
                                  failed. Defaults to 3.
                                format: int32
                                type: integer
                              timeoutSeconds:
                                description: TimeoutSeconds limits each attempt. Defaults
                                  to 600.
                                format: int32
                                type: integer
                              ttlSecondsAfterFinished:
                                description: |-
                                  TTLSecondsAfterFinished removes the entry, never the image, this long
                                  after the pull has ended. It must be set.
                                format: int32
                                type: integer
                            type: object
                          tag:
                            description: Tag is a tag, or a digest such as "sha256:...".
                            type: string
                          version:
                            description: Version is raised to pull again.
                            format: int64
                            type: integer
                        required:
                        - tag
                        type: object
                      type: array
                  required:
                  - tags
                  type: object
                description: |-
                  Images maps a repository, such as "nginx" or "reg.example/team/app", to
                  its tags. It holds 256 repositories at most.
                type: object
            type: object
          status:
            description: Status is the report of the node's agent.
            properties:
              desired:
                description: Desired is the number of tags in the spec.
                format: int32
                type: integer
              failed:
                description: Failed is the number of tags that it has given up on.
                format: int32
                type: integer
              firstSyncStatus:
                description: FirstSyncStatus is never set.
                properties:
                  message:
                    description: Message is unused.
                    type: string
                  status:
                    description: Status is unused.
                    type: string
                  syncAt:
                    description: SyncAt is unused.
                    format: date-time
                    pattern: ^[-0-9]+T[:0-9]+(\.[0-9]+)?(Z|[-+]([01][0-9]|2[0-3]):[0-5][0-9])$
                    type: string
                type: object
              imageStatuses:
                additionalProperties:
                  description: ImageStatus reports on the pulls from one repository.
                  properties:
                    tags:
                      description: Tags has one entry for each tag or digest.
                      items:
                        description: ImageTagStatus reports on one pull.
                        properties:
                          completionTime:
                            description: CompletionTime is when the pull succeeded
                              or was given up.
                            format: date-time
                            pattern: ^[-0-9]+T[:0-9]+(\.[0-9]+)?(Z|[-+]([01][0-9]|2[0-3]):[0-5][0-9])$
                            type: string
                          imageID:
                            description: ImageID is the repository and, after "@",
                              the runtime's ID of the image.
                            type: string
                          message:
                            description: Message is the error of the last attempt.
                            type: string
                          phase:
                            description: Phase is Waiting, Pulling, Succeeded or Failed.
                            type: string
                          progress:
                            description: Progress is 100 after a success. Runtimes
                              report nothing in between.
                            format: int32
                            type: integer
                          startTime:
                            description: StartTime is when the first attempt began.
                            format: date-time
                            pattern: ^[-0-9]+T[:0-9]+(\.[0-9]+)?(Z|[-+]([01][0-9]|2[0-3]):[0-5][0-9])$
                            type: string
                          tag:
                            description: Tag is the tag or digest.
                            type: string
                          version:
                            description: Version is the version of the spec's entry
                              that this one answers.
                            format: int64
                            type: integer
                        required:
                        - phase
                        - tag
                        type: object
                      type: array
                  required:
                  - tags
                  type: object
                description: ImageStatuses has the same keys as spec.images.
                type: object
              pulling:
                description: Pulling is the number of tags that it is pulling.
                format: int32
                type: integer
              succeeded:
                description: Succeeded is the number of tags that the node has.
                format: int32
                type: integer
              waiting:
                description: Waiting is the number of tags that wait for other pulls
                  to end.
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
