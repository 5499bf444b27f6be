package cli

import (
	"cmp"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/fieldmerge/fieldmerge/openapi"
)

// release is set by the linker in release archives.
var release string

type versionInfo struct {
	Version    string `json:"version"`
	Commit     string `json:"commit,omitempty"`
	Go         string `json:"go"`
	Platform   string `json:"platform"`
	Kubernetes string `json:"kubernetes"`
}

func init() { register(newVersionCommand) }

func newVersionCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "version",
		Short:   "Print the build, and the Kubernetes version of the built-in schemas",
		Example: "  fieldmerge version -o json",
		Args:    cobra.NoArgs,
	}
	output := addOutputFlag(cmd)
	cmd.RunE = func(*cobra.Command, []string) error {
		v := buildVersion()
		if !output.forPeople() {
			return output.format().Write(a.out, v)
		}
		a.printf("fieldmerge %s (%s, %s)\n", v.Version, v.Go, v.Platform)
		if v.Commit != "" {
			a.printf("commit %s\n", v.Commit)
		}
		a.printf("built-in schemas of Kubernetes %s\n", v.Kubernetes)
		return nil
	}
	return cmd
}

func buildVersion() versionInfo {
	v := versionInfo{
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
