---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: nodeimagepolicies.refit.dev
spec:
  group: refit.dev
  names:
    kind: NodeImagePolicy
    listKind: NodeImagePolicyList
    plural: nodeimagepolicies
    singular: nodeimagepolicy
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.missing
      name: MISSING
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: AGE
      type: date
    - jsonPath: .status.message
      name: MESSAGE
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          NodeImagePolicy is what all ImagePolicies together ask the agent of the node
          of the same name to watch, and what it sees. The manager makes it.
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
            description: Spec says what to watch.
            properties:
              keep:
                description: Keep lists the images whose absence is reported.
                items:
                  type: string
                type: array
              unusedFor:
                description: UnusedFor is the time without use after which an image
                  is reported.
                maxLength: 32
                type: string
                x-kubernetes-validations:
                - message: give a positive time in h, m and s, such as 168h for a
                    week
                  rule: self.matches('^([0-9]{1,5}h)?([0-9]{1,6}m)?([0-9]{1,8}s)?$')
                    && self.matches('[1-9]')
            type: object
          status:
            description: Status is the report of the node's agent.
            properties:
              message:
                description: Message says why the agent cannot tell. The lists are
                  then empty.
                type: string
              missing:
                description: Missing lists the images to keep that the node lacks.
                items:
                  type: string
                type: array
              observedGeneration:
                description: ObservedGeneration is the generation of the spec that
                  this status answers.
                format: int64
                type: integer
              unused:
                description: Unused lists the images that have been unused for that
                  long, held or not.
                items:
                  description: LocalImage is an image as a runtime lists it.
                  properties:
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
                    sizeBytes:
                      description: SizeBytes is its size.
                      format: int64
                      type: integer
                  required:
                  - id
                  type: object
                type: array
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
