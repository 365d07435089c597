package cli

import (
	"context"
	"fmt"

	"refit.dev/refit/internal/cli/access"
	"refit.dev/refit/internal/cli/terminal"
	"refit.dev/refit/internal/install"
)

func printPlan(screen *terminal.Screen, plan *install.Plan) {
	steps := install.Section{Title: "Steps"}
	for i, step := range plan.Steps {
		steps.Lines = append(steps.Lines, fmt.Sprintf("%d. %s", i+1, step.Does))
	}
	var lines []terminal.Line
	for _, section := range append(plan.Sections, steps) {
		if len(section.Lines) > 0 {
			lines = append(lines, nil, terminal.Line{terminal.Strong.Text(section.Title)})
		}
		for _, line := range section.Lines {
			lines = append(lines, terminal.Line{terminal.Plain.Text("  " + line)})
		}
	}
	screen.Print(lines[min(1, len(lines)):]...)
}

func runPlan(ctx context.Context, screen *terminal.Screen, plan *install.Plan) error {
	screen.Print(nil)
	for i, step := range plan.Steps {
		screen.Say(terminal.Faint, "%d/%d %s", i+1, len(plan.Steps), step.Does)
		err := context.Cause(ctx)
		if err == nil {
			err = step.Run(ctx)
		}
		if err != nil {
			// Reworded here, since the usual rewording would drop the advice.
			return fmt.Errorf("step %d: %s\nTo go on from here, run the same command again", i+1, access.Plainly(err).Error())
		}
	}
	return nil
}
