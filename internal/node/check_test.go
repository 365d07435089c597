package node

import (
	"net/http"
	"net/url"
	"strings"
	"testing"
)

func TestAProxyIsNamedWithoutItsPassword(t *testing.T) {
	finding := proxy("https://control.test:6443", http.ProxyURL(&url.URL{Host: "proxy.test:3128", User: url.UserPassword("me", "sesame")}))
	if finding.Level != Warning || finding.Detail != "requests to control.test:6443 go through proxy.test:3128" || !strings.Contains(finding.Remedy, "add control.test to NO_PROXY") {
		t.Errorf("%+v", finding)
	}
}
