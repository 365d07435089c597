package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"refit.dev/refit/deploy"
)

type schema = apiextensionsv1.JSONSchemaProps

func apiPages() (map[string]*page, error) {
	crds, err := deploy.CRDs()
	index := newPage("Reference")
	index.paragraph("[Flags](flags.md), [feature gates](gates.md), and the fields of each kind in its stored version. For another version, use `kubectl explain --api-version`.")
	index.table("Kind", "Group", "Versions", "Scope", "Short names")
	pages, described := map[string]*page{"README.md": index}, places{}
	for _, crd := range crds {
		names, file := crd.Spec.Names, crd.Spec.Names.Singular+".md"
		var versions []string
		for _, version := range crd.Spec.Versions {
			if versions = append(versions, version.Name); version.Storage {
				root := version.Schema.OpenAPIV3Schema
				p := newPage(fmt.Sprintf("%s, %s/%s", names.Kind, crd.Spec.Group, version.Name))
				p.paragraph("%s", root.Description)
				p.table("Field", "Type", "Meaning")
				for _, common := range []string{"apiVersion", "kind", "metadata"} {
					delete(root.Properties, common)
				}
				described.fields(p, fmt.Sprintf("[%s](%s)", names.Kind, file), "", root)
				pages[file] = p
			}
		}
		index.row(fmt.Sprintf("[%s](%s)", names.Kind, file), crd.Spec.Group, strings.Join(versions, ", "), string(crd.Spec.Scope), strings.Join(names.ShortNames, ", "))
	}
	return pages, err
}

// places says where a set of fields is described, by its JSON, so that none is described twice.
type places map[string]string

func (described places) fields(p *page, link, prefix string, object *schema) {
	for _, name := range slices.Sorted(maps.Keys(object.Properties)) {
		field := object.Properties[name]
		inner, suffix := elementOf(&field)
		path, kind, meaning := prefix+name, typeOf(inner)+suffix, field.Description
		if slices.Contains(object.Required, name) {
			kind += ", required"
		}
		if field.Default != nil {
			meaning += " Default: " + code(string(field.Default.Raw)) + "."
		}
		key, _ := json.Marshal(inner.Properties) // it was read from JSON
		if place, repeated := described[string(key)]; repeated && len(inner.Properties) > 0 {
			p.row(code(path), kind, meaning+" Fields as in "+place+".")
			continue
		}
		described[string(key)] = link + " " + code(path)
		p.row(code(path), kind, meaning)
		described.fields(p, link, path+suffix+".", inner)
	}
}

// elementOf looks through lists and maps.
func elementOf(field *schema) (inner *schema, suffix string) {
	switch {
	case field.Items != nil:
		inner, suffix = elementOf(field.Items.Schema)
		return inner, "[]" + suffix
	case field.AdditionalProperties != nil && field.AdditionalProperties.Schema != nil:
		inner, suffix = elementOf(field.AdditionalProperties.Schema)
		return inner, "{}" + suffix
	}
	return field, ""
}

func typeOf(field *schema) string {
	switch {
	case field.XIntOrString:
		return "integer or string"
	case field.Type == "":
		return "any"
	}
	return field.Type
}
