package main

import (
	"strings"

	"github.com/spf13/pflag"

	"refit.dev/refit/internal/agent"
	"refit.dev/refit/internal/features"
	"refit.dev/refit/internal/manager"
)

func flagsPage() *page {
	p := newPage("Flags")
	p.paragraph("Both programs also take `--kubeconfig` and klog's flags, and the manager [two for its logs](../manager.md#logs). An unknown flag is fatal.")
	managerOptions, agentOptions := manager.DefaultOptions(), agent.DefaultOptions()
	for _, program := range []struct {
		name     string
		addFlags func(*pflag.FlagSet)
	}{{"refit-manager", managerOptions.AddFlags}, {"refit-agent", agentOptions.AddFlags}} {
		p.paragraph("## %s", program.name)
		p.table("Flag", "Default", "Meaning")
		flags := pflag.NewFlagSet(program.name, pflag.ContinueOnError)
		program.addFlags(flags)
		flags.VisitAll(func(f *pflag.Flag) { p.row(code("--"+f.Name), code(f.DefValue), f.Usage) })
	}
	return p
}

func gatesPage() *page {
	p := newPage("Feature gates")
	p.paragraph("[The manager's page](../manager.md#feature-gates) says how to set them.")
	state := map[bool]string{true: "on", false: "off"}
	p.table("Gate", "Default", "Also set by", "When on")
	for _, gate := range features.All() {
		p.row(code(string(gate)), state[features.Gates{}.Enabled(gate)], code(string(gate.Group())), gate.Effect())
	}
	p.paragraph("Some gates overrule others, in this order.")
	p.table("If", "Then so are")
	for _, rule := range features.Rules() {
		var targets []string
		for _, target := range rule.Targets {
			targets = append(targets, code(string(target)))
		}
		p.row(code(string(rule.Cause))+" is "+state[rule.Value], strings.Join(targets, ", "))
	}
	return p
}
