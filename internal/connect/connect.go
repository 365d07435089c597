// Package connect makes a command's client from its kubeconfig.
package connect

import (
	"fmt"
	"time"

	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/internal/apischeme"
)

// requestTimeout outlasts the 30 s that a webhook may take.
const requestTimeout = 45 * time.Second

// Client sends no request yet.
func Client(connection genericclioptions.RESTClientGetter) (client.Client, error) {
	config, err := connection.ToRESTConfig()
	if err != nil {
		return nil, fmt.Errorf("finding the cluster; set KUBECONFIG or give --kubeconfig: %w", err)
	}
	config.QPS, config.WarningHandlerWithContext = -1, rest.NoWarnings{}
	if config.Timeout == 0 {
		config.Timeout = requestTimeout
	}
	return client.New(config, client.Options{Scheme: apischeme.New(), Log: klog.Background()})
}
