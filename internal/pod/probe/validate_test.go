package probe

import (
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"refit.dev/refit/api/apps/v1alpha1"
)

func TestValidation(t *testing.T) {
	type (
		spec  = v1alpha1.PodProbeMarkerSpec
		probe = v1alpha1.PodContainerProbe
	)
	first := func(edit func(*probe)) func(*spec) { return func(s *spec) { edit(&s.Probes[0]) } }
	get := func(edit func(*corev1.HTTPGetAction)) func(*spec) {
		return first(func(p *probe) {
			p.Probe.ProbeHandler = corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Path: "/", Port: intstr.FromString("web")}}
			edit(p.Probe.HTTPGet)
		})
	}
	for name, c := range map[string]struct {
		edit func(*spec)
		want string
	}{
		"no scheme":           {get(func(*corev1.HTTPGetAction) {}), ""},
		"only a condition":    {first(func(p *probe) { p.MarkerPolicy = nil }), ""},
		"no conditions":       {func(s *spec) { s.Probes[0].PodConditionType, s.Probes[1].PodConditionType = "", "" }, ""},
		"empty selector":      {func(s *spec) { s.Selector.MatchLabels = nil }, "spec.selector"},
		"no probes":           {func(s *spec) { s.Probes = nil }, "at least one probe"},
		"too many probes":     {func(s *spec) { s.Probes = slices.Repeat(s.Probes, 33) }, "at most 64"},
		"long probe":          {first(func(p *probe) { p.Probe.Exec.Command[0] = strings.Repeat("x", 1<<14) }), "16384 bytes"},
		"no name":             {first(func(p *probe) { p.Name = "" }), "[0].name"},
		"separator":           {first(func(p *probe) { p.Name = "a#b" }), "[0].name"},
		"reserved name":       {first(func(p *probe) { p.Name = "Ready" }), "[0].name"},
		"repeated name":       {first(func(p *probe) { p.Name = "y" }), "[1].name"},
		"no container":        {first(func(p *probe) { p.ContainerName = "" }), "containerName"},
		"only grpc":           {first(func(p *probe) { p.Probe.Exec, p.Probe.GRPC = nil, &corev1.GRPCAction{Port: 1} }), "must specify a handler"},
		"two handlers":        {first(func(p *probe) { p.Probe.TCPSocket = &corev1.TCPSocketAction{Port: intstr.FromInt32(1)} }), "more than 1"},
		"no command":          {first(func(p *probe) { p.Probe.Exec.Command = nil }), "exec.command"},
		"negative period":     {first(func(p *probe) { p.Probe.PeriodSeconds = -1 }), "periodSeconds"},
		"host":                {get(func(g *corev1.HTTPGetAction) { g.Host = "example.com" }), "host field in probes is not allowed"},
		"port number":         {get(func(g *corev1.HTTPGetAction) { g.Port = intstr.FromInt32(65536) }), "httpGet.port"},
		"port name":           {get(func(g *corev1.HTTPGetAction) { g.Port = intstr.FromString("80") }), "httpGet.port"},
		"no path":             {get(func(g *corev1.HTTPGetAction) { g.Path = "" }), "httpGet.path"},
		"bad path":            {get(func(g *corev1.HTTPGetAction) { g.Path = "/%zz" }), "httpGet.path"},
		"scheme":              {get(func(g *corev1.HTTPGetAction) { g.Scheme = "FTP" }), "httpGet.scheme"},
		"header":              {get(func(g *corev1.HTTPGetAction) { g.HTTPHeaders = []corev1.HTTPHeader{{Name: "a b"}} }), "httpHeaders[0].name"},
		"no marks":            {first(func(p *probe) { p.PodConditionType, p.MarkerPolicy = "", nil }), "podConditionType or markerPolicy"},
		"bad condition":       {first(func(p *probe) { p.PodConditionType = "a b" }), "[0].podConditionType"},
		"sidecars' condition": {first(func(p *probe) { p.PodConditionType = "SidecarSetUpgradable" }), "reserved"},
		"reserved condition":  {first(func(p *probe) { p.PodConditionType = "DisruptionTarget" }), "reserved"},
		"repeated condition":  {first(func(p *probe) { p.PodConditionType = "test/y" }), "[1].podConditionType"},
		"unknown state":       {first(func(p *probe) { p.MarkerPolicy[0].State = "Unknown" }), "markerPolicy[0].state"},
		"repeated state":      {first(func(p *probe) { p.MarkerPolicy[0].State = "Failed" }), "markerPolicy[1].state"},
		"empty policy":        {first(func(p *probe) { p.MarkerPolicy[1].Labels = nil }), "labels or annotations"},
		"bad label":           {first(func(p *probe) { p.MarkerPolicy[0].Labels["a"] = "b c" }), "markerPolicy[0].labels"},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMarker("m", "x", "y")
			c.edit(&m.Spec)
			faults := checkSpec(&m.Spec)
			if c.want == "" && len(faults) == 0 {
				return
			}
			if c.want == "" || len(faults) != 1 || !strings.Contains(faults[0].Error(), c.want) {
				t.Errorf("got %v, want only %q", faults, c.want)
			}
		})
	}
}
