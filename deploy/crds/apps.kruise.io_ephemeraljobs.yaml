---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: ephemeraljobs.apps.kruise.io
spec:
  group: apps.kruise.io
  names:
    kind: EphemeralJob
    listKind: EphemeralJobList
    plural: ephemeraljobs
    shortNames:
    - ejob
    singular: ephemeraljob
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.phase
      name: STATUS
      type: string
    - jsonPath: .status.match
      name: MATCH
      type: integer
    - jsonPath: .status.succeeded
      name: SUCCEED
      type: integer
    - jsonPath: .status.failed
      name: FAILED
      type: integer
    - jsonPath: .status.running
      name: RUNNING
      type: integer
    - jsonPath: .status.waiting
      name: WAITING
      type: integer
    - jsonPath: .metadata.creationTimestamp
      name: AGE
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: EphemeralJob adds ephemeral containers to running pods of its
          namespace.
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
            description: Spec says what to run and in which pods.
            properties:
              activeDeadlineSeconds:
                description: |-
                  ActiveDeadlineSeconds fails the job this long after its start. Containers
                  that were added run on: Kubernetes cannot stop them.
                format: int64
                type: integer
              parallelism:
                description: |-
                  Parallelism is how many pods may have unfinished containers of this job at
                  once. Unset means 1.
                format: int32
                type: integer
              paused:
                description: Paused adds the containers to no further pod.
                type: boolean
              replicas:
                description: |-
                  Replicas is how many of the pods get the containers, oldest first. Unset
                  means all of them.
                format: int32
                type: integer
              selector:
                description: Selector picks the pods. An empty one picks every pod
                  of the namespace.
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
                description: Template holds the containers.
                properties:
                  ephemeralContainers:
                    description: |-
                      EphemeralContainers lists the containers (see "kubectl explain
                      pod.spec.ephemeralContainers"). Each must state its imagePullPolicy and
                      its terminationMessagePolicy.
                    x-kubernetes-preserve-unknown-fields: true
                required:
                - ephemeralContainers
                type: object
              ttlSecondsAfterFinished:
                description: |-
                  TTLSecondsAfterFinished deletes the job this long after its end. Unset
                  means 1800.
                format: int32
                type: integer
            required:
            - selector
            - template
            type: object
          status:
            description: Status counts the pods by the progress of the containers.
            properties:
              completionTime:
                description: CompletionTime is when the job ended. The status does
                  not change after it.
                format: date-time
                pattern: ^[-0-9]+T[:0-9]+(\.[0-9]+)?(Z|[-+]([01][0-9]|2[0-3]):[0-5][0-9])$
                type: string
              conditions:
                description: |-
                  Conditions records what has happened to the job, and has Waiting while it
                  is held up.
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
              failed:
                description: Failed is the number of pods in which one of them failed.
                format: int32
                type: integer
              match:
                description: Match is the number of pods that get the containers.
                format: int32
                type: integer
              phase:
                description: Phase is Waiting, Running, Paused, Succeeded, Failed,
                  Error or Unknown.
                type: string
              running:
                description: Running is the number of pods in which one of them runs.
                format: int32
                type: integer
              startTime:
                description: StartTime is when the job was first acted on.
                format: date-time
                pattern: ^[-0-9]+T[:0-9]+(\.[0-9]+)?(Z|[-+]([01][0-9]|2[0-3]):[0-5][0-9])$
                type: string
              succeeded:
                description: Succeeded is the number of pods in which all of them
                  ended with code 0.
                format: int32
                type: integer
              waiting:
                description: Waiting is the number of pods in which one of them waits
                  to start.
                format: int32
                type: integer
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
