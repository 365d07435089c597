---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: persistentpodstates.apps.kruise.io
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
    kind: PersistentPodState
    listKind: PersistentPodStateList
    plural: persistentpodstates
    singular: persistentpodstate
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.targetRef.name
      name: Target
      type: string
    - jsonPath: .status.conditions[?(@.type=="Waiting")].reason
      name: Waiting
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          PersistentPodState remembers where the pods of a StatefulSet ran, and steers
          a new pod of the same name back there.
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
            description: Spec says what to remember, and of whose pods.
            properties:
              persistentPodAnnotations:
                description: PersistentPodAnnotations are recorded, and never put
                  back on a pod.
                items:
                  description: PersistentPodAnnotation names an annotation of pods.
                  properties:
                    key:
                      description: Key is the annotation's key.
                      type: string
                  required:
                  - key
                  type: object
                type: array
              persistentPodStateRetentionPolicy:
                description: |-
                  PersistentPodStateRetentionPolicy is WhenScaled, which drops the record of a pod
                  that was scaled away, or WhenDeleted, which keeps it while the target exists.
                  Empty means WhenScaled.
                type: string
              preferredPersistentTopology:
                description: |-
                  PreferredPersistentTopology names node labels whose recorded values go into
                  the preferred node affinity of a new pod.
                items:
                  description: PreferredTopologyTerm is a place that a pod should
                    return to if it can.
                  properties:
                    preference:
                      description: Preference names the labels that make up the place.
                      properties:
                        nodeTopologyKeys:
                          description: NodeTopologyKeys lists label keys, such as
                            topology.kubernetes.io/zone.
                          items:
                            type: string
                          type: array
                      type: object
                    weight:
                      description: Weight, from 1 to 100, ranks this among the preferences
                        of the pod.
                      format: int32
                      type: integer
                  required:
                  - preference
                  - weight
                  type: object
                type: array
              requiredPersistentTopology:
                description: |-
                  RequiredPersistentTopology names node labels whose recorded values go into
                  the nodeSelector of a new pod.
                properties:
                  nodeTopologyKeys:
                    description: NodeTopologyKeys lists label keys, such as topology.kubernetes.io/zone.
                    items:
                      type: string
                    type: array
                type: object
              targetRef:
                description: TargetRef names a StatefulSet of either group, or an
                  allow-listed workload. It cannot change.
                properties:
                  apiVersion:
                    description: APIVersion is the workload's group and version, such
                      as apps/v1.
                    type: string
                  kind:
                    description: Kind is the workload's kind.
                    type: string
                  name:
                    description: Name is the workload's name. It need not exist yet.
                    type: string
                required:
                - apiVersion
                - kind
                - name
                type: object
            required:
            - targetRef
            type: object
          status:
            description: Status holds the records.
            properties:
              conditions:
                description: Conditions holds Waiting while nothing can be recorded
                  or a pod cannot return.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      pattern: ^[-0-9]+T[:0-9]+(\.[0-9]+)?(Z|[-+]([01][0-9]|2[0-3]):[0-5][0-9])$
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              observedGeneration:
                description: ObservedGeneration is the generation that this status
                  describes.
                format: int64
                type: integer
              podStates:
                additionalProperties:
                  description: PodState says where a pod was last ready.
                  properties:
                    annotations:
                      additionalProperties:
                        type: string
                      description: Annotations holds the pod's values for persistentPodAnnotations.
                        They are not put back on a pod.
                      type: object
                    nodeName:
                      description: NodeName is the pod's node. It is not put back
                        on a pod.
                      type: string
                    nodeTopologyLabels:
                      additionalProperties:
                        type: string
                      description: NodeTopologyLabels holds the node's values for
                        the keys that the spec names.
                      type: object
                  type: object
                description: PodStates says, by pod name, where each pod was last
                  ready.
                type: object
            type: object
        type: object
    served: true
    storage: false
    subresources:
      status: {}
  - additionalPrinterColumns:
    - jsonPath: .spec.targetRef.name
      name: Target
      type: string
    - jsonPath: .status.conditions[?(@.type=="Waiting")].reason
      name: Waiting
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: |-
          PersistentPodState remembers where the pods of a StatefulSet ran, and steers
          a new pod of the same name back there.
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
            description: Spec says what to remember, and of whose pods.
            properties:
              persistentPodAnnotations:
                description: PersistentPodAnnotations are recorded, and never put
                  back on a pod.
                items:
                  description: PersistentPodAnnotation names an annotation of pods.
                  properties:
                    key:
                      description: Key is the annotation's key.
                      type: string
                  required:
                  - key
                  type: object
                type: array
              persistentPodStateRetentionPolicy:
                description: |-
                  PersistentPodStateRetentionPolicy is WhenScaled, which drops the record of a pod
                  that was scaled away, or WhenDeleted, which keeps it while the target exists.
                  Empty means WhenScaled.
                enum:
                - WhenScaled
                - WhenDeleted
                type: string
              preferredPersistentTopology:
                description: |-
                  PreferredPersistentTopology names node labels whose recorded values go into
                  the preferred node affinity of a new pod.
                items:
                  description: PreferredTopologyTerm is a place that a pod should
                    return to if it can.
                  properties:
                    preference:
                      description: Preference names the labels that make up the place.
                      properties:
                        keys:
                          description: Keys lists label keys, such as topology.kubernetes.io/zone.
                          items:
                            type: string
                          type: array
                      type: object
                    weight:
                      description: Weight, from 1 to 100, ranks this among the preferences
                        of the pod.
                      format: int32
                      minimum: 0
                      type: integer
                  required:
                  - preference
                  - weight
                  type: object
                type: array
              requiredPersistentTopology:
                description: |-
                  RequiredPersistentTopology names node labels whose recorded values go into
                  the nodeSelector of a new pod.
                properties:
                  keys:
                    description: Keys lists label keys, such as topology.kubernetes.io/zone.
                    items:
                      type: string
                    type: array
                type: object
              targetRef:
                description: TargetRef names a StatefulSet of either group, or an
                  allow-listed workload. It cannot change.
                properties:
                  apiVersion:
                    description: APIVersion is the workload's group and version, such
                      as apps/v1.
                    type: string
                  kind:
                    description: Kind is the workload's kind.
                    type: string
                  name:
                    description: Name is the workload's name. It need not exist yet.
                    type: string
                required:
                - apiVersion
                - kind
                - name
                type: object
            required:
            - targetRef
            type: object
          status:
            description: Status holds the records.
            properties:
              conditions:
                description: Conditions holds Waiting while nothing can be recorded
                  or a pod cannot return.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      pattern: ^[-0-9]+T[:0-9]+(\.[0-9]+)?(Z|[-+]([01][0-9]|2[0-3]):[0-5][0-9])$
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              observedGeneration:
                description: ObservedGeneration is the generation that this status
                  describes.
                format: int64
                type: integer
              podStates:
                additionalProperties:
                  description: PodState says where a pod was last ready.
                  properties:
                    annotations:
                      additionalProperties:
                        type: string
                      description: Annotations holds the pod's values for persistentPodAnnotations.
                        They are not put back on a pod.
                      type: object
                    nodeName:
                      description: NodeName is the pod's node. It is not put back
                        on a pod.
                      type: string
                    nodeTopologyLabels:
                      additionalProperties:
                        type: string
                      description: NodeTopologyLabels holds the node's values for
                        the keys that the spec names.
                      type: object
                  type: object
                description: PodStates says, by pod name, where each pod was last
                  ready.
                type: object
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
