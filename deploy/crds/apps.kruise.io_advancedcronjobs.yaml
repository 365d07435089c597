---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: advancedcronjobs.apps.kruise.io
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
    kind: AdvancedCronJob
    listKind: AdvancedCronJobList
    plural: advancedcronjobs
    shortNames:
    - acj
    singular: advancedcronjob
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.schedule
      name: Schedule
      type: string
    - jsonPath: .status.type
      name: Type
      type: string
    - jsonPath: .status.lastScheduleTime
      name: LastScheduleTime
      type: date
    - jsonPath: .metadata.creationTimestamp
      name: AGE
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: AdvancedCronJob creates jobs on a schedule.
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
            description: Spec says what to run and when.
            properties:
              concurrencyPolicy:
                description: |-
                  ConcurrencyPolicy says what a due run does while an earlier job is active:
                  Allow starts beside it, Forbid waits for it, and Replace deletes it. The
                  default is Allow, or Replace with an image template.
                enum:
                - Allow
                - Forbid
                - Replace
                type: string
              failedJobsHistoryLimit:
                description: FailedJobsHistoryLimit is how many failed jobs are kept.
                  Defaults to 1.
                format: int32
                type: integer
              paused:
                description: Paused starts no further jobs. Active ones run on.
                type: boolean
              schedule:
                description: |-
                  Schedule is in the grammar of the built-in CronJob, such as "30 2 * * *",
                  "@daily" or "@every 90m".
                minLength: 0
                type: string
              startingDeadlineSeconds:
                description: |-
                  StartingDeadlineSeconds drops a run that could not start within this time.
                  Unset lets the latest missed run start however late.
                format: int64
                type: integer
              successfulJobsHistoryLimit:
                description: SuccessfulJobsHistoryLimit is how many succeeded jobs
                  are kept. Defaults to 3.
                format: int32
                type: integer
              template:
                description: |-
                  Template describes the jobs. It has exactly one key, which cannot be
                  exchanged for another.
                properties:
                  broadcastJobTemplate:
                    description: BroadcastJobTemplate makes a BroadcastJob for each
                      run. It cannot be changed.
                    properties:
                      metadata:
                        description: Metadata holds the jobs' labels and annotations.
                        properties:
                          annotations:
                            additionalProperties:
                              type: string
                            description: Annotations become the job's annotations.
                            type: object
                          labels:
                            additionalProperties:
                              type: string
                            description: Labels become the job's labels.
                            type: object
                        type: object
                      spec:
                        description: Spec is the spec of each job.
                        properties:
                          completionPolicy:
                            description: CompletionPolicy says when the job ends and
                              when it is deleted.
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
                            description: FailurePolicy says what a failed pod does
                              to the job.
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
                    type: object
                  jobTemplate:
                    description: |-
                      JobTemplate makes a batch/v1 Job for each run (see "kubectl explain
                      cronjob.spec.jobTemplate"). It cannot be changed.
                    x-kubernetes-preserve-unknown-fields: true
                type: object
              timeZone:
                description: |-
                  TimeZone is the IANA name of the zone in which the schedule is read, such
                  as Europe/Berlin. Unset means the manager's zone.
                type: string
            required:
            - schedule
            - template
            type: object
          status:
            description: Status says what has run and what is active.
            properties:
              active:
                description: Active refers to the jobs that have not ended.
                items:
                  description: ObjectReference contains enough information to let
                    you inspect or modify the referred object.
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
              conditions:
                description: |-
                  Conditions has Waiting while something other than the schedule holds the
                  cron up.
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
              lastScheduleTime:
                description: |-
                  LastScheduleTime is the latest time for which a job was started. It never
                  moves back, so no time runs twice.
                format: date-time
                pattern: ^[-0-9]+T[:0-9]+(\.[0-9]+)?(Z|[-+]([01][0-9]|2[0-3]):[0-5][0-9])$
                type: string
              nextScheduleTime:
                description: |-
                  NextScheduleTime is the next time that falls due. It is absent while the
                  cron is paused.
                format: date-time
                pattern: ^[-0-9]+T[:0-9]+(\.[0-9]+)?(Z|[-+]([01][0-9]|2[0-3]):[0-5][0-9])$
                type: string
              type:
                description: 'Type is the kind of the jobs: Job, BroadcastJob or ImageListPullJob.'
                type: string
            type: object
        type: object
    served: true
    storage: false
    subresources:
      status: {}
  - additionalPrinterColumns:
    - jsonPath: .spec.schedule
      name: Schedule
      type: string
    - jsonPath: .status.type
      name: Type
      type: string
    - jsonPath: .status.lastScheduleTime
      name: LastScheduleTime
      type: date
    - jsonPath: .metadata.creationTimestamp
      name: AGE
      type: date
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: AdvancedCronJob creates jobs on a schedule.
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
            description: Spec says what to run and when.
            properties:
              concurrencyPolicy:
                description: |-
                  ConcurrencyPolicy says what a due run does while an earlier job is active:
                  Allow starts beside it, Forbid waits for it, and Replace deletes it. The
                  default is Allow, or Replace with an image template.
                enum:
                - Allow
                - Forbid
                - Replace
                type: string
              failedJobsHistoryLimit:
                description: FailedJobsHistoryLimit is how many failed jobs are kept.
                  Defaults to 1.
                format: int32
                type: integer
              paused:
                description: Paused starts no further jobs. Active ones run on.
                type: boolean
              schedule:
                description: |-
                  Schedule is in the grammar of the built-in CronJob, such as "30 2 * * *",
                  "@daily" or "@every 90m".
                minLength: 0
                type: string
              startingDeadlineSeconds:
                description: |-
                  StartingDeadlineSeconds drops a run that could not start within this time.
                  Unset lets the latest missed run start however late.
                format: int64
                type: integer
              successfulJobsHistoryLimit:
                description: SuccessfulJobsHistoryLimit is how many succeeded jobs
                  are kept. Defaults to 3.
                format: int32
                type: integer
              template:
                description: |-
                  Template describes the jobs. It has exactly one key, which cannot be
                  exchanged for another.
                properties:
                  broadcastJobTemplate:
                    description: BroadcastJobTemplate makes a BroadcastJob for each
                      run. It cannot be changed.
                    properties:
                      metadata:
                        description: Metadata holds the jobs' labels and annotations.
                        properties:
                          annotations:
                            additionalProperties:
                              type: string
                            description: Annotations become the job's annotations.
                            type: object
                          labels:
                            additionalProperties:
                              type: string
                            description: Labels become the job's labels.
                            type: object
                        type: object
                      spec:
                        description: Spec is the spec of each job.
                        properties:
                          completionPolicy:
                            description: CompletionPolicy says when the job ends and
                              when it is deleted.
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
                            description: FailurePolicy says what a failed pod does
                              to the job.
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
                    type: object
                  imageListPullJobTemplate:
                    description: ImageListPullJobTemplate makes an ImageListPullJob
                      for each run.
                    properties:
                      metadata:
                        description: Metadata holds the jobs' labels and annotations.
                        properties:
                          annotations:
                            additionalProperties:
                              type: string
                            description: Annotations become the job's annotations.
                            type: object
                          labels:
                            additionalProperties:
                              type: string
                            description: Labels become the job's labels.
                            type: object
                        type: object
                      spec:
                        description: |-
                          Spec is the spec of each job. It must complete, within a day at most, and
                          may not have a TTL.
                        properties:
                          completionPolicy:
                            description: CompletionPolicy says when the job ends and
                              when it is deleted.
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
                                description: TimeoutSeconds limits each attempt. Defaults
                                  to 600.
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
                            description: SandboxConfig is passed to the container
                              runtime with each pull.
                            properties:
                              annotations:
                                additionalProperties:
                                  type: string
                                description: Annotations become the annotations of
                                  the request's sandbox.
                                type: object
                              labels:
                                additionalProperties:
                                  type: string
                                description: Labels become the labels of the request's
                                  sandbox.
                                type: object
                            type: object
                          selector:
                            description: |-
                              Selector picks nodes by name or by label. With neither this nor
                              podSelector, or with an empty one, every node is picked.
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
                              names:
                                description: Names lists the nodes. Those that do
                                  not exist are ignored.
                                items:
                                  type: string
                                type: array
                            type: object
                            x-kubernetes-map-type: atomic
                        required:
                        - completionPolicy
                        - images
                        type: object
                    type: object
                  jobTemplate:
                    description: |-
                      JobTemplate makes a batch/v1 Job for each run (see "kubectl explain
                      cronjob.spec.jobTemplate"). It cannot be changed.
                    x-kubernetes-preserve-unknown-fields: true
                type: object
              timeZone:
                description: |-
                  TimeZone is the IANA name of the zone in which the schedule is read, such
                  as Europe/Berlin. Unset means the manager's zone.
                type: string
            required:
            - schedule
            - template
            type: object
          status:
            description: Status says what has run and what is active.
            properties:
              active:
                description: Active refers to the jobs that have not ended.
                items:
                  description: ObjectReference contains enough information to let
                    you inspect or modify the referred object.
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
              conditions:
                description: |-
                  Conditions has Waiting while something other than the schedule holds the
                  cron up.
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
              lastScheduleTime:
                description: |-
                  LastScheduleTime is the latest time for which a job was started. It never
                  moves back, so no time runs twice.
                format: date-time
                pattern: ^[-0-9]+T[:0-9]+(\.[0-9]+)?(Z|[-+]([01][0-9]|2[0-3]):[0-5][0-9])$
                type: string
              nextScheduleTime:
                description: |-
                  NextScheduleTime is the next time that falls due. It is absent while the
                  cron is paused.
                format: date-time
                pattern: ^[-0-9]+T[:0-9]+(\.[0-9]+)?(Z|[-+]([01][0-9]|2[0-3]):[0-5][0-9])$
                type: string
              type:
                description: 'Type is the kind of the jobs: Job, BroadcastJob or ImageListPullJob.'
                type: string
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
