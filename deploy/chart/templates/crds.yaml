{{- /* Templates, because Helm never upgrades what is in a chart's crds folder. */}}
{{- range $path, $_ := .Files.Glob "definitions/*.yaml" }}
{{- $crd := $.Files.Get $path | fromYaml }}
{{- $annotations := dict "helm.sh/resource-policy" "keep" }}
{{- with dig "conversion" "webhook" nil $crd.spec }}
  {{- $annotations = merge $annotations ($.Values.externalCerts.annotations | default dict) }}
  {{- $live := dict }}
  {{- if $.Values.externalManager }}
    {{- $live = lookup $crd.apiVersion $crd.kind "" $crd.metadata.name | dig "spec" "conversion" "webhook" "clientConfig" dict }}
  {{- end }}
  {{- $_ := set . "clientConfig" (include "refit.clientConfig" (dict "root" $ "path" .clientConfig.service.path "live" $live) | fromYaml) }}
{{- end }}
{{- $_ := set $crd.metadata "annotations" $annotations }}
{{- $_ := set $crd.metadata "labels" (include "refit.labels" $ | fromYaml) }}
---
{{ toYaml $crd }}
{{- end }}
