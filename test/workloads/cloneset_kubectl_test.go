package workloads

import (
	"strings"
	"testing"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/test/suite"
)

func TestScaleAndWait(t *testing.T) {
	s := parallel(t)
	s.create(`spec: {progressDeadlineSeconds: 600}`)
	s.kubectl("scale", "clone/web", "--replicas=2")
	s.kubectl("wait", "clone/web", "--for=jsonpath={.status.availableReplicas}=2", "--timeout=1m")
	s.kubectl("wait", "clone/web", "--for=condition=Progressing", "--timeout=1m")
	for _, set := range []client.Object{s.set(), s.alphaView()} {
		var scale autoscalingv1.Scale
		s.Must(api.SubResource("scale").Get(s.Context(), set, &scale))
		suite.Same(s, "scale", autoscalingv1.ScaleStatus{Replicas: 2, Selector: "app=web"}, scale.Status)
	}
	s.Says(s.kubectl("get", "clone", "--output", "wide"), "UPDATED_READY", oldImage, "app=web")
}

func TestEveryFieldIsExplained(t *testing.T) {
	s := parallel(t)
	var walk func(path string, schema apiextensionsv1.JSONSchemaProps)
	walk = func(path string, schema apiextensionsv1.JSONSchemaProps) {
		if schema.Items != nil {
			walk(path+"[]", *schema.Items.Schema)
		}
		for name, field := range schema.Properties {
			// The server itself describes metadata.
			if field.Description == "" && name != "metadata" {
				s.Errorf("%s.%s has no description", path, name)
			}
			walk(path+"."+name, field)
		}
	}
	var crd apiextensionsv1.CustomResourceDefinition
	s.Must(api.Get(s.Context(), client.ObjectKey{Name: "clonesets.apps.kruise.io"}, &crd))
	suite.Same(s, "versions", 2, len(crd.Spec.Versions))
	for _, version := range crd.Spec.Versions {
		walk(version.Name, *version.Schema.OpenAPIV3Schema)
		output := s.kubectl("explain", "cloneset.spec", "--api-version", "apps.kruise.io/"+version.Name)
		s.Says(strings.Join(strings.Fields(output), " "), "Replicas is the number of pods", "Template describes the pods")
	}
}

func TestApplyingAnUnchangedManifestChangesNothing(t *testing.T) {
	t.Parallel()
	const spec = `minReadySeconds: 0,
		template: {spec: {containers: [{name: app, image: "lab.test/app:1", resources: {limits: {cpu: 0.01}}}]}},
		volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1024Mi}}}}]`
	for version, manifest := range map[string]string{
		"alpha": `spec: {updateStrategy: {type: InPlaceIfPossible, paused: false}, ` + spec + `}`,
		"beta":  inBeta + `spec: {updateStrategy: {rollingUpdate: {podUpdatePolicy: InPlaceIfPossible, paused: false}}, ` + spec + `}`,
	} {
		for _, side := range []string{"--server-side=false", "--server-side=true"} {
			t.Run(version+side, func(t *testing.T) {
				s := parallel(t)
				s.apply(manifest, side)
				s.settled()
				s.cleared("Waiting")
				before := s.set()
				s.apply(manifest, side)
				after := s.set()
				if side == "--server-side=false" {
					// The server stamps and reorders the managers after any patch that is not empty.
					after.ManagedFields, after.ResourceVersion = before.ManagedFields, before.ResourceVersion
				}
				suite.Same(s, "the stored set", before, after)
			})
		}
	}
}

// The server converts between the versions of a set's field managers to work
// out what an apply removes.
func TestServerSideApplyRemovesFieldsBesideAManagerOfTheOtherVersion(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct{ first, other, second string }{
		"alpha": {
			`spec: {replicas: 0, updateStrategy: {type: InPlaceIfPossible, partition: 1, inPlaceUpdateStrategy: {gracePeriodSeconds: 5}}}`,
			inBeta + `spec: {scaleStrategy: {excludePreparingDelete: true}}`,
			`spec: {replicas: 0}`,
		},
		"beta": {
			inBeta + `spec: {replicas: 0, scaleStrategy: {excludePreparingDelete: true}, updateStrategy: {rollingUpdate: {
				podUpdatePolicy: InPlaceIfPossible, partition: 1, inPlaceUpdateStrategy: {gracePeriodSeconds: 5}}}}`,
			`spec: {minReadySeconds: 1}`,
			inBeta + `spec: {replicas: 0, scaleStrategy: {excludePreparingDelete: true}}`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := parallel(t)
			s.apply(test.first, "--server-side")
			s.patch(test.other)
			s.apply(test.second, "--server-side")
			stored := s.set()
			rolling := stored.Spec.UpdateStrategy.RollingUpdate
			suite.Same(s, "policy", pub.Recreate, rolling.PodUpdatePolicy)
			suite.Same(s, "partition", "0", rolling.Partition.String())
			suite.Same(s, "has a grace period", false, rolling.InPlaceUpdateStrategy != nil && rolling.InPlaceUpdateStrategy.GracePeriodSeconds != 0)
			suite.Same(s, "excludePreparingDelete", true, stored.Spec.ScaleStrategy.ExcludePreparingDelete)
			suite.Same(s, "annotations", nil, stored.Annotations)
		})
	}
}

func TestATemplateThatNobodyEditedSurvivesARestartAndAScaleOut(t *testing.T) {
	s := alone(t, setup{})
	s.apply(`spec: {replicas: 2}`, "--server-side")
	before, stored := s.settled(), s.set()
	s.restartManager()
	s.apply(`spec: {replicas: 3}`, "--server-side")
	suite.Same(s, "the first pods", before.containers(), s.settled().kept(before).containers())
	suite.Same(s, "template", string(stored.Spec.Template.JSON), string(s.set().Spec.Template.JSON))
	suite.Same(s, "revisions", map[string]int64{stored.Status.UpdateRevision: 1}, s.revisions())
}
