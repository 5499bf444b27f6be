package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/version"

	"github.com/fieldmerge/fieldmerge/internal/kube/builtin"
	"github.com/fieldmerge/fieldmerge/internal/kube/builtin/resources"
	"github.com/fieldmerge/fieldmerge/internal/kube/object"
	"github.com/fieldmerge/fieldmerge/schema"
	"github.com/fieldmerge/fieldmerge/typed"
)

// modules are k8s.io/api and client-go at one release. They also have versions that
// no server has served for years, so only what changes between two releases counts.
type modules struct {
	*goSource
	release     builtin.Release
	api, client string // folders
	schema      *schema.Schema
}

func readModules(release builtin.Release, source *goSource) (m *modules, err error) {
	m = &modules{goSource: source, release: release}
	if m.api, err = source.download("k8s.io/api"); err != nil {
		return nil, err
	}
	if m.client, err = source.download("k8s.io/client-go"); err != nil {
		return nil, err
	}
	text, err := os.ReadFile(filepath.Join(m.client, "applyconfigurations", "internal", "internal.go"))
	if err != nil {
		return nil, err
	}
	parser, err := typed.NewParser(typed.YAMLObject(strings.Split(string(text), "`")[1]))
	if err != nil {
		return nil, err
	}
	m.schema = &parser.Schema
	return m, nil
}

func (e *embedded) addLaterReleases(oldest *goSource) error {
	previous, err := readModules(builtin.Oldest, oldest)
	for release := builtin.Oldest + 1; release <= builtin.Newest && err == nil; release++ {
		var next *modules
		if next, err = readModules(release, newGoSource(fmt.Sprintf("v0.%d.0", int(release)))); err == nil {
			previous, err = next, e.addRelease(previous, next)
		}
	}
	return err
}

func (e *embedded) addRelease(previous, m *modules) error {
	for _, definition := range m.schema.Types {
		if _, isOld := previous.schema.FindNamedType(definition.Name); !isOld && hasObjectMeta(definition.Atom) {
			if err := e.addKind(m, definition.Name); err != nil {
				return err
			}
		}
	}
	seen := map[string]bool{}
	for i, kind := range e.kinds {
		if kind.Last < previous.release {
			continue
		}
		removed, err := m.hasRemoved(kind.TypeName)
		if err == nil && !removed {
			e.kinds[i].Last = m.release
			err = e.addChangedTypes(previous, m, kind.TypeName, seen)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// splitTypeName turns io.k8s.api.apps.v1.Deployment into apps/v1 and Deployment.
func splitTypeName(typeName string) (folder, name string, inAPI bool) {
	rest, inAPI := strings.CutPrefix(typeName, "io.k8s.api.")
	folder, name = path.Split(strings.ReplaceAll(rest, ".", "/"))
	return path.Clean(folder), name, inAPI
}

// find returns the groups of a pattern's match in a file, or nil without either.
func find(pattern string, file ...string) ([]string, error) {
	text, err := os.ReadFile(filepath.Join(file...))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return regexp.MustCompile(pattern).FindStringSubmatch(string(text)), err
}

func (m *modules) hasRemoved(typeName string) (bool, error) {
	folder, name, inAPI := splitTypeName(typeName)
	if !inAPI {
		return false, nil
	}
	types, err := m.types("k8s.io/api/" + folder)
	if _, declared := types[name]; err != nil || !declared {
		return true, err
	}
	match, err := find(`\*`+name+`\) APILifecycleRemoved\(.*\s+return 1, (\d+)`, m.api, folder, "zz_generated.prerelease-lifecycle.go")
	if match == nil {
		return false, err
	}
	removedIn, _ := builtin.ParseRelease("1." + match[1])
	return removedIn <= m.release, nil
}

// addKind adds a type with metadata, if it has a client. One without is a template.
func (e *embedded) addKind(m *modules, typeName string) error {
	folder, name, _ := splitTypeName(typeName)
	clientFile := filepath.Join(m.client, "kubernetes", "typed", folder, strings.ToLower(name)+".go")
	client, clientErr := find(`gentype\.NewClientWithListAndApply.*\s+"(\w+)",\s+.*\s+.*\s+(namespace)?`, clientFile)
	status, statusErr := find(`\bUpdateStatus\(`, clientFile)
	group, groupErr := find(`GroupName = "(.*)"`, m.api, folder, "register.go")
	if err := errors.Join(clientErr, statusErr, groupErr); err != nil || client == nil {
		return err
	}
	apiVersion := path.Join(group[1], path.Base(folder))
	e.kinds = append(e.kinds, builtin.Kind{APIVersion: apiVersion, Kind: name, TypeName: typeName, First: m.release, Last: m.release})
	resource := resources.Resource{
		Plural: client[1], Singular: strings.ToLower(name), Kind: name, Namespaced: client[2] != "",
		Verbs: []string{"create", "delete", "deletecollection", "get", "list", "patch", "update", "watch"},
	}
	if status != nil {
		resource.Subresources = []string{"status"}
	}
	e.addResource(apiVersion, resource)
	return nil
}

func (e *embedded) addResource(apiVersion string, resource resources.Resource) {
	groupName, versionName := object.SplitAPIVersion(apiVersion)
	at := slices.IndexFunc(e.groups, func(g resources.Group) bool { return g.Name == groupName })
	if at < 0 {
		at, e.groups = len(e.groups), append(e.groups, resources.Group{Name: groupName})
	}
	group := &e.groups[at]
	if at = slices.IndexFunc(group.Versions, func(v resources.Version) bool { return v.Name == versionName }); at < 0 {
		at, group.Versions = len(group.Versions), append(group.Versions, resources.Version{Name: versionName})
	}
	group.Versions[at].Resources = append(group.Versions[at].Resources, resource)
	slices.SortStableFunc(group.Versions, func(a, b resources.Version) int { return version.CompareKubeAwareVersionStrings(b.Name, a.Name) })
}

// addChangedTypes adds an edition of the named type, and of each below it, that is new or has changed.
func (e *embedded) addChangedTypes(previous, m *modules, typeName string, seen map[string]bool) error {
	definition, found := m.schema.FindNamedType(typeName)
	if !found || seen[typeName] {
		return nil
	}
	seen[typeName] = true
	text, err := m.encode(definition)
	var before string
	if old, isOld := previous.schema.FindNamedType(typeName); isOld && err == nil {
		before, err = previous.encode(old)
	}
	if err != nil {
		return err
	}
	if known := e.editions[typeName]; known == nil || text != before && text != known[len(known)-1].json {
		e.editions[typeName] = append(known, edition{m.release, text})
	}
	for _, match := range namedInJSON.FindAllStringSubmatch(text, -1) {
		if err := e.addChangedTypes(previous, m, match[1], seen); err != nil {
			return err
		}
	}
	return nil
}

var namedInJSON = regexp.MustCompile(`"named":"([^"]+)"`)
