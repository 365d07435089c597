---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: broadcastjobs.apps.kruise.io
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
    kind: BroadcastJob
    listKind: BroadcastJobList
    plural: broadcastjobs
    shortNames:
    - bcj
    singular: broadcastjob
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.desired
      name: Desired
      type: integer
    - jsonPath: .status.active
      name: Active
      type: integer
    - jsonPath: .status.succeeded
      name: Succeeded
      type: integer
    - jsonPath: .status.failed
      name: Failed
      type: integer
    - jsonPath: .metadata.creationTimestamp
      name: AGE
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: BroadcastJob runs one pod to completion on every node that fits
          it.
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
            description: Spec says what to run, where, and when to stop.
            properties:
              completionPolicy:
                description: CompletionPolicy says when the job ends and when it is
                  deleted.
                properties:
                  activeDeadlineSeconds:
                    description: |-
                      ActiveDeadlineSeconds fails the job this long after its start. Only for
                      type Always.
                    format: int64
                    type: integer
                  ttlSecondsAfterFinished:
                    description: |-
                      TTLSecondsAfterFinished deletes the job and its pods this long after its
                      end. Unset keeps them. Only for type Always.
                    format: int32
                    type: integer
                  type:
                    description: |-
                      Type is Always, the default, to end once every fitting node has run its
                      pod, or Never to go on serving nodes as they join.
                    type: string
                type: object
              failurePolicy:
                description: FailurePolicy says what a failed pod does to the job.
                properties:
                  restartLimit:
                    description: |-
                      RestartLimit is how often the containers of one OnFailure pod may restart,
                      in sum, before it counts as failed. Unset means 0.
                    format: int32
                    type: integer
                  type:
                    description: |-
                      Type is FailFast, the default, to fail the job and stop its other pods;
                      Continue to go on; or Pause to wait until the failed pods are deleted.
                    type: string
                type: object
              parallelism:
                anyOf:
                - type: integer
                - type: string
                description: |-
                  Parallelism is how many pods may be active at once: a number, or a
                  percentage of the fitting nodes, rounded up. Unset means no limit, and 0
                  starts none.
                x-kubernetes-int-or-string: true
              paused:
                description: |-
                  Paused stops the job from creating or deleting pods and from ending. Its
                  pods run on, and so does the clock of its deadline.
                type: boolean
              template:
                description: |-
                  Template describes the pods (see "kubectl explain podtemplate.template").
                  Its nodeSelector, node affinity, tolerations, requests and os choose the
                  nodes. Its restartPolicy must be Never or OnFailure. A change affects only
                  pods created later.
                x-kubernetes-preserve-unknown-fields: true
            required:
            - template
            type: object
          status:
            description: Status counts the pods by their progress.
            properties:
              active:
                description: Active is the number of pods that are pending or running.
                format: int32
                type: integer
              completionTime:
                description: CompletionTime is when the job completed or failed.
                format: date-time
                pattern: ^[-0-9]+T[:0-9]+(\.[0-9]+)?(Z|[-+]([01][0-9]|2[0-3]):[0-5][0-9])$
                type: string
              conditions:
                description: |-
                  Conditions has Complete or Failed once the job has ended, and Waiting
                  while it is held up.
                items:
                  description: JobCondition is one aspect of a job's state.
                  properties:
                    lastProbeTime:
                      description: LastProbeTime is when the reason last changed.
                      format: date-time
                      pattern: ^[-0-9]+T[:0-9]+(\.[0-9]+)?(Z|[-+]([01][0-9]|2[0-3]):[0-5][0-9])$
                      type: string
                    lastTransitionTime:
                      description: LastTransitionTime is when the status last changed.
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
              desired:
                description: Desired is the number of nodes that fit.
                format: int32
                type: integer
              failed:
                description: |-
                  Failed is the number of pods that failed, passed the restart limit, or
                  were stopped when the job failed.
                format: int32
                type: integer
              phase:
                description: Phase is running, paused, completed or failed.
                type: string
              startTime:
                description: StartTime is when the job was first acted on.
                format: date-time
                pattern: ^[-0-9]+T[:0-9]+(\.[0-9]+)?(Z|[-+]([01][0-9]|2[0-3]):[0-5][0-9])$
                type: string
              succeeded:
                description: Succeeded is the number of pods that ended well.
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
      name: Desired
      type: integer
    - jsonPath: .status.active
      name: Active
      type: integer
    - jsonPath: .status.succeeded
      name: Succeeded
      type: integer
    - jsonPath: .status.failed
      name: Failed
      type: integer
    - jsonPath: .metadata.creationTimestamp
      name: AGE
      type: date
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: BroadcastJob runs one pod to completion on every node that fits
          it.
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
            description: Spec says what to run, where, and when to stop.
            properties:
              completionPolicy:
                description: CompletionPolicy says when the job ends and when it is
                  deleted.
                properties:
                  activeDeadlineSeconds:
                    description: |-
                      ActiveDeadlineSeconds fails the job this long after its start. Only for
                      type Always.
                    format: int64
                    type: integer
                  ttlSecondsAfterFinished:
                    description: |-
                      TTLSecondsAfterFinished deletes the job and its pods this long after its
                      end. Unset keeps them. Only for type Always.
                    format: int32
                    type: integer
                  type:
                    description: |-
                      Type is Always, the default, to end once every fitting node has run its
                      pod, or Never to go on serving nodes as they join.
                    type: string
                type: object
              failurePolicy:
                description: FailurePolicy says what a failed pod does to the job.
                properties:
                  restartLimit:
                    description: |-
                      RestartLimit is how often the containers of one OnFailure pod may restart,
                      in sum, before it counts as failed. Unset means 0.
                    format: int32
                    type: integer
                  type:
                    description: |-
                      Type is FailFast, the default, to fail the job and stop its other pods;
                      Continue to go on; or Pause to wait until the failed pods are deleted.
                    type: string
                type: object
              parallelism:
                anyOf:
                - type: integer
                - type: string
                description: |-
                  Parallelism is how many pods may be active at once: a number, or a
                  percentage of the fitting nodes, rounded up. Unset means no limit, and 0
                  starts none.
                x-kubernetes-int-or-string: true
              paused:
                description: |-
                  Paused stops the job from creating or deleting pods and from ending. Its
                  pods run on, and so does the clock of its deadline.
                type: boolean
              template:
                description: |-
                  Template describes the pods (see "kubectl explain podtemplate.template").
                  Its nodeSelector, node affinity, tolerations, requests and os choose the
                  nodes. Its restartPolicy must be Never or OnFailure. A change affects only
                  pods created later.
                x-kubernetes-preserve-unknown-fields: true
            required:
            - template
            type: object
          status:
            description: Status counts the pods by their progress.
            properties:
              active:
                description: Active is the number of pods that are pending or running.
                format: int32
                type: integer
              completionTime:
                description: CompletionTime is when the job completed or failed.
                format: date-time
                pattern: ^[-0-9]+T[:0-9]+(\.[0-9]+)?(Z|[-+]([01][0-9]|2[0-3]):[0-5][0-9])$
                type: string
              conditions:
                description: |-
                  Conditions has Complete or Failed once the job has ended, and Waiting
                  while it is held up.
                items:
                  description: JobCondition is one aspect of a job's state.
                  properties:
                    lastProbeTime:
                      description: LastProbeTime is when the reason last changed.
                      format: date-time
                      pattern: ^[-0-9]+T[:0-9]+(\.[0-9]+)?(Z|[-+]([01][0-9]|2[0-3]):[0-5][0-9])$
                      type: string
                    lastTransitionTime:
                      description: LastTransitionTime is when the status last changed.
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
              desired:
                description: Desired is the number of nodes that fit.
                format: int32
                type: integer
              failed:
                description: |-
                  Failed is the number of pods that failed, passed the restart limit, or
                  were stopped when the job failed.
                format: int32
                type: integer
              phase:
                description: Phase is running, paused, completed or failed.
                type: string
              startTime:
                description: StartTime is when the job was first acted on.
                format: date-time
                pattern: ^[-0-9]+T[:0-9]+(\.[0-9]+)?(Z|[-+]([01][0-9]|2[0-3]):[0-5][0-9])$
                type: string
              succeeded:
                description: Succeeded is the number of pods that ended well.
                format: int32
                type: integer
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
