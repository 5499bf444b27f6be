package cli

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fieldmerge/fieldmerge/internal/manifest"
)

// kubectlFolder matches the names of the folders that kubectl diff fills.
var kubectlFolder = regexp.MustCompile(`^(LIVE|MERGED)-\d+$`)

// commandFirst mends the command line that kubectl diff makes, in which its two
// folders come before the words of KUBECTL_EXTERNAL_DIFF, if there are any.
func commandFirst(root *cobra.Command, args []string) []string {
	if len(args) < 2 || strings.HasPrefix(args[0], "-") || !manifest.IsFolder(args[0]) || !manifest.IsFolder(args[1]) {
		return args
	}
	if _, _, err := root.Find(args[:1]); err == nil {
		return args
	}
	if at := slices.Index(args[2:], "diff"); at >= 0 {
		return slices.Concat([]string{"diff"}, args[:2+at], args[3+at:])
	}
	if kubectlFolder.MatchString(filepath.Base(args[0])) {
		return slices.Concat([]string{"diff"}, args)
	}
	return args
}

// kubectlFile matches such names as apps.v1.Deployment.ns.web and v1.Namespace..shop.
var kubectlFile = regexp.MustCompile(`^([a-z0-9.-]+\.)?v\d+[a-z0-9]*\.[A-Z]\w*\.[a-z0-9-]*\.`)

// hasKubectlFiles reports whether path is a folder that kubectl diff has filled.
func hasKubectlFiles(path string) bool {
	files, err := os.ReadDir(path)
	return err == nil && (kubectlFolder.MatchString(filepath.Base(path)) ||
		!slices.ContainsFunc(files, func(file os.DirEntry) bool { return !kubectlFile.MatchString(file.Name()) }))
}
