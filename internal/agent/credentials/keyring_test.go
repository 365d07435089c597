package credentials

import (
	"slices"
	"strings"
	"testing"
)

func TestPatternsMatchAsTheKubeletsDo(t *testing.T) {
	for _, c := range []struct {
		pattern, repository string
		want                bool
	}{
		{"reg.test", "reg.test/a/b", true},
		{"https://reg.test/v2/", "reg.test/a", true},
		{"*.reg.test", "eu.reg.test/a", true},
		{"*.reg.test", "a.eu.reg.test/a", false},
		{"*.reg.test", "reg.test/a", false},
		{"app*.*.test", "app1.eu.test/a", true},
		{"reg.test", "reg.test.evil.test/a", false},
		{"reg.test", "reg.test:5000/a", false},
		{"reg.test:5000", "reg.test:5000/a", true},
		{"[::1]:5000", "[::1]:5000/a", true},
		{"reg.test/team", "reg.test/team/a", true},
		{"reg.test/team", "reg.test/other/team", false},
		{"https://index.docker.io/v1/", "nginx", true},
		{"docker.io/team", "team/app", true},
		{"docker.io/library", "team/app", false},
		{"docker.io", "localhost/app", false},
		{"docker.io", "reg.test/app", false},
		{"", "nginx", false},
	} {
		if got := Matches(c.pattern, c.repository); got != c.want {
			t.Errorf("%+v: got %t", c, got)
		}
	}
}

func TestTheMostSpecificLoginComesFirst(t *testing.T) {
	keyring, err := ParseConfigJSON([]byte("\ufeff" + `{"auths": {` + "\r\n" + `
		"*.test": {"username": "glob", "password": "1"},
		"reg.test": {"auth": "aG9zdDpwOnc", "username": "ignored"},
		"https://reg.test/team": {"auth": "dGVhbToz"},
		"reg.test/team/app": {},
		"other.test": {"username": "other", "password": "4"}}}`))
	want := []Login{{"team", "3"}, {"host", "p:w"}, {"glob", "1"}}
	if got := keyring.For("reg.test/team/app"); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v and %v, want %v", got, err, want)
	}
}

func TestMalformedCredentialsAreNamedButNotQuoted(t *testing.T) {
	for _, data := range []string{`{"a": hunter2}`, `{"a": "hunter2"}`, `{"a": {"auth": "hunter2"}}`, `{"a": {"password": 2222}}`, ``} {
		if _, err := ParseDockercfg([]byte(data)); err == nil || !strings.Contains(err.Error(), "malformed") || strings.Contains(err.Error(), "hunter") {
			t.Errorf("%s: got %v", data, err)
		}
	}
}
