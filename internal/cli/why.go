package cli

import (
	"context"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/duration"

	"refit.dev/refit/internal/cli/access"
	"refit.dev/refit/internal/cli/terminal"
	"refit.dev/refit/internal/why"
)

// namesShown is how many pods or nodes of one finding the text names. JSON has all.
const namesShown = 4

func whyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "why KIND/NAME",
		Short:   "Say what an object waits for, and what would free it",
		Long:    "Takes a pod or any of Refit's kinds, and follows each wait to its cause. Nothing is written.",
		Example: "  refit why cloneset/web\n  refit why pod/web-x7k2p -n shop -o json",
	}
	output := outputFlag(cmd)
	onTarget(cmd, access.Kinds(), func(ctx context.Context, cluster *access.Cluster, target access.Target) error {
		object, err := cluster.Fetch(ctx, target)
		if err != nil {
			return err
		}
		report, err := why.Ask(ctx, cluster, object)
		if err != nil {
			return err
		}
		return emit(cmd, output, report, func(screen *terminal.Screen) { drawReport(screen, report) })
	})
	return cmd
}

func drawReport(screen *terminal.Screen, report why.Report) {
	if len(report.Findings) == 0 {
		screen.Say(terminal.Good, "%s waits for nothing.", report.Object)
	}
	for _, finding := range report.Findings {
		drawFinding(screen, finding, "", "")
	}
	for _, note := range report.Notes {
		screen.Say(terminal.Faint, "%s", note)
	}
}

func drawFinding(screen *terminal.Screen, f why.Finding, indent, lead string) {
	head := terminal.Line{terminal.Faint.Text(indent + lead), terminal.Strong.Text(f.Object + ": "), terminal.Busy.Text(f.Reason)}
	if f.Since != nil {
		head = append(head, terminal.Faint.Text(" for "+duration.HumanDuration(max(time.Since(f.Since.Time), 0))))
	}
	screen.Print(head)
	indent += "  "
	say := func(label string, tone terminal.Tone, text string) {
		if text != "" {
			screen.Print(terminal.Line{terminal.Faint.Text(indent + label), tone.Text(text)})
		}
	}
	say("", terminal.Plain, strings.TrimSpace(f.Message))
	say("pods: ", terminal.Plain, terminal.Few(f.Pods, namesShown))
	say("nodes: ", terminal.Plain, terminal.Few(f.Nodes, namesShown))
	for _, cause := range f.Causes {
		drawFinding(screen, cause, indent, "because ")
	}
	say("fix: ", terminal.Plain, f.Remedy)
	say("  $ ", terminal.Good, f.Command)
}
