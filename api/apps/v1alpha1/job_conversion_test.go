package v1alpha1_test

import (
	"fmt"
	"testing"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1alpha1"
	"refit.dev/refit/api/apps/v1beta1"
)

func TestBroadcastJobsConvertWithoutLoss(t *testing.T) {
	imageKindRoundTrips[v1alpha1.BroadcastJob, v1beta1.BroadcastJob](t)
}

func convertCron(t *testing.T, beta *v1beta1.AdvancedCronJob) (*v1alpha1.AdvancedCronJob, *v1beta1.AdvancedCronJob) {
	t.Helper()
	alpha, back := &v1alpha1.AdvancedCronJob{}, &v1beta1.AdvancedCronJob{}
	if err := alpha.ConvertFrom(beta); err != nil {
		t.Fatal(err)
	}
	if err := sent(t, alpha).ConvertTo(back); err != nil {
		t.Fatal(err)
	}
	return alpha, back
}

func TestAnyCronSurvivesTheOtherVersion(t *testing.T) {
	for seed := range int64(seeds) {
		beta := random[v1beta1.AdvancedCronJob](t, seed)
		_, back := convertCron(t, beta)
		same(t, fmt.Sprint("v1beta1 of seed ", seed), beta, back)

		alpha := random[v1alpha1.AdvancedCronJob](t, seed)
		if err := alpha.ConvertTo(beta); err != nil {
			t.Fatal(err)
		}
		again, _ := convertCron(t, sent(t, beta))
		same(t, fmt.Sprint("v1alpha1 of seed ", seed), alpha, again)
	}
}

func TestACronsAnnotationNeverBecomesATemplateByItself(t *testing.T) {
	for _, text := range []string{"", "{", "null", `{"imageListPullJobTemplate":1}`, `{"imageListPullJobTemplate":{}}`} {
		beta := &v1beta1.AdvancedCronJob{}
		beta.Annotations = map[string]string{pub.BetaFieldsAnnotation: text}
		if _, back := convertCron(t, beta); back.Spec.Template.ImageListPullJobTemplate != nil {
			t.Errorf("%q became a template", text)
		}
	}
}
