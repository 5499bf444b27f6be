// Command onv7 runs the differential tests against v7 of the reference, with the
// engine in its v7 dialect. Its arguments are flags for go test:
//
//	go run ./differential/onv7 -run RandomHistories -steps 100000
//
// v7 needs a newer Go than this module asks for, so it cannot be in go.mod. The
// command instead lays copies of the tests over the originals, with the import
// path changed, and builds them with a copy of go.mod.
package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"

	"github.com/fieldmerge/fieldmerge/conformance/internal/gocmd"
)

func main() {
	log.SetFlags(0)
	if err := run(os.Args[1:]); err != nil {
		log.Fatal(err)
	}
}

func run(testFlags []string) error {
	out, err := os.MkdirTemp("", "differential")
	if err != nil {
		return err
	}
	defer os.RemoveAll(out)
	builder, err := gocmd.NewBuilder(out)
	if err != nil {
		return err
	}
	tests := filepath.Join(builder.Root, "conformance", "differential")
	toolchain, toolchainErr := builder.For(gocmd.V7).Go("env", "GOVERSION")
	version, versionErr := builder.For(gocmd.V7).Version(gocmd.V7.Module())
	modFile, modErr := builder.ModFile("differential", "-require="+gocmd.V7.Module()+"@"+version)
	overlay, overlayErr := writeOverlay(tests, out)
	goFlags, flagsErr := builder.Go("env", "GOFLAGS")
	if err := errors.Join(toolchainErr, versionErr, modErr, overlayErr, flagsErr); err != nil {
		return err
	}
	// The flags go in the environment, since the test of the API runs the go command too.
	for _, flag := range []string{"-tags=v7", "-mod=mod", modFile, "-overlay=" + overlay} {
		goFlags += " '" + flag + "'"
	}
	test := exec.Command("go", append([]string{"test", "."}, testFlags...)...)
	test.Dir, test.Stdout, test.Stderr = tests, os.Stdout, os.Stderr
	test.Env = append(test.Environ(), "GOWORK=off", "GOTOOLCHAIN="+toolchain, "GOFLAGS="+goFlags)
	return test.Run()
}

// writeOverlay copies each file under dir that names v6 to out, naming v7, and
// returns the file that tells the go command of the copies.
func writeOverlay(dir, out string) (string, error) {
	v6, v7 := []byte(gocmd.V6.Module()), []byte(gocmd.V7.Module())
	copies := map[string]string{}
	err := filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".go" {
			return err
		}
		text, err := os.ReadFile(path)
		if err != nil || !bytes.Contains(text, v6) {
			return err
		}
		copies[path] = filepath.Join(out, strconv.Itoa(len(copies))+".go")
		return os.WriteFile(copies[path], bytes.ReplaceAll(text, v6, v7), 0o600)
	})
	if err != nil {
		return "", err
	}
	text, err := json.Marshal(struct{ Replace map[string]string }{copies})
	if err != nil {
		return "", err
	}
	overlay := filepath.Join(out, "overlay.json")
	return overlay, os.WriteFile(overlay, text, 0o600)
}
