package merge_test

import (
	"fmt"

	"github.com/fieldmerge/fieldmerge/fieldpath"
	"github.com/fieldmerge/fieldmerge/merge"
	"github.com/fieldmerge/fieldmerge/typed"
)

// onlyVersion is the converter of an API that has one version.
type onlyVersion struct{}

func (onlyVersion) Convert(object *typed.TypedValue, _ fieldpath.APIVersion) (*typed.TypedValue, error) {
	return object, nil
}

func (onlyVersion) IsMissingVersionError(error) bool { return false }

func deduced(text typed.YAMLObject) *typed.TypedValue {
	object, err := typed.DeducedParseableType.FromYAML(text)
	if err != nil {
		panic(err)
	}
	return object
}

func ExampleUpdater_Apply() {
	updater := merge.Updater{Converter: onlyVersion{}}
	live, managers, _ := updater.Apply(deduced(`{}`), deduced(`{image: web, replicas: 2}`), "v1", nil, "gitops", false)

	_, _, err := updater.Apply(live, deduced(`{replicas: 5}`), "v1", managers, "autoscaler", false)
	fmt.Println(err)

	_, managers, _ = updater.Apply(live, deduced(`{replicas: 5}`), "v1", managers, "autoscaler", true)
	fmt.Println("gitops:", managers["gitops"].Set())
	fmt.Println("autoscaler:", managers["autoscaler"].Set())
	// Output:
	// conflict with "gitops": .replicas
	// gitops: .image
	// autoscaler: .replicas
}

func ExampleUpdater_Update() {
	updater := merge.Updater{Converter: onlyVersion{}}
	_, managers, _ := updater.Update(deduced(`{image: web}`), deduced(`{image: web, paused: true}`), "v1", nil, "operator")
	fmt.Println(managers["operator"].Set())
	// Output: .paused
}
