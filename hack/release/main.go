// Release builds the release archives, their checksums and a krew manifest.
// Run it from the root of the checkout:
//
//	go run ./hack/release -version v1.2.3
package main

import (
	"context"
	"crypto/sha256"
	_ "embed"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"text/template"
)

const module = "github.com/fieldmerge/fieldmerge"

//go:embed krew.yaml.tmpl
var krewTemplate string

// semanticVersion is the form that krew demands.
var semanticVersion = regexp.MustCompile(`^v\d+\.\d+\.\d+(-[0-9A-Za-z.-]+)?$`)

// archive is the release for one platform.
type archive struct {
	OS, Arch, Name, SHA256 string
	// Suffix ends the names of programs.
	Suffix string
}

func main() {
	version := flag.String("version", "", "the release, such as v1.2.3")
	out := flag.String("out", "dist", "the folder to write to")
	platforms := flag.String("platforms", "linux/amd64,linux/arm64,darwin/amd64,darwin/arm64,windows/amd64", "what to build for")
	flag.Parse()
	if err := release(*version, *out, strings.Split(*platforms, ",")); err != nil {
		fmt.Fprintln(os.Stderr, "release:", err)
		os.Exit(1)
	}
}

func release(version, out string, platforms []string) error {
	if !semanticVersion.MatchString(version) {
		return fmt.Errorf("-version is %q; want one such as v1.2.3", version)
	}
	if err := os.MkdirAll(out, 0o750); err != nil {
		return err
	}
	var archives []archive
	var checksums, manifest strings.Builder
	for _, platform := range platforms {
		a, err := build(version, platform, out)
		if err != nil {
			return fmt.Errorf("%s: %w", platform, err)
		}
		archives = append(archives, a)
		fmt.Fprintf(&checksums, "%s  %s\n", a.SHA256, a.Name)
		fmt.Println(filepath.Join(out, a.Name))
	}
	err := template.Must(template.New("krew").Parse(krewTemplate)).Execute(&manifest,
		map[string]any{"Module": module, "Version": version, "Archives": archives})
	return errors.Join(err,
		os.WriteFile(filepath.Join(out, "checksums.txt"), []byte(checksums.String()), 0o600),
		os.WriteFile(filepath.Join(out, "fieldmerge.yaml"), []byte(manifest.String()), 0o600))
}

func build(version, platform, out string) (archive, error) {
	var a archive
	a.OS, a.Arch, _ = strings.Cut(platform, "/")
	extension, pack := "tar.gz", packTar
	if a.OS == "windows" {
		extension, pack, a.Suffix = "zip", packZip, ".exe"
	}
	a.Name = fmt.Sprintf("fieldmerge_%s_%s_%s.%s", version, a.OS, a.Arch, extension)

	folder, err := os.MkdirTemp("", "fieldmerge-release")
	if err != nil {
		return a, err
	}
	defer func() { _ = os.RemoveAll(folder) }()
	if err := stage(folder, version, a); err != nil {
		return a, err
	}
	packed, err := pack(os.DirFS(folder))
	if err != nil {
		return a, err
	}
	a.SHA256 = fmt.Sprintf("%x", sha256.Sum256(packed))
	return a, os.WriteFile(filepath.Join(out, a.Name), packed, 0o600)
}

// stage fills folder with the content of an archive. The plugin is a copy of the
// program, since krew unpacks no links.
func stage(folder, version string, a archive) error {
	program := filepath.Join(folder, "fieldmerge"+a.Suffix)
	cmd := exec.CommandContext(context.Background(), "go", "build", "-trimpath", "-o", program,
		"-ldflags", "-s -w -X "+module+"/internal/cli.release="+version, "./cmd/fieldmerge")
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+a.OS, "GOARCH="+a.Arch)
	cmd.Stderr = os.Stderr
	if err := cmd.Run(); err != nil {
		return err
	}
	license, err := os.ReadFile("LICENSE")
	return errors.Join(err,
		os.WriteFile(filepath.Join(folder, "LICENSE"), license, 0o600),
		os.Link(program, filepath.Join(folder, "kubectl-fieldmerge"+a.Suffix)),
		os.CopyFS(filepath.Join(folder, "examples"), os.DirFS("examples")))
}
