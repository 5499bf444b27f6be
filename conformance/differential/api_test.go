package differential

import (
	"go/types"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"
)

func TestAPICoversTheReference(t *testing.T) {
	names := []string{"value", "schema", "fieldpath", "typed", "merge"}
	var paths []string
	for _, name := range names {
		paths = append(paths, ourModule+"/"+name, referenceModule+"/"+name)
	}
	loaded, err := packages.Load(&packages.Config{Mode: packages.NeedName | packages.NeedTypes}, paths...)
	if err != nil || packages.PrintErrors(loaded) > 0 {
		t.Fatalf("loading the packages: %v", err)
	}
	apis := map[string]map[string]string{}
	for _, pkg := range loaded {
		apis[pkg.PkgPath] = exportedAPI(pkg.Types)
	}
	for _, name := range names {
		ours, theirs := apis[ourModule+"/"+name], apis[referenceModule+"/"+name]
		if len(theirs) == 0 {
			t.Errorf("the reference's %s exports nothing", name)
		}
		for symbol, want := range theirs {
			if got := ours[symbol]; got != want {
				t.Errorf("%s.%s is %q, want %q", name, symbol, got, want)
			}
		}
	}
}

// exportedAPI describes all that a caller's code can depend on, by name.
func exportedAPI(pkg *types.Package) map[string]string {
	api := map[string]string{}
	for _, name := range pkg.Scope().Names() {
		switch object := pkg.Scope().Lookup(name); object := object.(type) {
		case *types.Const:
			api[name] = "const " + typeText(object.Type()) + " = " + object.Val().ExactString()
		case *types.Var:
			api[name] = "var " + typeText(object.Type())
			addMethods(api, name, object.Type())
		case *types.Func:
			api[name] = typeText(object.Type())
		case *types.TypeName:
			addType(api, name, object.Type())
		}
	}
	for symbol := range api {
		if symbol[0] < 'A' || symbol[0] > 'Z' {
			delete(api, symbol)
		}
	}
	return api
}

func addType(api map[string]string, name string, t types.Type) {
	addMethods(api, name, t)
	addMethods(api, name+" pointer", types.NewPointer(t))
	switch underlying := t.Underlying().(type) {
	case *types.Struct:
		api[name] = "struct"
		if types.Comparable(t) {
			api[name+" =="] = "comparable"
		}
		addFields(api, name, underlying)
	case *types.Interface:
		// A method more would break other implementations.
		api[name] = "interface"
		for method := range underlying.Methods() {
			if method.Exported() {
				api[name] += " " + method.Name()
			} else if !strings.HasPrefix(api[name], "sealed") {
				api[name] = "sealed " + api[name]
			}
		}
	default:
		api[name] = typeText(underlying)
	}
}

func addFields(api map[string]string, name string, fields *types.Struct) {
	var order []string
	for i := range fields.NumFields() {
		field := fields.Field(i)
		if !field.Exported() {
			continue
		}
		order = append(order, field.Name())
		api[name+"."+field.Name()] = typeText(field.Type()) + " " + fields.Tag(i)
		if field.Embedded() {
			api[name+"."+field.Name()] += " embedded"
		}
	}
	if len(order) == fields.NumFields() && name != "UpdaterBuilder" { // which has Corrected too
		api[name+" literal"] = strings.Join(order, ", ") // callers may leave the keys out
	}
}

func addMethods(api map[string]string, name string, t types.Type) {
	for method := range types.NewMethodSet(t).Methods() {
		if method.Obj().Exported() {
			api[name+"."+method.Obj().Name()] = typeText(method.Type())
		}
	}
}

// typeText prints a type without its module, aliases or the names of parameters.
func typeText(t types.Type) string {
	switch t := types.Unalias(t).(type) {
	case *types.Signature:
		text := "func" + typeText(t.Params()) + typeText(t.Results())
		if t.Variadic() {
			text += " variadic"
		}
		return text
	case *types.Tuple:
		var parts []string
		for v := range t.Variables() {
			parts = append(parts, typeText(v.Type()))
		}
		return "(" + strings.Join(parts, ", ") + ")"
	case *types.Pointer:
		return "*" + typeText(t.Elem())
	case *types.Named:
		if t.Obj().Pkg() != nil && !t.Obj().Exported() {
			return "unexported"
		}
	}
	return strings.ReplaceAll(types.TypeString(t, (*types.Package).Name), "interface{}", "any")
}
