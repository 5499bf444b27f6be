package cli

import (
	"cmp"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/fieldmerge/fieldmerge/internal/cli/view"
	"github.com/fieldmerge/fieldmerge/openapi"
)

// release is set by the linker in release archives.
var release string

func newVersionCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "version",
		Short:   "Print the build, and the Kubernetes version of the built-in schemas",
		Example: "  fieldmerge version -o json",
		Args:    cobra.NoArgs,
	}
	output := a.addOutputFlag(cmd)
	cmd.RunE = func(*cobra.Command, []string) error { return output.Version(buildVersion()) }
	return cmd
}

func buildVersion() view.Build {
	v := view.Build{
		Version:    release,
		Go:         runtime.Version(),
		Platform:   runtime.GOOS + "/" + runtime.GOARCH,
		Kubernetes: openapi.BuiltinVersion(),
	}
	if build, ok := debug.ReadBuildInfo(); ok {
		v.Version = cmp.Or(v.Version, build.Main.Version)
		for _, setting := range build.Settings {
			if setting.Key == "vcs.revision" {
				v.Commit = setting.Value
			}
		}
	}
	v.Version = cmp.Or(v.Version, "(devel)")
	return v
}
