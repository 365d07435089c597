package podtemplate

import (
	"strings"
	"testing"
)

const podDefaults = `dnsPolicy: ClusterFirst, restartPolicy: Always, schedulerName: default-scheduler, securityContext: {}, terminationGracePeriodSeconds: 30`

const containerDefaults = `terminationMessagePath: /dev/termination-log, terminationMessagePolicy: File`

func TestDefaultsAreExactlyTheFrozenList(t *testing.T) {
	for name, test := range map[string]struct{ given, want string }{
		"container": {
			`containers: [{name: a, image: "a:1", future: 1, ports: [{containerPort: 80}], env: [{name: E, valueFrom: {fieldRef: {fieldPath: f}}}]}]`,
			`containers: [{name: a, image: "a:1", future: 1, imagePullPolicy: Always, ` + containerDefaults + `,
			  ports: [{containerPort: 80, protocol: TCP}], env: [{name: E, valueFrom: {fieldRef: {fieldPath: f, apiVersion: v1}}}]}]`,
		},
		"probes and handlers": {
			`containers: [{startupProbe: {httpGet: {port: 1}, periodSeconds: 0, failureThreshold: 9}, lifecycle: {preStop: {httpGet: {port: 1, path: /x}}}}]`,
			`containers: [{imagePullPolicy: Always, ` + containerDefaults + `, lifecycle: {preStop: {httpGet: {port: 1, path: /x, scheme: HTTP}}},
			  startupProbe: {httpGet: {port: 1, path: /, scheme: HTTP}, timeoutSeconds: 1, periodSeconds: 10, successThreshold: 1, failureThreshold: 9}}]`,
		},
		"quantities": {
			`overhead: {cpu: 0.0001}, containers: [{resources: {limits: {cpu: 0.5, memory: 1024Mi}, requests: {cpu: 1500u}}}]`,
			`overhead: {cpu: 1m}, containers: [{imagePullPolicy: Always, ` + containerDefaults + `, resources: {limits: {cpu: 0.5, memory: 1024Mi}, requests: {cpu: 2m}}}]`,
		},
		"volumes": {
			`volumes: [{name: a}, {name: b, future: {}}, {hostPath: {path: /}}, {secret: {}}, {configMap: {defaultMode: 0}}, {iscsi: {}},
			  {downwardAPI: {items: [{fieldRef: {}}]}}, {projected: {sources: [{serviceAccountToken: {}}, {downwardAPI: {items: [{fieldRef: {}}]}}]}}]`,
			`volumes: [{name: a, emptyDir: {}}, {name: b, future: {}}, {hostPath: {path: /, type: ""}}, {secret: {defaultMode: 420}}, {configMap: {defaultMode: 0}}, {iscsi: {}},
			  {downwardAPI: {defaultMode: 420, items: [{fieldRef: {apiVersion: v1}}]}},
			  {projected: {defaultMode: 420, sources: [{serviceAccountToken: {expirationSeconds: 3600}}, {downwardAPI: {items: [{fieldRef: {apiVersion: v1}}]}}]}}]`,
		},
		"wrong shapes": {
			`containers: [7, null], initContainers: x, volumes: {a: b}, overhead: {cpu: [1]}`,
			`containers: [7, null], initContainers: x, volumes: {a: b}, overhead: {cpu: [1]}`,
		},
	} {
		template := treeOf(t, strings.ReplaceAll(`spec: {`+test.given+`}`, "\t", ""))
		want := treeOf(t, strings.ReplaceAll(`spec: {`+podDefaults+`, `+test.want+`}`, "\t", ""))
		for range 2 {
			Default(template, DefaultOptions{})
			same(t, name, want, template)
		}
	}
}

func TestInitContainersPullByTag(t *testing.T) {
	digest := "@sha256:" + strings.Repeat("a", 64)
	for image, want := range map[string]string{
		"app": "Always", "lab.test:5000/app": "Always", "app:latest": "Always", "app:latest" + digest: "Always",
		"app:1": "IfNotPresent", "app" + digest: "IfNotPresent", "Not An Image": "IfNotPresent",
	} {
		container := Tree{"image": image}
		Default(Tree{"spec": Tree{"initContainers": []any{container}}}, DefaultOptions{})
		same[any](t, image, want, container["imagePullPolicy"])
	}
}

func TestHostPortsNeedTheOptionAndTheHostNetwork(t *testing.T) {
	for _, option := range []bool{false, true} {
		for _, hostNetwork := range []bool{false, true} {
			port := Tree{"containerPort": int64(80)}
			Default(Tree{"spec": Tree{"hostNetwork": hostNetwork, "containers": []any{Tree{"ports": []any{port}}}}}, DefaultOptions{HostPorts: option})
			same(t, "hostPort is set", option && hostNetwork, port["hostPort"] == int64(80))
		}
	}
}

func TestSettleKeepsWhatIsStoredUnlessTheMeaningChanges(t *testing.T) {
	const (
		plain     = `{template: {spec: {hostname: a}}, volumeClaimTemplates: [{spec: {resources: {requests: {storage: 1024Mi}}}}]}`
		respelled = `{template: {metadata: {}, spec: {hostname: a}}, volumeClaimTemplates: [{spec: {resources: {requests: {storage: 1Gi}}}}]}`
		defaulted = `{template: {spec: {hostname: a, ` + podDefaults + `}},
  volumeClaimTemplates: [{spec: {resources: {requests: {storage: 1024Mi}}}, status: {phase: Pending}}]}`
		inherited = `{template: {metadata: {creationTimestamp: null}, spec: {hostname: a, ` + podDefaults + `}},
  volumeClaimTemplates: [{metadata: {creationTimestamp: null}, spec: {resources: {requests: {storage: 1Gi}}}, status: {phase: Pending}}]}`
		other = `{template: {spec: {hostname: b}}, volumeClaimTemplates: [{spec: {resources: {requests: {storage: 2Gi}}}}]}`
	)
	for name, test := range map[string]struct {
		stored, want string
		options      *DefaultOptions
	}{
		"creation":                {`null`, defaulted, &DefaultOptions{}},
		"creation, no defaults":   {`null`, plain, nil},
		"stored without defaults": {respelled, respelled, &DefaultOptions{}},
		"stored with defaults":    {inherited, inherited, &DefaultOptions{}},
		"a real change":           {other, defaulted, &DefaultOptions{}},
		"stored unreadable":       {`{template: 1, volumeClaimTemplates: x}`, defaulted, &DefaultOptions{}},
	} {
		spec := treeOf(t, plain)
		Settle(spec, treeOf(t, test.stored), test.options)
		same(t, name, treeOf(t, test.want), spec)
	}
}
