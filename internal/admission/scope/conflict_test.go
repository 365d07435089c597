package scope

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	admissionclient "k8s.io/client-go/kubernetes/typed/admissionregistration/v1"
	"k8s.io/client-go/rest"
)

func TestAPatchThatNoLongerFitsAChangedConfigurationIsAConflict(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPatch {
			w.WriteHeader(http.StatusUnprocessableEntity)
			return
		}
		fmt.Fprint(w, `{"metadata":{"resourceVersion":"2"}}`)
	}))
	defer server.Close()
	c := configuration{phase: mutating, api: admissionclient.NewForConfigOrDie(&rest.Config{Host: server.URL}).RESTClient()}
	for read, conflict := range map[string]bool{"1": true, "2": false} {
		err := c.patch(t.Context(), &stored{ObjectMeta: metav1.ObjectMeta{ResourceVersion: read}}, nil, nil)
		if err == nil || apierrors.IsConflict(err) != conflict {
			t.Errorf("after reading version %s: %v", read, err)
		}
	}
}
