package revision

import (
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/internal/podtemplate"
)

func parse(t *testing.T, text string) *podtemplate.Template {
	t.Helper()
	template, err := podtemplate.Parse(pub.PodTemplate{JSON: []byte(text)})
	if err != nil {
		t.Fatal(err)
	}
	return template
}

func TestDataAndNamesAreOpenKruises(t *testing.T) {
	data, err := encode(parse(t, `{"spec":{"containers":[{"name":"c","image":"nginx"}]},"metadata":{"labels":{"app":"web"}}}`))
	const want = `{"spec":{"template":{"$patch":"replace","metadata":{"creationTimestamp":null,"labels":{"app":"web"}},` +
		`"spec":{"containers":[{"image":"nginx","name":"c","resources":{}}]}}}}`
	if err != nil || string(data) != want {
		t.Fatalf("got %s, %v", data, err)
	}
	if name := NameFor("web", data, 0); name != "web-6fc8dcdf6b" {
		t.Errorf("name %s", name)
	}
	if name := NameFor(strings.Repeat("a", 253), data, 0); name != strings.Repeat("a", 223)+"-6fc8dcdf6b" {
		t.Errorf("long name %s", name)
	}
}

func TestDataKeepsUnknownFieldsAndOldSpellings(t *testing.T) {
	template := parse(t, `{"spec":{"future":{"on":false},"hostname":"a<b","volumes":[{"name":"v","ephemeral":{"volumeClaimTemplate":{"spec":{}}}}]}}`)
	data, err := encode(template)
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{`"future":{"on":false}`, `a\u003cb`, `"volumeClaimTemplate":{"metadata":{"creationTimestamp":null}`} {
		if !strings.Contains(string(data), want) {
			t.Errorf("%s lacks %s", data, want)
		}
	}
	if decoded, err := decode(data); err != nil || decoded.Digest() != template.Digest() {
		t.Errorf("the template does not survive: %v", err)
	}
}

// stored makes revisions web-a, web-b, ... with those hostnames, numbered from 1.
func stored(t *testing.T, hostnames ...string) (*Workload, []*Revision) {
	w := &Workload{Object: &metav1.ObjectMeta{UID: "web"}}
	var all []*Revision
	for i, hostname := range hostnames {
		all = append(all, &Revision{Template: parse(t, `{"spec":{"hostname":"`+hostname+`"}}`), ControllerRevision: &appsv1.ControllerRevision{
			Revision: int64(i + 1), ObjectMeta: metav1.ObjectMeta{
				Name: "web-" + string(rune('a'+i)), OwnerReferences: []metav1.OwnerReference{{UID: "web", Controller: new(true)}},
			},
		}})
	}
	return w, all
}

func TestChoosingTheUpdateRevision(t *testing.T) {
	for name, c := range map[string]struct {
		hostname, recorded string
		trusted            bool
		want               string
		upToDate           bool
	}{
		"the highest of equals":      {hostname: "x", want: "web-c", upToDate: true},
		"the recorded one of them":   {hostname: "x", recorded: "web-a", want: "web-a", upToDate: true},
		"an older one":               {hostname: "y", recorded: "web-c", want: "web-b"},
		"a trusted one that differs": {hostname: "z", recorded: "web-c", trusted: true, want: "web-c", upToDate: true},
	} {
		w, all := stored(t, "x", "y", "x")
		w.Template, w.UpdateName, w.TrustUpdateName = parse(t, `{"spec":{"hostname":"`+c.hostname+`","affinity":{}}}`), c.recorded, c.trusted
		if h := choose(w, all); h.Update.Name != c.want || h.upToDate(w) != c.upToDate || h.Current != h.Update || h.Inherited != c.trusted {
			t.Errorf("%s: chose %s, up to date %t, inherited %t", name, h.Update.Name, h.upToDate(w), h.Inherited)
		}
	}
}

func TestOnlyUnusedOwnRevisionsBeyondTheLimitGo(t *testing.T) {
	for limit, want := range map[int][]string{-1: {"web-d", "web-e"}, 1: {"web-d"}, 2: nil} {
		w, all := stored(t, "a", "b", "c", "d", "e", "f")
		w.Template, w.CurrentName, w.InUse, w.Limit = all[5].Template, "web-a", sets.New("b"), limit
		all[2].OwnerReferences = nil
		h := choose(w, all)
		var got []string
		for _, r := range h.surplus(w) {
			got = append(got, r.Name)
		}
		if !slices.Equal(got, want) {
			t.Errorf("limit %d: %v, want %v", limit, got, want)
		}
	}
}
