package refusal

import (
	"slices"

	"github.com/fieldmerge/fieldmerge/internal/kube/builtin"
	"github.com/fieldmerge/fieldmerge/internal/kube/cursor"
	"github.com/fieldmerge/fieldmerge/internal/kube/object"
)

// A server drops a field whose feature gate is off before it validates. Which gates a
// cluster has switched is not known, so such a field is never the cause of a fault.

// gatedInOldest has, by type, the fields that a stock server of the oldest release drops.
var gatedInOldest = map[string][]string{
	core + "PodSpec":              {"hostnameOverride"},
	core + "Container":            {"restartPolicyRules"},
	core + "Lifecycle":            {"stopSignal"},
	core + "EnvVarSource":         {"fileKeyRef"},
	core + "Volume":               {"image"},
	core + "VolumeProjection":     {"clusterTrustBundle", "podCertificate"},
	core + "TypedObjectReference": {"namespace"},

	resource + "ExactDeviceRequest": {"tolerations", "capacity"},
	resource + "DeviceSubRequest":   {"tolerations", "capacity"},
	resource + "DeviceConstraint":   {"distinctAttribute"},
}

// mayBeGated also holds for each field that came after the oldest release.
func mayBeGated(at *cursor.Place) bool {
	if at.Parent == nil || at.Name == "" {
		return false
	}
	typeName := at.Parent.Type.Name()
	t := builtin.Oldest.Named(typeName)
	if t == nil || t.Map == nil || len(t.Map.Fields) == 0 {
		return false
	}
	return slices.Contains(gatedInOldest[typeName], at.Name) || !slices.ContainsFunc(t.Map.Fields, func(f builtin.Field) bool { return f.Name == at.Name })
}

// withoutGated returns both objects as a server with every gate off would store them.
func (w Write) withoutGated() (obj, live map[string]any) {
	obj, live = object.Clone(w.Object), object.Clone(w.Live)
	dropsVolume := false // An image volume goes whole, and its mounts with it.
	isDropped := func(at *cursor.Place) bool {
		dropsVolume = dropsVolume || at.Name == "image" && at.Parent.Type.Name() == core+"Volume"
		return mayBeGated(at)
	}
	for _, v := range []map[string]any{obj, live} {
		cursor.RemoveWhere(w.Type, v, isDropped)
		w.Release.Decode(w.Type.Name(), v)
	}
	for _, v := range []map[string]any{obj, live} {
		cursor.RemoveWhere(w.Type, v, func(at *cursor.Place) bool { return dropsVolume && (at.Name == "volumes" || at.Name == "volumeMounts") })
	}
	return obj, live
}
