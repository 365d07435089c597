package pods

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	"gomodules.xyz/jsonpatch/v2"
)

// patch carries the edits of a typed pod over to the submitted one, which may
// have fields that the type lacks. A general diff compares lists by position: a
// sidecar put first would inherit the unknown fields of the app container.
type patch []jsonpatch.Operation

var escapePointer = strings.NewReplacer("~", "~0", "/", "~1")

func (p *patch) set(op, path string, value json.RawMessage) {
	*p = append(*p, jsonpatch.NewOperation(op, path, value))
}

func (p *patch) remove(path string) { *p = append(*p, jsonpatch.NewOperation("remove", path, nil)) }

func (p *patch) compare(path string, submitted, before, after json.RawMessage) error {
	all := func(opening string) bool {
		return bytes.HasPrefix(submitted, []byte(opening)) && bytes.HasPrefix(before, []byte(opening)) && bytes.HasPrefix(after, []byte(opening))
	}
	switch {
	case bytes.Equal(before, after):
	case all("{"):
		return p.compareObjects(path, submitted, before, after)
	case all("["):
		return p.compareLists(path, submitted, before, after)
	default:
		p.set("replace", path, after)
	}
	return nil
}

func decodeAll[T any](submitted, before, after json.RawMessage) (s, b, a T, err error) {
	err = errors.Join(json.Unmarshal(submitted, &s), json.Unmarshal(before, &b), json.Unmarshal(after, &a))
	return s, b, a, err
}

func (p *patch) compareObjects(path string, submittedText, beforeText, afterText json.RawMessage) error {
	submitted, before, after, err := decodeAll[map[string]json.RawMessage](submittedText, beforeText, afterText)
	if err != nil {
		return err
	}
	for _, key := range slices.Sorted(maps.Keys(before)) {
		if after[key] == nil && submitted[key] != nil {
			p.remove(path + "/" + escapePointer.Replace(key))
		}
	}
	for _, key := range slices.Sorted(maps.Keys(after)) {
		if bytes.Equal(before[key], after[key]) {
			continue
		}
		inner := path + "/" + escapePointer.Replace(key)
		if submitted[key] == nil {
			p.set("add", inner, after[key])
		} else if err := p.compare(inner, submitted[key], before[key], after[key]); err != nil {
			return err
		}
	}
	return nil
}

func (p *patch) compareLists(path string, submittedText, beforeText, afterText json.RawMessage) error {
	submitted, before, after, err := decodeAll[[]json.RawMessage](submittedText, beforeText, afterText)
	if err != nil {
		return err
	}
	places := map[string][]int{}
	for i, item := range before {
		id := identity(item)
		places[id] = append(places[id], i)
	}
	// The items of before from next on still follow, in order, those that are done.
	next := 0
	for done, item := range after {
		at, id := path+"/"+strconv.Itoa(done), identity(item)
		if len(places[id]) == 0 {
			p.set("add", at, item)
			continue
		}
		was := places[id][0]
		places[id] = places[id][1:]
		for ; next < was; next++ {
			p.remove(at)
		}
		if was < next {
			// It was removed on the way, and comes back with all its fields.
			p.set("add", at, submitted[was])
		} else {
			next++
		}
		if err := p.compare(at, submitted[was], before[was], item); err != nil {
			return err
		}
	}
	for ; next < len(before); next++ {
		p.remove(path + "/" + strconv.Itoa(len(after)))
	}
	return nil
}

// identity is an item's name, or else its whole text.
func identity(item json.RawMessage) string {
	var named struct {
		Name string `json:"name"`
	}
	if json.Unmarshal(item, &named) == nil && named.Name != "" {
		return "name " + named.Name
	}
	return string(item)
}
