# The manager fills in caBundle for the entries whose names end in .kb.io.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: kruise-validating-webhook-configuration
webhooks:
- name: vcloneset.kb.io
  admissionReviewVersions: [v1, v1beta1]
  clientConfig:
    service:
      name: kruise-webhook-service
      namespace: kruise-system
      path: /validate-apps-kruise-io-cloneset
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
# Only a set that asked for protection needs the manager in order to be deleted.
- name: vclonesetdelete.kb.io
  admissionReviewVersions: [v1, v1beta1]
  clientConfig:
    service:
      name: kruise-webhook-service
      namespace: kruise-system
      path: /validate-apps-kruise-io-cloneset
      port: 443
  failurePolicy: Fail
  matchPolicy: Equivalent
  sideEffects: None
  timeoutSeconds: 30
  rules:
  - apiGroups: [apps.kruise.io]
    apiVersions: [v1alpha1, v1beta1]
    resources: [clonesets]
    operations: [DELETE]
    scope: "*"
  objectSelector:
    matchExpressions:
    - {key: policy.kruise.io/delete-protection, operator: Exists}
