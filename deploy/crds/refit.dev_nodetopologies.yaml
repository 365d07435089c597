---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: nodetopologies.refit.dev
spec:
  group: refit.dev
  names:
    kind: NodeTopology
    listKind: NodeTopologyList
    plural: nodetopologies
    singular: nodetopology
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.policyName
      name: POLICY
      type: string
    - jsonPath: .status.mode
      name: MODE
      type: string
    - jsonPath: .status.cpus
      name: CPUS
      type: string
    - jsonPath: .status.shared
      name: SHARED
      type: string
    - jsonPath: .status.message
      name: MESSAGE
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          NodeTopology shows a node's processors and who holds them. The manager keeps one, named
          as the node, for each Windows node and each node that an AffinityPolicy selects.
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
            description: Spec is the manager's copy of the node's policy.
            properties:
              policyName:
                description: PolicyName names the AffinityPolicy.
                type: string
              settings:
                description: Settings are that policy's.
                properties:
                  cpu:
                    default:
                      policy: none
                    description: CPU says who gets CPUs of their own.
                    properties:
                      options:
                        description: Options refine the static policy.
                        items:
                          description: CPUOption refines the static policy.
                          enum:
                          - full-pcpus-only
                          - strict-cpu-reservation
                          - distribute-cpus-across-numa
                          type: string
                        maxItems: 8
                        type: array
                        x-kubernetes-list-type: set
                      policy:
                        default: none
                        description: Policy static gives exclusive CPUs to each container
                          of a Guaranteed pod that requests a whole number of them.
                        enum:
                        - none
                        - static
                        type: string
                      reserved:
                        description: Reserved lists CPUs that are never exclusive,
                          such as 0-1,64. An id is 64 times the processor group, plus
                          the number in it.
                        maxLength: 256
                        pattern: ^[0-9]{1,4}(-[0-9]{1,4})?(,[0-9]{1,4}(-[0-9]{1,4})?)*$
                        type: string
                        x-kubernetes-validations:
                        - message: write each range from low to high
                          rule: self.findAll('[0-9]+-[0-9]+').all(r, int(r.split('-')[0])
                            <= int(r.split('-')[1]))
                      reservedCount:
                        description: ReservedCount reserves that many CPUs, from the
                          first cores.
                        format: int32
                        maximum: 4095
                        minimum: 1
                        type: integer
                    type: object
                    x-kubernetes-validations:
                    - fieldPath: .reserved
                      message: 'the static policy needs reserved CPUs: give either
                        reserved or reservedCount'
                      rule: self.policy != 'static' || has(self.reserved) != has(self.reservedCount)
                    - fieldPath: .policy
                      message: must be static for reserved, reservedCount and options
                        to apply
                      rule: self.policy == 'static' || !(has(self.reserved) || has(self.reservedCount)
                        || has(self.options))
                  memory:
                    default:
                      policy: None
                    description: Memory says whether containers are kept near their
                      memory.
                    properties:
                      policy:
                        default: None
                        description: Policy BestEffort keeps each container of a Guaranteed
                          pod on the fewest NUMA nodes that hold its memory.
                        enum:
                        - None
                        - BestEffort
                        type: string
                      reservedPerNUMANode:
                        anyOf:
                        - type: integer
                        - type: string
                        description: ReservedPerNUMANode is the memory of each NUMA
                          node that is promised to no container.
                        pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                        x-kubernetes-int-or-string: true
                        x-kubernetes-validations:
                        - message: give a size that is not negative, such as 1Gi
                          rule: 'type(self) == int ? self >= 0 : self.matches(''^[0-9]{1,18}([.][0-9]{1,9})?([kMGT]|[KMGT]i)?$'')'
                    type: object
                    x-kubernetes-validations:
                    - fieldPath: .policy
                      message: must be BestEffort for reservedPerNUMANode to apply
                      rule: self.policy == 'BestEffort' || !has(self.reservedPerNUMANode)
                  onRefusal:
                    default: Report
                    description: OnRefusal says what becomes of a pod that the kubelet
                      would not have admitted. With Report it runs in the shared pool.
                    enum:
                    - Report
                    - Evict
                    type: string
                  topology:
                    default:
                      policy: none
                      scope: container
                    description: Topology says how strictly CPUs and memory must share
                      NUMA nodes.
                    properties:
                      policy:
                        default: none
                        description: Policy restricted refuses what needs more NUMA
                          nodes than it would on an empty machine, and single-numa-node
                          what needs more than one.
                        enum:
                        - none
                        - best-effort
                        - restricted
                        - single-numa-node
                        type: string
                      scope:
                        default: container
                        description: Scope says whether each container is aligned
                          by itself, or the pod as a whole.
                        enum:
                        - container
                        - pod
                        type: string
                    type: object
                type: object
                x-kubernetes-validations:
                - fieldPath: .topology.policy
                  message: 'has nothing to align: set cpu.policy to static, or memory.policy
                    to BestEffort'
                  rule: self.topology.policy == 'none' || self.cpu.policy == 'static'
                    || self.memory.policy == 'BestEffort'
            type: object
          status:
            description: Status is the agent's report.
            properties:
              containers:
                description: Containers lists all but those that run in the shared
                  pool without a fault.
                items:
                  description: ContainerAffinity compares where a container should
                    run with where it does.
                  properties:
                    exclusive:
                      description: Exclusive says that the wanted CPUs are its own.
                      type: boolean
                    message:
                      description: Message gives the details.
                      type: string
                    name:
                      description: Name is the container's.
                      type: string
                    namespace:
                      description: Namespace is the pod's.
                      type: string
                    observed:
                      description: Observed are the CPUs that were read back, if any
                        could be.
                      type: string
                    pod:
                      description: Pod is the pod's name.
                      type: string
                    reason:
                      description: Reason is Pinned, or says why not.
                      type: string
                    wanted:
                      description: Wanted are the CPUs that it should have.
                      type: string
                  required:
                  - name
                  - namespace
                  - pod
                  - reason
                  type: object
                type: array
              cpus:
                description: CPUs are all of the machine's. An id is 64 times the
                  processor group, plus the number in it.
                type: string
              message:
                description: Message gives the reason for the mode.
                type: string
              mode:
                description: Mode is Off, Allocate, Enforce or Observe.
                type: string
              numaNodes:
                description: NUMANodes are those that have CPUs.
                items:
                  description: NUMANode is some cores and the memory near them.
                  properties:
                    cores:
                      description: Cores holds the CPUs of each physical core.
                      items:
                        type: string
                      type: array
                    cpus:
                      description: CPUs are all of its CPUs.
                      type: string
                    id:
                      description: ID is the system's number for it.
                      format: int32
                      type: integer
                    memoryBytes:
                      description: MemoryBytes is absent if unknown. Windows tells
                        only what is free, so there it is the most that the agent
                        has seen free.
                      format: int64
                      type: integer
                  required:
                  - cpus
                  - id
                  type: object
                type: array
              observedGeneration:
                description: ObservedGeneration is the generation that this describes.
                format: int64
                type: integer
              reserved:
                description: Reserved CPUs are never exclusive.
                type: string
              shared:
                description: Shared is the pool of the containers without CPUs of
                  their own.
                type: string
              sockets:
                description: Sockets holds the CPUs of each socket.
                items:
                  type: string
                type: array
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
