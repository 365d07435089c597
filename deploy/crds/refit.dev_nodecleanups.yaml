---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: nodecleanups.refit.dev
spec:
  group: refit.dev
  names:
    kind: NodeCleanup
    listKind: NodeCleanupList
    plural: nodecleanups
    singular: nodecleanup
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.nodeName
      name: NODE
      type: string
    - jsonPath: .status.phase
      name: PHASE
      type: string
    - jsonPath: .spec.dryRun
      name: DRY-RUN
      type: boolean
    - jsonPath: .status.removed
      name: REMOVED
      type: integer
    - jsonPath: .status.kept
      name: KEPT
      type: integer
    - jsonPath: .status.freedBytes
      name: FREED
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
        description: 'NodeCleanup is one run of image cleanup on one node: the request,
          and then its record.'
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
            description: Spec is the request. It cannot be changed.
            properties:
              dryRun:
                description: DryRun reports what would be removed, and removes nothing.
                type: boolean
              images:
                description: Images holds entries as in an ImageList. Without any,
                  the run only reports what the node has.
                items:
                  type: string
                type: array
              nodeName:
                description: NodeName is the node. The label refit.dev/node must name
                  it too.
                maxLength: 253
                minLength: 1
                type: string
              reportLimit:
                description: ReportLimit is the most images that the status lists
                  one by one. Defaults to 250.
                format: int32
                maximum: 5000
                minimum: 1
                type: integer
              scan:
                description: Scan removes only those of the images that the configured
                  scanner condemns.
                type: boolean
              unusedFor:
                description: UnusedFor spares the images that the agent has not seen
                  unused for this long.
                maxLength: 32
                type: string
                x-kubernetes-validations:
                - message: give a positive time in h, m and s, such as 168h for a
                    week
                  rule: self.matches('^([0-9]{1,5}h)?([0-9]{1,6}m)?([0-9]{1,8}s)?$')
                    && self.matches('[1-9]')
            required:
            - nodeName
            type: object
            x-kubernetes-validations:
            - message: spec cannot be changed; create another NodeCleanup
              rule: self == oldSelf
          status:
            default:
              message: waiting for the node's agent
              phase: Pending
            description: Status is the progress, and then the record.
            properties:
              briefing:
                description: Briefing is what the manager tells the agent while the
                  run is Running.
                properties:
                  excluded:
                    description: Excluded holds the patterns of all exclusion lists.
                    items:
                      type: string
                    type: array
                  holds:
                    description: Holds are the images that pull jobs and ImagePolicies
                      want on the node.
                    items:
                      description: Hold keeps one image from being removed.
                      properties:
                        holder:
                          description: Holder names the object that wants the image.
                          type: string
                        image:
                          description: Image is a reference as a pod would give it.
                          type: string
                        reason:
                          description: Reason is the kind of hold.
                          type: string
                      required:
                      - image
                      - reason
                      type: object
                    type: array
                  runtimeAddress:
                    description: RuntimeAddress is the runtime's socket on a Linux
                      host, if one is configured.
                    type: string
                  windowsRuntimeAddress:
                    description: WindowsRuntimeAddress is the runtime's pipe on Windows,
                      if one is configured.
                    type: string
                type: object
              completionTime:
                description: CompletionTime is when the run ended.
                format: date-time
                pattern: ^[-0-9]+T[:0-9]+(\.[0-9]+)?(Z|[-+]([01][0-9]|2[0-3]):[0-5][0-9])$
                type: string
              freedBytes:
                description: |-
                  FreedBytes is the sum of their sizes, as the runtime gives them. A layer
                  that other images share is counted though it stays.
                format: int64
                type: integer
              images:
                description: |-
                  Images lists the removed images, then the requested ones that were kept, then
                  the rest. While the phase is Scanning, it lists what the scanner is offered.
                items:
                  description: ImageOutcome is what became of one image.
                  properties:
                    detail:
                      description: Detail names what holds it, or quotes the runtime's
                        error.
                      type: string
                    digests:
                      description: Digests are its references by digest.
                      items:
                        type: string
                      type: array
                    id:
                      description: ID is the runtime's ID of the image.
                      type: string
                    names:
                      description: Names are its tags.
                      items:
                        type: string
                      type: array
                    reason:
                      description: Reason says why it was kept.
                      type: string
                    removed:
                      description: Removed is true if the image was removed, or in
                        a dry run would be.
                      type: boolean
                    sizeBytes:
                      description: SizeBytes is its size.
                      format: int64
                      type: integer
                  required:
                  - id
                  type: object
                type: array
              kept:
                description: Kept is the number of images that stay.
                format: int32
                type: integer
              keptBy:
                additionalProperties:
                  format: int32
                  type: integer
                description: KeptBy divides that number by reason.
                type: object
              message:
                description: Message says what the run waits for, or why it failed
                  or was skipped.
                type: string
              notOnNode:
                description: NotOnNode lists the first 100 requested entries that
                  matched no image.
                items:
                  type: string
                type: array
              omitted:
                description: Omitted is the number of images that the list has no
                  room for.
                format: int32
                type: integer
              phase:
                description: Phase is Pending, Preparing, Running or Scanning, and
                  then Succeeded, Failed or Skipped.
                type: string
              removed:
                description: Removed is the number of images that were removed, or
                  in a dry run would be.
                format: int32
                type: integer
              scan:
                description: Scan reports on the scanner's part.
                properties:
                  answerTime:
                    description: AnswerTime is when the manager accepted the scanner's
                      answer.
                    format: date-time
                    pattern: ^[-0-9]+T[:0-9]+(\.[0-9]+)?(Z|[-+]([01][0-9]|2[0-3]):[0-5][0-9])$
                    type: string
                  condemned:
                    description: Condemned holds the IDs in that answer, until the
                      run ends.
                    items:
                      type: string
                    type: array
                  deadline:
                    description: Deadline is when the manager stops waiting for the
                      scanner.
                    format: date-time
                    pattern: ^[-0-9]+T[:0-9]+(\.[0-9]+)?(Z|[-+]([01][0-9]|2[0-3]):[0-5][0-9])$
                    type: string
                  note:
                    description: Note is the scanner's termination message.
                    type: string
                  offered:
                    description: Offered is the number of images that the scanner
                      was shown.
                    format: int32
                    type: integer
                  pod:
                    description: Pod names the scanner's pod, in the manager's namespace.
                    type: string
                type: object
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
