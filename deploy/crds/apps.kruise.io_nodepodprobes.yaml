---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: nodepodprobes.apps.kruise.io
spec:
  group: apps.kruise.io
  names:
    kind: NodePodProbe
    listKind: NodePodProbeList
    plural: nodepodprobes
    singular: nodepodprobe
  scope: Cluster
  versions:
  - name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          NodePodProbe holds the probes of the node that it is named after. The manager
          derives its spec from the PodProbeMarkers, and the node's agent writes its status.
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
            description: Spec lists the probes to run.
            properties:
              podProbes:
                description: PodProbes has an entry for each probed pod.
                items:
                  description: PodProbe holds all markers' probes of one pod.
                  properties:
                    IP:
                      description: 'IP is the pod''s address, for information: the
                        agent reads it from the pod.'
                      type: string
                    name:
                      description: Name is the pod's name.
                      type: string
                    namespace:
                      description: Namespace is the pod's namespace.
                      type: string
                    probes:
                      description: Probes run on this pod.
                      items:
                        description: ContainerProbe is one marker's probe, fitted
                          to a pod.
                        properties:
                          containerName:
                            description: ContainerName is the container to probe.
                            type: string
                          name:
                            description: Name is the marker's name, "#" and the probe's
                              name.
                            type: string
                          probe:
                            description: Probe has numbers for ports. A host in it
                              is ignored.
                            properties:
                              exec:
                                description: Exec specifies a command to execute in
                                  the container.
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
                              failureThreshold:
                                description: |-
                                  Minimum consecutive failures for the probe to be considered failed after having succeeded.
                                  Defaults to 3. Minimum value is 1.
                                format: int32
                                type: integer
                              grpc:
                                description: GRPC specifies a GRPC HealthCheckRequest.
                                properties:
                                  mode:
                                    description: |-
                                      mode specifies the connection mode for the gRPC health probe.
                                      Set to "TLS" to use TLS without certificate verification.
                                      Set to "Plaintext" to use a plaintext (insecure) connection explicitly.
                                      If not specified, the probe uses a plaintext (insecure) connection.
                                    type: string
                                  port:
                                    description: Port number of the gRPC service.
                                      Number must be in the range 1 to 65535.
                                    format: int32
                                    type: integer
                                  service:
                                    default: ""
                                    description: |-
                                      Service is the name of the service to place in the gRPC HealthCheckRequest
                                      (see https://github.com/grpc/grpc/blob/master/doc/health-checking.md).

                                      If this is not specified, the default behavior is defined by gRPC.
                                    type: string
                                required:
                                - port
                                type: object
                              httpGet:
                                description: HTTPGet specifies an HTTP GET request
                                  to perform.
                                properties:
                                  host:
                                    description: |-
                                      Host name to connect to, defaults to the pod IP. You probably want to set
                                      "Host" in httpHeaders instead.
                                    type: string
                                  httpHeaders:
                                    description: Custom headers to set in the request.
                                      HTTP allows repeated headers.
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
                              initialDelaySeconds:
                                description: |-
                                  Number of seconds after the container has started before liveness probes are initiated.
                                  More info: https://kubernetes.io/docs/concepts/workloads/pods/pod-lifecycle#container-probes
                                format: int32
                                type: integer
                              periodSeconds:
                                description: |-
                                  How often (in seconds) to perform the probe.
                                  Default to 10 seconds. Minimum value is 1.
                                format: int32
                                type: integer
                              successThreshold:
                                description: |-
                                  Minimum consecutive successes for the probe to be considered successful after having failed.
                                  Defaults to 1. Must be 1 for liveness and startup. Minimum value is 1.
                                format: int32
                                type: integer
                              tcpSocket:
                                description: TCPSocket specifies a connection to a
                                  TCP port.
                                properties:
                                  host:
                                    description: 'Optional: Host name to connect to,
                                      defaults to the pod IP.'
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
                              terminationGracePeriodSeconds:
                                description: |-
                                  Optional duration in seconds the pod needs to terminate gracefully upon probe failure.
                                  The grace period is the duration in seconds after the processes running in the pod are sent
                                  a termination signal and the time when the processes are forcibly halted with a kill signal.
                                  Set this value longer than the expected cleanup time for your process.
                                  If this value is nil, the pod's terminationGracePeriodSeconds will be used. Otherwise, this
                                  value overrides the value provided by the pod spec.
                                  Value must be non-negative integer. The value zero indicates stop immediately via
                                  the kill signal (no opportunity to shut down).
                                  This is a beta field and requires enabling ProbeTerminationGracePeriod feature gate.
                                  Minimum value is 1. spec.terminationGracePeriodSeconds is used if unset.
                                format: int64
                                type: integer
                              timeoutSeconds:
                                description: |-
                                  Number of seconds after which the probe times out.
                                  Defaults to 1 second. Minimum value is 1.
                                  More info: https://kubernetes.io/docs/concepts/workloads/pods/pod-lifecycle#container-probes
                                format: int32
                                type: integer
                            type: object
                        required:
                        - containerName
                        - name
                        - probe
                        type: object
                      type: array
                    uid:
                      description: UID tells the pod from others of the same name.
                      type: string
                  required:
                  - IP
                  - name
                  - namespace
                  - uid
                  type: object
                type: array
            type: object
          status:
            description: Status lists their results.
            properties:
              podProbeStatuses:
                description: PodProbeStatuses has an entry for each pod with a result.
                items:
                  description: PodProbeStatus holds the results of one pod.
                  properties:
                    name:
                      description: Name is the pod's name.
                      type: string
                    namespace:
                      description: Namespace is the pod's namespace.
                      type: string
                    probeStates:
                      description: ProbeStates has an entry for each probe whose container
                        exists.
                      items:
                        description: |-
                          ContainerProbeState is the result of one probe. Its times have a pattern since
                          the format alone admits some that clients cannot read, and one of those would
                          stop them from listing any node's probes.
                        properties:
                          lastProbeTime:
                            description: LastProbeTime is a recent run that gave this
                              state. It may be ten minutes old.
                            format: date-time
                            pattern: ^[-0-9]+T[:0-9]+(\.[0-9]+)?(Z|[-+]([01][0-9]|2[0-3]):[0-5][0-9])$
                            type: string
                          lastTransitionTime:
                            description: LastTransitionTime is when the state last
                              changed.
                            format: date-time
                            pattern: ^[-0-9]+T[:0-9]+(\.[0-9]+)?(Z|[-+]([01][0-9]|2[0-3]):[0-5][0-9])$
                            type: string
                          message:
                            description: Message is the probe's output or error, cut
                              to 1024 bytes.
                            type: string
                          name:
                            description: Name is the marker's name, "#" and the probe's
                              name.
                            type: string
                          state:
                            description: State is Succeeded, Failed or Unknown.
                            type: string
                        required:
                        - name
                        - state
                        type: object
                      type: array
                    uid:
                      description: UID tells the pod from others of the same name.
                      type: string
                  required:
                  - name
                  - namespace
                  - uid
                  type: object
                type: array
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
