---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: containerrecreaterequests.apps.kruise.io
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
    kind: ContainerRecreateRequest
    listKind: ContainerRecreateRequestList
    plural: containerrecreaterequests
    shortNames:
    - crr
    singular: containerrecreaterequest
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.phase
      name: PHASE
      type: string
    - jsonPath: .spec.podName
      name: POD
      type: string
    - jsonPath: .metadata.labels.crr\.apps\.kruise\.io/node-name
      name: NODE
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: AGE
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          ContainerRecreateRequest restarts some of a running pod's containers. The pod
          keeps its node, address and volumes.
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
            description: Spec says which containers to restart, and how.
            properties:
              activeDeadlineSeconds:
                description: ActiveDeadlineSeconds, at least 3, completes an unfinished
                  request this long after its creation.
                format: int64
                type: integer
              containers:
                description: Containers are stopped in this order.
                items:
                  description: 'RecreateContainer is one container to restart. Give
                    only its name: admission writes the rest.'
                  properties:
                    name:
                      description: Name is that of one of the pod's regular containers.
                      type: string
                    ports:
                      description: Ports is a copy of the container's ports, if its
                        hook is httpGet.
                      items:
                        description: ContainerPort represents a network port in a
                          single container.
                        properties:
                          containerPort:
                            description: |-
                              Number of port to expose on the pod's IP address.
                              This must be a valid port number, 0 < x < 65536.
                            format: int32
                            type: integer
                          hostIP:
                            description: What host IP to bind the external port to.
                            type: string
                          hostPort:
                            description: |-
                              Number of port to expose on the host.
                              If specified, this must be a valid port number, 0 < x < 65536.
                              If HostNetwork is specified, this must match ContainerPort.
                              Most containers do not need this.
                            format: int32
                            type: integer
                          name:
                            description: |-
                              If specified, this must be an IANA_SVC_NAME and unique within the pod. Each
                              named port in a pod must have a unique name. Name for the port that can be
                              referred to by services.
                            type: string
                          protocol:
                            default: TCP
                            description: |-
                              Protocol for port. Must be UDP, TCP, or SCTP.
                              Defaults to "TCP".
                            type: string
                        required:
                        - containerPort
                        type: object
                      type: array
                    preStop:
                      description: PreStop is a copy of the container's hook, unless
                        that only sleeps.
                      properties:
                        exec:
                          description: Exec runs a command in the container.
                          properties:
                            command:
                              description: |-
                                Command is the command line to execute inside the container, the working directory for the
                                command  is root ('/') in the container's filesystem. The command is simply exec'd, it is
                                not run inside a shell, so traditional shell instructions ('|', etc) won't work. To use
                                a shell, you need to explicitly call out to that shell.
                                Exit status of 0 is treated as live/healthy and non-zero is unhealthy.
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                          type: object
                        httpGet:
                          description: HTTPGet sends a request, by default to the
                            pod's address.
                          properties:
                            host:
                              description: |-
                                Host name to connect to, defaults to the pod IP. You probably want to set
                                "Host" in httpHeaders instead.
                              type: string
                            httpHeaders:
                              description: Custom headers to set in the request. HTTP
                                allows repeated headers.
                              items:
                                description: HTTPHeader describes a custom header
                                  to be used in HTTP probes
                                properties:
                                  name:
                                    description: |-
                                      The header field name.
                                      This will be canonicalized upon output, so case-variant names will be understood as the same header.
                                    type: string
                                  value:
                                    description: The header field value
                                    type: string
                                required:
                                - name
                                - value
                                type: object
                              type: array
                              x-kubernetes-list-type: atomic
                            path:
                              description: Path to access on the HTTP server.
                              type: string
                            port:
                              anyOf:
                              - type: integer
                              - type: string
                              description: |-
                                Name or number of the port to access on the container.
                                Number must be in the range 1 to 65535.
                                Name must be an IANA_SVC_NAME.
                              x-kubernetes-int-or-string: true
                            protocol:
                              description: |-
                                Protocol selects the wire protocol for the probe connection.
                                Nil defaults to HTTP/1.1.
                              type: string
                            scheme:
                              description: |-
                                Scheme to use for connecting to the host.
                                Defaults to HTTP.
                              type: string
                          required:
                          - port
                          type: object
                        tcpSocket:
                          description: TCPSocket opens a connection, by default to
                            the pod's address.
                          properties:
                            host:
                              description: 'Optional: Host name to connect to, defaults
                                to the pod IP.'
                              type: string
                            port:
                              anyOf:
                              - type: integer
                              - type: string
                              description: |-
                                Number or name of the port to access on the container.
                                Number must be in the range 1 to 65535.
                                Name must be an IANA_SVC_NAME.
                              x-kubernetes-int-or-string: true
                          required:
                          - port
                          type: object
                      type: object
                    statusContext:
                      description: StatusContext is the run of the container that
                        the request was admitted for.
                      properties:
                        containerID:
                          description: ContainerID is the ID in the pod's status.
                          type: string
                        restartCount:
                          description: RestartCount is the count in the pod's status.
                          format: int32
                          type: integer
                      required:
                      - containerID
                      - restartCount
                      type: object
                  required:
                  - name
                  type: object
                type: array
              podName:
                description: PodName names a pod in the request's namespace.
                type: string
              strategy:
                description: Strategy says how they are stopped, and when they count
                  as back.
                properties:
                  failurePolicy:
                    description: |-
                      FailurePolicy is Fail, the default, to end the request at a container that
                      cannot be stopped, or Ignore to go on with the next.
                    type: string
                  forceRecreate:
                    description: ForceRecreate also stops a container that has restarted
                      since the request was made.
                    type: boolean
                  minStartedSeconds:
                    description: MinStartedSeconds is how long a new container must
                      have run to count as succeeded.
                    format: int32
                    type: integer
                  orderedRecreate:
                    description: OrderedRecreate stops a container only once the one
                      before has succeeded or failed.
                    type: boolean
                  terminationGracePeriodSeconds:
                    description: TerminationGracePeriodSeconds is the time for a container's
                      hook and exit; by default the pod's.
                    format: int64
                    type: integer
                  unreadyGracePeriodSeconds:
                    description: |-
                      UnreadyGracePeriodSeconds, if set, makes a pod with readiness gate
                      KruisePodReady unready, and waits this long before the first stop.
                    format: int64
                    type: integer
                type: object
              ttlSecondsAfterFinished:
                description: TTLSecondsAfterFinished deletes the request this long
                  after its completion.
                format: int32
                type: integer
            required:
            - containers
            - podName
            type: object
          status:
            description: Status says how far the request has come.
            properties:
              completionTime:
                description: CompletionTime is when the request completed.
                format: date-time
                pattern: ^[-0-9]+T[:0-9]+(\.[0-9]+)?(Z|[-+]([01][0-9]|2[0-3]):[0-5][0-9])$
                type: string
              containerRecreateStates:
                description: ContainerRecreateStates follows the order of spec.containers.
                items:
                  description: RecreateState is the progress of one container.
                  properties:
                    isKilled:
                      description: IsKilled is true once the old container has ended.
                      type: boolean
                    message:
                      description: Message says why the container waits or has failed.
                      type: string
                    name:
                      description: Name is the container's.
                      type: string
                    phase:
                      description: Phase is Pending, Recreating, Succeeded or Failed.
                      type: string
                    stoppedContainerID:
                      description: |-
                        StoppedContainerID is written before the agent stops that container, so
                        that after a crash it never stops the replacement too.
                      type: string
                  required:
                  - name
                  - phase
                  type: object
                type: array
              message:
                description: Message says why the request is held up, or ended early.
                type: string
              phase:
                description: |-
                  Phase is Pending while another request has the pod, then Recreating, then
                  Completed. Only the containers' states tell success from failure.
                type: string
            required:
            - phase
            type: object
        type: object
    served: true
    storage: false
    subresources:
      status: {}
  - additionalPrinterColumns:
    - jsonPath: .status.phase
      name: PHASE
      type: string
    - jsonPath: .spec.podName
      name: POD
      type: string
    - jsonPath: .metadata.labels.crr\.apps\.kruise\.io/node-name
      name: NODE
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: AGE
      type: date
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: |-
          ContainerRecreateRequest restarts some of a running pod's containers. The pod
          keeps its node, address and volumes.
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
            description: Spec says which containers to restart, and how.
            properties:
              activeDeadlineSeconds:
                description: ActiveDeadlineSeconds, at least 3, completes an unfinished
                  request this long after its creation.
                format: int64
                type: integer
              containers:
                description: Containers are stopped in this order.
                items:
                  description: 'RecreateContainer is one container to restart. Give
                    only its name: admission writes the rest.'
                  properties:
                    name:
                      description: Name is that of one of the pod's regular containers.
                      type: string
                    ports:
                      description: Ports is a copy of the container's ports, if its
                        hook is httpGet.
                      items:
                        description: ContainerPort represents a network port in a
                          single container.
                        properties:
                          containerPort:
                            description: |-
                              Number of port to expose on the pod's IP address.
                              This must be a valid port number, 0 < x < 65536.
                            format: int32
                            type: integer
                          hostIP:
                            description: What host IP to bind the external port to.
                            type: string
                          hostPort:
                            description: |-
                              Number of port to expose on the host.
                              If specified, this must be a valid port number, 0 < x < 65536.
                              If HostNetwork is specified, this must match ContainerPort.
                              Most containers do not need this.
                            format: int32
                            type: integer
                          name:
                            description: |-
                              If specified, this must be an IANA_SVC_NAME and unique within the pod. Each
                              named port in a pod must have a unique name. Name for the port that can be
                              referred to by services.
                            type: string
                          protocol:
                            default: TCP
                            description: |-
                              Protocol for port. Must be UDP, TCP, or SCTP.
                              Defaults to "TCP".
                            type: string
                        required:
                        - containerPort
                        type: object
                      type: array
                    preStop:
                      description: PreStop is a copy of the container's hook, unless
                        that only sleeps.
                      properties:
                        exec:
                          description: Exec runs a command in the container.
                          properties:
                            command:
                              description: |-
                                Command is the command line to execute inside the container, the working directory for the
                                command  is root ('/') in the container's filesystem. The command is simply exec'd, it is
                                not run inside a shell, so traditional shell instructions ('|', etc) won't work. To use
                                a shell, you need to explicitly call out to that shell.
                                Exit status of 0 is treated as live/healthy and non-zero is unhealthy.
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                          type: object
                        httpGet:
                          description: HTTPGet sends a request, by default to the
                            pod's address.
                          properties:
                            host:
                              description: |-
                                Host name to connect to, defaults to the pod IP. You probably want to set
                                "Host" in httpHeaders instead.
                              type: string
                            httpHeaders:
                              description: Custom headers to set in the request. HTTP
                                allows repeated headers.
                              items:
                                description: HTTPHeader describes a custom header
                                  to be used in HTTP probes
                                properties:
                                  name:
                                    description: |-
                                      The header field name.
                                      This will be canonicalized upon output, so case-variant names will be understood as the same header.
                                    type: string
                                  value:
                                    description: The header field value
                                    type: string
                                required:
                                - name
                                - value
                                type: object
                              type: array
                              x-kubernetes-list-type: atomic
                            path:
                              description: Path to access on the HTTP server.
                              type: string
                            port:
                              anyOf:
                              - type: integer
                              - type: string
                              description: |-
                                Name or number of the port to access on the container.
                                Number must be in the range 1 to 65535.
                                Name must be an IANA_SVC_NAME.
                              x-kubernetes-int-or-string: true
                            protocol:
                              description: |-
                                Protocol selects the wire protocol for the probe connection.
                                Nil defaults to HTTP/1.1.
                              type: string
                            scheme:
                              description: |-
                                Scheme to use for connecting to the host.
                                Defaults to HTTP.
                              type: string
                          required:
                          - port
                          type: object
                        tcpSocket:
                          description: TCPSocket opens a connection, by default to
                            the pod's address.
                          properties:
                            host:
                              description: 'Optional: Host name to connect to, defaults
                                to the pod IP.'
                              type: string
                            port:
                              anyOf:
                              - type: integer
                              - type: string
                              description: |-
                                Number or name of the port to access on the container.
                                Number must be in the range 1 to 65535.
                                Name must be an IANA_SVC_NAME.
                              x-kubernetes-int-or-string: true
                          required:
                          - port
                          type: object
                      type: object
                    statusContext:
                      description: StatusContext is the run of the container that
                        the request was admitted for.
                      properties:
                        containerID:
                          description: ContainerID is the ID in the pod's status.
                          type: string
                        restartCount:
                          description: RestartCount is the count in the pod's status.
                          format: int32
                          type: integer
                      required:
                      - containerID
                      - restartCount
                      type: object
                  required:
                  - name
                  type: object
                type: array
              podName:
                description: PodName names a pod in the request's namespace.
                type: string
              strategy:
                description: Strategy says how they are stopped, and when they count
                  as back.
                properties:
                  failurePolicy:
                    description: |-
                      FailurePolicy is Fail, the default, to end the request at a container that
                      cannot be stopped, or Ignore to go on with the next.
                    type: string
                  forceRecreate:
                    description: ForceRecreate also stops a container that has restarted
                      since the request was made.
                    type: boolean
                  minStartedSeconds:
                    description: MinStartedSeconds is how long a new container must
                      have run to count as succeeded.
                    format: int32
                    type: integer
                  orderedRecreate:
                    description: OrderedRecreate stops a container only once the one
                      before has succeeded or failed.
                    type: boolean
                  terminationGracePeriodSeconds:
                    description: TerminationGracePeriodSeconds is the time for a container's
                      hook and exit; by default the pod's.
                    format: int64
                    type: integer
                  unreadyGracePeriodSeconds:
                    description: |-
                      UnreadyGracePeriodSeconds, if set, makes a pod with readiness gate
                      KruisePodReady unready, and waits this long before the first stop.
                    format: int64
                    type: integer
                type: object
              ttlSecondsAfterFinished:
                description: TTLSecondsAfterFinished deletes the request this long
                  after its completion.
                format: int32
                type: integer
            required:
            - containers
            - podName
            type: object
          status:
            description: Status says how far the request has come.
            properties:
              completionTime:
                description: CompletionTime is when the request completed.
                format: date-time
                pattern: ^[-0-9]+T[:0-9]+(\.[0-9]+)?(Z|[-+]([01][0-9]|2[0-3]):[0-5][0-9])$
                type: string
              conditions:
                description: Conditions holds PreRecreateGrace once the pod has begun
                  to drain.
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
              containerRecreateStates:
                description: ContainerRecreateStates follows the order of spec.containers.
                items:
                  description: RecreateState is the progress of one container.
                  properties:
                    isKilled:
                      description: IsKilled is true once the old container has ended.
                      type: boolean
                    message:
                      description: Message says why the container waits or has failed.
                      type: string
                    name:
                      description: Name is the container's.
                      type: string
                    phase:
                      description: Phase is Pending, Recreating, Succeeded or Failed.
                      type: string
                    stoppedContainerID:
                      description: |-
                        StoppedContainerID is written before the agent stops that container, so
                        that after a crash it never stops the replacement too.
                      type: string
                  required:
                  - name
                  - phase
                  type: object
                type: array
              containerStatusSnapshot:
                description: ContainerStatusSnapshot lists the replacements that have
                  been seen running.
                items:
                  description: RecreateSnapshot is what the pod's status says of a
                    replacement container.
                  properties:
                    containerID:
                      description: ContainerID is the ID in the pod's status.
                      type: string
                    name:
                      description: Name is the container's.
                      type: string
                    ready:
                      description: Ready is the container's readiness.
                      type: boolean
                    restartCount:
                      description: RestartCount is the count in the pod's status.
                      format: int32
                      type: integer
                  required:
                  - name
                  - ready
                  - restartCount
                  type: object
                type: array
              message:
                description: Message says why the request is held up, or ended early.
                type: string
              phase:
                description: |-
                  Phase is Pending while another request has the pod, then Recreating, then
                  Completed. Only the containers' states tell success from failure.
                type: string
            required:
            - phase
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
