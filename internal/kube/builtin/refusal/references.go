package refusal

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/fieldmerge/fieldmerge/internal/kube/cursor"
	"github.com/fieldmerge/fieldmerge/internal/kube/object"
)

// BrokenReferences returns the fields that name something which the object lacks, and
// which the live object has. Admission may yet supply that, so these are not predicted
// as refusals. They are reason enough not to advise a change.
func (w Write) BrokenReferences() []cursor.Fault {
	old := check(referenceRules, &cursor.Place{Value: w.Live, Type: w.Type}, nil, nil)
	faults := check(referenceRules, &cursor.Place{Value: w.Object, Type: w.Type}, nil, nil)
	return slices.DeleteFunc(faults, func(f cursor.Fault) bool { return slices.ContainsFunc(old, f.Equals) })
}

var referenceRules = map[string]func(*checker){
	apps + "DeploymentSpec":            selectsTemplate,
	apps + "ReplicaSetSpec":            selectsTemplate,
	apps + "DaemonSetSpec":             selectsTemplate,
	apps + "StatefulSetSpec":           selectsTemplate,
	batch + "JobSpec":                  selectsTemplate,
	core + "ReplicationControllerSpec": selectsTemplate,
	core + "PodSpec":                   namesItsParts,
}

func selectsTemplate(c *checker) {
	written := object.Map(c.fields, "selector")
	if c.rootIs("ReplicationController") {
		written = fields{"matchLabels": written}
	}
	var selector metav1.LabelSelector
	if written == nil || runtime.DefaultUnstructuredConverter.FromUnstructured(written, &selector) != nil {
		return
	}
	set := labels.Set{}
	for label := range c.at("template.metadata.labels").Children() {
		set[label.Name], _ = label.Value.(string)
	}
	if matcher, err := metav1.LabelSelectorAsSelector(&selector); err == nil && !matcher.Matches(set) {
		c.report(cursor.Invalid, c.at("template.metadata.labels"), "the selector does not match them")
	}
}

func namesItsParts(c *checker) {
	names := map[string][]any{}
	for _, list := range []string{"volumes", "resourceClaims"} {
		for item := range c.at(list).Children() {
			names[list] = append(names[list], item.Field("name").Value)
		}
	}
	for above := c.Parent; above != nil; above = above.Parent {
		for claim := range above.Field("volumeClaimTemplates").Items() {
			names["volumes"] = append(names["volumes"], claim.Field("metadata").Field("name").Value)
		}
	}
	for _, containers := range []string{"initContainers", "containers"} {
		for container := range c.at(containers).Children() {
			for _, uses := range []struct {
				list *cursor.Place
				of   string
			}{{container.Field("volumeMounts"), "volumes"}, {container.Field("volumeDevices"), "volumes"}, {container.Field("resources").Field("claims"), "resourceClaims"}} {
				for use := range uses.list.Children() {
					if !object.Contains(names[uses.of], use.Field("name").Value) {
						c.report(cursor.Invalid, use.Field("name"), "it is not among the "+uses.of)
					}
				}
			}
		}
	}
}
