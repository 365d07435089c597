package expr_test

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/api/resource"

	"refit.dev/refit/internal/pod/sidecar/expr"
)

func TestExpressionsAreEvaluatedExactly(t *testing.T) {
	for _, c := range []struct{ text, given, want string }{
		{"max(cpu*50%, 100m)", "600m", "300m"},
		{"max(cpu*50%, 100m)", "100m", "100m"},
		{" MIN( cpu , 1.5 ) ", "4", "1500m"},
		{"cpu/3", "1", "333m"},
		{"cpu/3*3", "1", "999m"},
		{"1/3*cpu", "3", "1"},
		{"cpu*0.29", "100", "29"},
		{"1+2*3-4/2", "0", "5"},
		{"(1+2)*-(-cpu)", "100m", "300m"},
		{"10-2-3", "0", "5"},
		{"cpu+.5", "100m", "600m"},
		{"1e3*cpu*1E-2", "1", "10"},
		{"cpu*50%", "1Gi", "512Mi"},
		{"cpu-100Mi", "1Gi", "924Mi"},
		{"cpu+64Mi", "0", "64Mi"},
		{"cpu*2", "100M", "200M"},
		{"max(cpu, 1Ki)", "5", "1Ki"},
		{strings.Repeat("(", expr.MaxDepth) + "cpu" + strings.Repeat(")", expr.MaxDepth), "2", "2"},
	} {
		if got, err := expr.Evaluate(c.text, "cpu", resource.MustParse(c.given)); err != nil || got.String() != c.want {
			t.Errorf("%s at %s is %s, %v; want %s", c.text, c.given, &got, err, c.want)
		}
	}
}

func TestFaultsThatWouldRefuseEveryPodAreFoundAhead(t *testing.T) {
	for text, want := range map[string]string{
		"memory-100Mi":  "",
		"1Gi-memory":    "",
		"memory*memory": "cannot multiply",
		"1/memory":      "cannot divide",
		"memory/(2-2)":  "division by zero",
		"MEMORY*2":      "unknown name",
		"cpu":           "unknown name",
		"100MB":         "unknown unit",
		"-memory":       "negative",
		"1e30":          "larger than",
		"1e999999999":   "exponent",
		"max(1)":        `expected ","`,
		"max(1,2,3)":    `expected ")"`,
		"memory 2":      "expected an operator",
		"memory+":       "at the end",
		strings.Repeat("-", expr.MaxDepth+1) + "1":   "nested more than 32",
		strings.Repeat("1+", expr.MaxLength/2) + "1": "longer than 1024",
	} {
		if err := expr.Check(text, "memory"); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s: got %v, want %q", text, err, want)
		}
	}
}

func TestAnAbsurdQuantityIsRefused(t *testing.T) {
	if _, err := expr.Evaluate("cpu", "cpu", resource.MustParse("1e999999999")); err == nil {
		t.Error("no error")
	}
}

func FuzzEvaluate(f *testing.F) {
	for _, text := range []string{"max(cpu*50%, 100m)", "-(1e3/2.5)+3Gi", "((", "cpu*1e30*1e30"} {
		f.Add(text, int64(600))
	}
	f.Fuzz(func(t *testing.T, text string, milli int64) {
		got, err := expr.Evaluate(text, "cpu", *resource.NewMilliQuantity(milli, resource.BinarySI))
		if err != nil {
			return
		}
		if read, err := resource.ParseQuantity(got.String()); err != nil || read.Cmp(got) != 0 || got.Sign() < 0 {
			t.Errorf("%q gives %s, which reads back as %s, %v", text, &got, &read, err)
		}
	})
}
