package deploy

import (
	"embed"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"refit.dev/refit/internal/version"
)

//go:embed all:chart
var chartFiles embed.FS

// ChartFile is a file of the chart, under its path in the chart.
type ChartFile struct {
	Name string
	Data []byte
}

// ChartVersion is the semantic version of the chart of a release such as v1.2.3.
func ChartVersion(release string) string {
	if release == version.Development {
		return "0.0.0-dev"
	}
	return strings.TrimPrefix(release, "v")
}

// Chart assembles the Helm chart of a release, Chart.yaml first.
func Chart(release string) ([]ChartFile, error) {
	var chart []ChartFile
	for _, part := range []struct {
		files    fs.FS
		from, to string
	}{
		{chartFiles, "chart", ""},
		// Helm would install a folder named crds itself, and never upgrade it.
		{files, "crds", "definitions"},
		{files, "features", "features"},
	} {
		err := fs.WalkDir(part.files, part.from, func(name string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			data, err := fs.ReadFile(part.files, name)
			if name == "chart/Chart.yaml" {
				data = fmt.Appendf(data, "version: %q\nappVersion: %q\n", ChartVersion(release), release)
			}
			chart = append(chart, ChartFile{path.Join(part.to, strings.TrimPrefix(name, part.from+"/")), data})
			return err
		})
		if err != nil {
			return nil, fmt.Errorf("assembling the chart: %w", err)
		}
	}
	return chart, nil
}
