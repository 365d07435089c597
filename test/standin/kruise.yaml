# The names, labels and webhooks of an installation of OpenKruise. Its manager may not write the Lease, so it only
# admits and converts, and nothing but a missing right keeps a second manager from leading.
apiVersion: v1
kind: Namespace
metadata: {name: kruise-system, labels: {control-plane: openkruise}}
---
apiVersion: v1
kind: Namespace
metadata: {name: kruise-daemon-config}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: kruise-manager, namespace: kruise-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: kruise-manager-role}
rules:
- {apiGroups: ["*"], resources: ["*"], verbs: [get, list, watch]}
- {apiGroups: [""], resources: [secrets], verbs: [create, patch, update]}
- {apiGroups: [admissionregistration.k8s.io, apiextensions.k8s.io], resources: ["*"], verbs: [patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: kruise-manager-rolebinding}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: kruise-manager-role}
subjects: [{kind: ServiceAccount, name: kruise-manager, namespace: kruise-system}]
---
apiVersion: v1
kind: Secret
metadata: {name: kruise-webhook-certs, namespace: kruise-system}
---
apiVersion: v1
kind: Service
metadata: {name: kruise-webhook-service, namespace: kruise-system}
spec:
  selector: {control-plane: controller-manager}
  ports: [{port: 443, targetPort: 9876}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: kruise-controller-manager, namespace: kruise-system}
spec:
  selector: {matchLabels: {control-plane: controller-manager}}
  template:
    metadata: {labels: {control-plane: controller-manager}}
    spec:
      serviceAccountName: kruise-manager
      containers:
      - name: manager
        image: MANAGER_IMAGE
        command: [/refit-manager]
        args: [--enable-leader-election, "--feature-gates=ImagePullJobGate=true,SidecarTerminator=true", --cloneset-workers=7]
        env: [{name: POD_NAMESPACE, value: kruise-system}]
        readinessProbe: {httpGet: {path: /readyz, port: 8000}, periodSeconds: 1}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: kruise-daemon, namespace: kruise-system}
spec:
  selector: {matchLabels: {control-plane: daemon}}
  template:
    metadata: {labels: {control-plane: daemon}}
    spec:
      containers: [{name: daemon, image: "lab.test/app:1"}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: kruise-mutating-webhook-configuration, annotations: {template: ""}}
webhooks:
- name: mpod.kb.io
  clientConfig: {service: {namespace: kruise-system, name: kruise-webhook-service, path: /mutate-pod}}
  rules: [{apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE]}]
  namespaceSelector: {matchExpressions: [{key: kubernetes.io/metadata.name, operator: NotIn, values: [kube-system, kruise-system, eraser-system]}]}
  sideEffects: None
  admissionReviewVersions: [v1, v1beta1]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: kruise-validating-webhook-configuration, annotations: {template: ""}}
webhooks:
- name: vpod.kb.io
  clientConfig: {service: {namespace: kruise-system, name: kruise-webhook-service, path: /validate-pod}}
  rules: [{apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [UPDATE, DELETE]}]
  namespaceSelector: {matchExpressions: [{key: kubernetes.io/metadata.name, operator: NotIn, values: [kube-system, kruise-system, eraser-system]}]}
  sideEffects: None
  admissionReviewVersions: [v1, v1beta1]
