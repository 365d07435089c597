{{/* What both programs get as --feature-gates. The last value of a gate wins. */}}
{{- define "refit.gateList" -}}
{{- list "ImagePullJobGate=true" .Values.featureGates | compact | join "," -}}
{{- end -}}

{{/* A JSON object that says of every gate whether the programs will find it on. */}}
{{- define "refit.gates" -}}
{{- $table := .Files.Get "gates.yaml" | fromYaml -}}
{{- $known := list "AllAlpha" "AllBeta" -}}
{{- range $table.groups }}{{ $known = concat $known .gates }}{{ end -}}

{{- $asked := dict -}}
{{- range include "refit.gateList" . | splitList "," -}}
  {{- if trim . -}}
    {{- $item := splitn "=" 2 . -}}
    {{- $name := get $table.aliases (trim $item._0) | default (trim $item._0) -}}
    {{- $value := $item._1 | default "" | trim -}}
    {{- if not (has $name $known) -}}
      {{- fail (printf "featureGates: unknown gate %q; the gates are %s" $name (sortAlpha $known | join ", ")) -}}
    {{- else if has $value (list "1" "t" "T" "true" "True" "TRUE") -}}
      {{- $_ := set $asked $name true -}}
    {{- else if has $value (list "0" "f" "F" "false" "False" "FALSE") -}}
      {{- $_ := set $asked $name false -}}
    {{- else -}}
      {{- fail (printf "featureGates: %q needs a value: write %s=true or %s=false" . $name $name) -}}
    {{- end -}}
  {{- end -}}
{{- end -}}

{{- $gates := dict -}}
{{- range $group := $table.groups -}}
  {{- range .gates -}}
    {{- $_ := set $gates . (dig . (dig $group.name $group.default $asked) $asked) -}}
  {{- end -}}
{{- end -}}
{{- range $rule := $table.rules -}}
  {{- if eq (get $gates .cause) .value -}}
    {{- range .targets }}{{ $_ := set $gates . $rule.value }}{{ end -}}
  {{- end -}}
{{- end -}}
{{- toJson $gates -}}
{{- end -}}
