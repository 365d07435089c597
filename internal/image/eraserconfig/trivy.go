package eraserconfig

import (
	"errors"
	"strings"
	"time"
)

// Trivy is the Trivy scanner's settings.
type Trivy struct {
	// Program and Offline are Refit's additions.
	Program            string `json:"program"`
	Offline            bool   `json:"offline"`
	CacheDir           string `json:"cacheDir"`
	DBRepo             string `json:"dbRepo"`
	DeleteFailedImages bool   `json:"deleteFailedImages"`
	DeleteEOLImages    bool   `json:"deleteEOLImages"`
	Vulnerabilities    struct {
		IgnoreUnfixed   bool     `json:"ignoreUnfixed"`
		Types           []string `json:"types"`
		SecurityChecks  []string `json:"securityChecks"`
		Severities      []string `json:"severities"`
		IgnoredStatuses []string `json:"ignoredStatuses"`
	} `json:"vulnerabilities"`
	Timeout struct {
		PerImage string `json:"perImage"`
		Total    string `json:"total"`
	} `json:"timeout"`

	PerImage time.Duration `json:"-"`
	Total    time.Duration `json:"-"`
}

// ParseTrivy reads components.scanner.config.
func ParseTrivy(text string) (*Trivy, error) {
	t := &Trivy{Program: "trivy", CacheDir: "/var/lib/trivy", DBRepo: "ghcr.io/aquasecurity/trivy-db", DeleteFailedImages: true, DeleteEOLImages: true}
	v := &t.Vulnerabilities
	v.Types, v.SecurityChecks, v.Severities = []string{"os", "library"}, []string{"vuln"}, []string{"CRITICAL", "HIGH", "MEDIUM", "LOW"}
	t.Timeout.PerImage, t.Timeout.Total = "1h", "23h"
	if _, err := decodeYAML([]byte(text), t); err != nil {
		return nil, err
	}
	var bad faults
	t.PerImage, t.Total = bad.duration("timeout.perImage", t.Timeout.PerImage, 0), bad.duration("timeout.total", t.Timeout.Total, 0)
	// Trivy would fail every scan over such a typo, and a failed scan condemns its image.
	bad.oneOf("vulnerabilities.types", v.Types, "os", "library")
	bad.oneOf("vulnerabilities.securityChecks", v.SecurityChecks, "vuln", "secret", "config", "misconfig", "license")
	bad.oneOf("vulnerabilities.severities", v.Severities, "critical", "high", "medium", "low", "unknown")
	bad.oneOf("vulnerabilities.ignoredStatuses", v.IgnoredStatuses,
		"unknown", "not_affected", "affected", "fixed", "under_investigation", "will_not_fix", "fix_deferred", "end_of_life")
	for _, values := range [][]string{v.Types, v.SecurityChecks, v.IgnoredStatuses} {
		for i := range values {
			values[i] = strings.ToLower(values[i])
		}
	}
	return t, errors.Join(bad...)
}

// Patience is how long the scanner may take. One whose settings are not Trivy's gets Trivy's default.
func (s Scanner) Patience() time.Duration {
	t, _ := ParseTrivy(s.Settings)
	if t == nil || t.Total <= 0 {
		t, _ = ParseTrivy("")
	}
	return t.Total + t.PerImage
}
