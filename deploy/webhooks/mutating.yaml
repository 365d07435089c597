# The manager fills in caBundle for the entries whose names end in .kb.io.
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: kruise-mutating-webhook-configuration
webhooks:
- name: mcloneset.kb.io
  admissionReviewVersions: [v1, v1beta1]
  clientConfig:
    service:
      name: kruise-webhook-service
      namespace: kruise-system
      path: /mutate-apps-kruise-io-cloneset
      port: 443
  failurePolicy: Fail
  matchPolicy: Equivalent
  sideEffects: None
  timeoutSeconds: 30
  rules:
  - apiGroups: [apps.kruise.io]
    apiVersions: [v1alpha1, v1beta1]
    resources: [clonesets]
    operations: [CREATE, UPDATE]
    scope: "*"
