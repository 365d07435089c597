{{- /*
Only namespaced kinds: whoever writes a NodePodProbe or a NodeImage acts on every pod or with every pull secret of a node.
A PodProbeMarker runs commands in its namespace's pods, which edit and admin may do anyway through pods/exec.
*/}}
{{- $read := list }}
{{- $write := list }}
{{- range $path, $_ := .Files.Glob "definitions/*.yaml" }}
  {{- $spec := ($.Files.Get $path | fromYaml).spec }}
  {{- if eq $spec.scope "Namespaced" }}
    {{- $resources := list $spec.names.plural }}
    {{- $scale := list }}
    {{- if dig "subresources" "scale" nil (first $spec.versions) }}{{ $scale = list (printf "%s/scale" $spec.names.plural) }}{{ end }}
    {{- $rule := dict "apiGroups" (list $spec.group) "resources" (concat $resources $scale) }}
    {{- $read = append $read (merge (dict "verbs" (list "get" "list" "watch")) $rule) }}
    {{- $write = append $write (merge (dict "verbs" (list "create" "update" "patch" "delete" "deletecollection")) $rule) }}
  {{- end }}
{{- end }}
{{- /* Kubernetes folds view into edit, and edit into admin. */}}
{{- range $role, $rules := dict "view" $read "edit" $write }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: refit-{{ $role }}
  labels:
    {{- include "refit.labels" $ | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-{{ $role }}: "true"
rules:
{{- range $rules }}
- {{ toJson . }}
{{- end }}
{{- end }}
