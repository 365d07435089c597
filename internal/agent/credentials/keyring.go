// Package credentials finds registry credentials for an image, in the formats
// and by the rules of the kubelet.
package credentials

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net"
	"path"
	"slices"
	"strings"
)

const dockerHub = "docker.io"

// Login is all that is sent to a runtime.
type Login struct {
	Username string `json:"username"`
	Password string `json:"password"`
}

// Entry is a login and the images that it is for.
type Entry struct {
	Pattern string
	Login
}

// Keyring holds entries in the order in which they were found.
type Keyring []Entry

type storedLogin struct {
	Login
	// Auth is user:password in base64, and wins over the other two.
	Auth string `json:"auth"`
}

// ParseConfigJSON reads a config.json. Its errors never quote the data.
func ParseConfigJSON(data []byte) (Keyring, error) {
	var config struct {
		Auths map[string]storedLogin `json:"auths"`
	}
	if err := decode(data, &config); err != nil {
		return nil, err
	}
	return keyringOf(config.Auths)
}

// ParseDockercfg reads the older .dockercfg. Its errors never quote the data.
func ParseDockercfg(data []byte) (Keyring, error) {
	var logins map[string]storedLogin
	if err := decode(data, &logins); err != nil {
		return nil, err
	}
	return keyringOf(logins)
}

func decode[T any](data []byte, into *T) error {
	err := json.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), into)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("malformed JSON at byte %d; it must be one JSON object in UTF-8", syntax.Offset)
	} else if err != nil {
		return errors.New("malformed JSON: a value has the wrong type")
	}
	return nil
}

func keyringOf(logins map[string]storedLogin) (Keyring, error) {
	var keyring Keyring
	for _, pattern := range slices.Sorted(maps.Keys(logins)) {
		stored := logins[pattern]
		if stored.Auth != "" {
			plain, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(strings.TrimSpace(stored.Auth), "="))
			var paired bool
			if stored.Username, stored.Password, paired = strings.Cut(string(plain), ":"); err != nil || !paired {
				return nil, errors.New("malformed auth field: it must be user:password in base64")
			}
		}
		if stored.Login != (Login{}) { // Docker leaves empty entries for its credential helpers
			keyring = append(keyring, Entry{pattern, stored.Login})
		}
	}
	return keyring, nil
}

// For returns the logins for a repository, the most specific first.
func (k Keyring) For(repository string) []Login {
	matching := slices.DeleteFunc(slices.Clone(k), func(entry Entry) bool { return !Matches(entry.Pattern, repository) })
	// Backwards, a longer path comes before its prefix and a name before "*".
	slices.SortStableFunc(matching, func(a, b Entry) int { return cmp.Compare(normalPattern(b.Pattern), normalPattern(a.Pattern)) })
	var logins []Login
	for _, entry := range matching {
		if !slices.Contains(logins, entry.Login) {
			logins = append(logins, entry.Login)
		}
	}
	return logins
}

// Matches compares the host label by label, with globs; the port exactly; and the path as a prefix.
func Matches(pattern, repository string) bool {
	wantedHost, wantedPort, prefix := split(normalPattern(pattern))
	host, port, rest := split(FullName(repository))
	return wantedPort == port && strings.HasPrefix(rest, prefix) &&
		slices.EqualFunc(strings.Split(wantedHost, "."), strings.Split(host, "."), func(glob, label string) bool {
			matched, _ := path.Match(glob, label) // a malformed glob matches nothing
			return matched || glob == label
		})
}

func split(name string) (host, port, rest string) {
	address, rest, _ := strings.Cut(name, "/")
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return address, "", rest
	}
	return host, port, rest
}

// normalPattern drops the scheme and the API version that "docker login" records.
func normalPattern(pattern string) string {
	host, rest, _ := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(pattern, "https://"), "http://"), "/")
	if strings.HasPrefix(rest, "v1/") || strings.HasPrefix(rest, "v2/") {
		rest = rest[len("v1/"):]
	}
	return canonicalHost(host) + "/" + rest
}

func canonicalHost(host string) string {
	if host == "index.docker.io" || host == "registry-1.docker.io" {
		return dockerHub
	}
	return host
}

// FullName spells out the registry of a repository on Docker Hub.
func FullName(repository string) string {
	host, rest, nested := strings.Cut(repository, "/")
	if !nested || !strings.ContainsAny(host, ".:") && host != "localhost" && host == strings.ToLower(host) {
		host, rest = dockerHub, repository
	}
	if host = canonicalHost(host); host == dockerHub && !strings.Contains(rest, "/") {
		rest = "library/" + rest
	}
	return host + "/" + rest
}
