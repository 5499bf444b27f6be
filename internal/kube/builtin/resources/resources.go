// Package resources is the discovery data of the built-in kinds: what a
// kube-apiserver with every API enabled says that it serves.
package resources

import (
	_ "embed"
	"encoding/json"
	"sync"
)

// Group is an API group. The core group has no name.
type Group struct {
	Name     string    `json:"name"`
	Versions []Version `json:"versions"` // the preferred one first
}

// Version is one served version of a group.
type Version struct {
	Name      string     `json:"name"`
	Resources []Resource `json:"resources"`
}

// Resource is a collection of objects of one kind.
type Resource struct {
	Plural       string   `json:"plural"`
	Singular     string   `json:"singular"`
	Kind         string   `json:"kind"`
	Namespaced   bool     `json:"namespaced,omitempty"`
	ShortNames   []string `json:"shortNames,omitempty"`
	Categories   []string `json:"categories,omitempty"`
	Verbs        []string `json:"verbs"`
	Subresources []string `json:"subresources,omitempty"`
}

// Written by conformance/genbuiltin.
//
//go:embed resources.json
var table []byte

var decoded = sync.OnceValue(func() []Group {
	var groups []Group
	if err := json.Unmarshal(table, &groups); err != nil {
		panic("the embedded resource table is damaged: " + err.Error())
	}
	return groups
})

// Builtin returns the groups in the server's order of priority. The result is
// shared: callers must not change it.
func Builtin() []Group { return decoded() }
