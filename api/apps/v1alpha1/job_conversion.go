package v1alpha1

import (
	"encoding/json"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/conversion"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
)

// cronBetaFields is what an AdvancedCronJob carries in pub.BetaFieldsAnnotation.
//
// +kubebuilder:object:generate=false
type cronBetaFields struct {
	ImageListPullJobTemplate *pub.ImageListPullJobTemplate `json:"imageListPullJobTemplate"`
}

// ConvertTo fills in the v1beta1 form.
func (j *BroadcastJob) ConvertTo(hub conversion.Hub) error {
	to, ok := hub.(*v1beta1.BroadcastJob)
	if !ok {
		return fmt.Errorf("cannot convert %T to %T", j, hub)
	}
	from := j.DeepCopy()
	to.ObjectMeta, to.Spec, to.Status = from.ObjectMeta, from.Spec, from.Status
	return nil
}

// ConvertFrom fills in the object from its v1beta1 form.
func (j *BroadcastJob) ConvertFrom(hub conversion.Hub) error {
	original, ok := hub.(*v1beta1.BroadcastJob)
	if !ok {
		return fmt.Errorf("cannot convert %T to %T", hub, j)
	}
	from := original.DeepCopy()
	j.ObjectMeta, j.Spec, j.Status = from.ObjectMeta, from.Spec, from.Status
	return nil
}

// ConvertTo fills in the v1beta1 form. An annotation that is no template stays
// an annotation, and admission then misses the template.
func (c *AdvancedCronJob) ConvertTo(hub conversion.Hub) error {
	to, ok := hub.(*v1beta1.AdvancedCronJob)
	if !ok {
		return fmt.Errorf("cannot convert %T to %T", c, hub)
	}
	from := c.DeepCopy()
	to.ObjectMeta, to.Status = from.ObjectMeta, from.Status
	to.Spec = v1beta1.AdvancedCronJobSpec{
		CronPolicy: from.Spec.CronPolicy,
		Template:   v1beta1.CronJobTemplate{CronPodJobTemplates: from.Spec.Template.CronPodJobTemplates},
	}
	if carried := carriedImageTemplate(to.Annotations); carried != nil {
		to.Spec.Template.ImageListPullJobTemplate = carried
		delete(to.Annotations, pub.BetaFieldsAnnotation)
	}
	return nil
}

// ConvertFrom fills in the object from its v1beta1 form.
func (c *AdvancedCronJob) ConvertFrom(hub conversion.Hub) error {
	original, ok := hub.(*v1beta1.AdvancedCronJob)
	if !ok {
		return fmt.Errorf("cannot convert %T to %T", hub, c)
	}
	from := original.DeepCopy()
	c.ObjectMeta, c.Status = from.ObjectMeta, from.Status
	c.Spec = AdvancedCronJobSpec{
		CronPolicy: from.Spec.CronPolicy,
		Template:   CronJobTemplate{CronPodJobTemplates: from.Spec.Template.CronPodJobTemplates},
	}
	if carriedImageTemplate(c.Annotations) != nil {
		// Pasted into a v1beta1 object, it would come back as a template.
		delete(c.Annotations, pub.BetaFieldsAnnotation)
	}
	if template := from.Spec.Template.ImageListPullJobTemplate; template != nil {
		encoded, err := json.Marshal(cronBetaFields{template})
		if err != nil {
			return fmt.Errorf("encoding the image template: %w", err)
		}
		metav1.SetMetaDataAnnotation(&c.ObjectMeta, pub.BetaFieldsAnnotation, string(encoded))
	}
	return nil
}

func carriedImageTemplate(annotations map[string]string) *pub.ImageListPullJobTemplate {
	var fields cronBetaFields
	if json.Unmarshal([]byte(annotations[pub.BetaFieldsAnnotation]), &fields) != nil {
		return nil
	}
	return fields.ImageListPullJobTemplate
}
