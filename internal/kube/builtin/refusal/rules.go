package refusal

import (
	"maps"

	"github.com/fieldmerge/fieldmerge/internal/kube/builtin"
)

// rules has the rule of each struct, by the name of its type.
var rules = func() map[string]func(*checker) {
	all := map[string]func(*checker){}
	for _, some := range []map[string]func(*checker){podRules, volumeRules, workloadRules, networkRules, clusterRules, extensionRules} {
		maps.Copy(all, some)
	}
	return all
}()

const (
	admission   = builtin.Admission
	apps        = builtin.Apps
	autoscaling = builtin.Autoscaling
	batch       = builtin.Batch
	core        = builtin.Core
	extensions  = builtin.Extensions
	flowControl = builtin.FlowControl
	networking  = builtin.Networking
	rbac        = builtin.RBAC
	resource    = builtin.Resource
	storage     = builtin.Storage
)
