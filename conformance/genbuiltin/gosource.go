package main

import (
	"encoding/json"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	gotypes "go/types"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/fieldmerge/fieldmerge/internal/kube/builtin"
)

// goSource reads the Go types behind OpenAPI definitions. OpenAPI does not say
// which fields are pointers or omitempty, and reading the source, unlike
// importing it, can follow the server's version.
type goSource struct {
	moduleVersion string
	modules       map[string]string            // directories by module path
	packages      map[string]map[string]goType // by import path, then name
}

type goType struct {
	definition ast.Expr
	file       *ast.File
}

func newGoSource(moduleVersion string) *goSource {
	return &goSource{
		moduleVersion: moduleVersion,
		modules:       map[string]string{},
		packages:      map[string]map[string]goType{},
	}
}

// annotate records how each field of a definition is declared in Go.
func (s *goSource) annotate(definition string, stored *builtin.Type) error {
	if stored.Map == nil || len(stored.Map.Fields) == 0 {
		return nil
	}
	// io.k8s.api.apps.v1.Deployment is Deployment in k8s.io/api/apps/v1.
	parts := strings.Split(strings.TrimPrefix(definition, "io.k8s."), ".")
	last := len(parts) - 1
	declared, err := s.fields("k8s.io/"+strings.Join(parts[:last], "/"), parts[last])
	if err != nil {
		return fmt.Errorf("%s: %w", definition, err)
	}
	for i, field := range stored.Map.Fields {
		goField, found := declared[field.Name]
		if !found {
			return fmt.Errorf("%s: the Go type has no field %q", definition, field.Name)
		}
		stored.Map.Fields[i].GoField = goField
	}
	return nil
}

// fields returns a struct's fields by JSON name, those of inlined structs included.
func (s *goSource) fields(importPath, typeName string) (map[string]builtin.GoField, error) {
	types, err := s.types(importPath)
	if err != nil {
		return nil, err
	}
	declared, found := types[typeName]
	if !found {
		return nil, fmt.Errorf("%s declares no type %q", importPath, typeName)
	}
	body, isStruct := declared.definition.(*ast.StructType)
	if !isStruct {
		return s.fields(resolve(importPath, declared.file, declared.definition))
	}
	fields := map[string]builtin.GoField{}
	for _, field := range body.Fields.List {
		if field.Tag == nil {
			continue
		}
		options := strings.Split(reflect.StructTag(strings.Trim(field.Tag.Value, "`")).Get("json"), ",")
		if options[0] == "" {
			inlined, err := s.fields(resolve(importPath, declared.file, field.Type))
			if err != nil {
				return nil, err
			}
			maps.Copy(fields, inlined)
			continue
		}
		_, pointer := field.Type.(*ast.StarExpr)
		omitZero := slices.Contains(options[1:], "omitzero")
		always := !omitZero && !slices.Contains(options[1:], "omitempty")
		fields[options[0]] = builtin.GoField{Pointer: pointer, Always: always, OmitZero: omitZero, Bytes: strings.HasSuffix(gotypes.ExprString(field.Type), "[]byte")}
	}
	return fields, nil
}

// resolve returns the package and name of a type as a file spells it.
func resolve(importPath string, file *ast.File, expression ast.Expr) (packagePath, name string) {
	switch expression := expression.(type) {
	case *ast.Ident:
		return importPath, expression.Name
	case *ast.SelectorExpr:
		qualifier := fmt.Sprint(expression.X)
		for _, imported := range file.Imports {
			path := strings.Trim(imported.Path.Value, `"`)
			if imported.Name != nil && imported.Name.Name == qualifier || imported.Name == nil && filepath.Base(path) == qualifier {
				return path, expression.Sel.Name
			}
		}
	}
	return importPath, ""
}

func (s *goSource) types(importPath string) (map[string]goType, error) {
	if types := s.packages[importPath]; types != nil {
		return types, nil
	}
	parts := strings.SplitN(importPath, "/", 3)
	root, err := s.download(parts[0] + "/" + parts[1])
	if err != nil {
		return nil, err
	}
	names, err := filepath.Glob(filepath.Join(root, parts[2], "*.go"))
	if err != nil {
		return nil, err
	}
	types := map[string]goType{}
	for _, name := range names {
		if strings.Contains(filepath.Base(name), "generated") || strings.HasSuffix(name, "_test.go") {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.SkipObjectResolution)
		if err != nil {
			return nil, err
		}
		for node := range ast.Preorder(file) {
			if spec, isType := node.(*ast.TypeSpec); isType {
				types[spec.Name.Name] = goType{definition: spec.Type, file: file}
			}
		}
	}
	s.packages[importPath] = types
	return types, nil
}

func (s *goSource) download(module string) (dir string, err error) {
	if dir := s.modules[module]; dir != "" {
		return dir, nil
	}
	command := exec.Command("go", "mod", "download", "-json", module+"@"+s.moduleVersion)
	command.Dir = os.TempDir()                                  // outside any module, whose go.sum it would change
	command.Env = append(command.Environ(), "GOTOOLCHAIN=auto") // The newest modules ask for a newer Go.
	output, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w: %s", command, err, output)
	}
	var downloaded struct{ Dir string }
	if err := json.Unmarshal(output, &downloaded); err != nil {
		return "", err
	}
	s.modules[module] = downloaded.Dir
	return downloaded.Dir, nil
}
