//go:build e2e

// Package e2e_test tests Refit as installed from its own image and chart, on real kubelets and containerd.
package e2e_test

import (
	"testing"

	"refit.dev/refit/test/lab"
)

var cluster *lab.Lab

func TestMain(m *testing.M) { lab.Main(m, &cluster) }
