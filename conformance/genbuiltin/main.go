// Genbuiltin writes the embedded built-in kinds, their discovery data and their
// constant defaults. It asks a real kube-apiserver of the oldest release, and reads
// what later releases change from their Go modules. It learns the defaults by the
// types that it was built with, so run it twice if those change. In conformance/:
//
//	KUBEBUILDER_ASSETS=$(../hack/install-tools.sh) go run ./genbuiltin
package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"k8s.io/client-go/rest"

	"github.com/fieldmerge/fieldmerge/conformance/internal/testserver"
)

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "genbuiltin:", err)
		os.Exit(1)
	}
}

func run() error {
	assets := os.Getenv("KUBEBUILDER_ASSETS")
	if assets == "" {
		return errors.New("set KUBEBUILDER_ASSETS to the folder that hack/install-tools.sh prints")
	}
	files, err := generateWith(assets)
	if err != nil {
		return err
	}
	for name, text := range files {
		if err := os.WriteFile(filepath.Join("..", name), text, 0o644); err != nil {
			return err
		}
	}
	return nil
}

func generateWith(assets string) (map[string][]byte, error) {
	files, err := generateKinds(assets)
	if err != nil {
		return nil, err
	}
	files["internal/kube/builtin/constants.txt"], err = learnConstants(assets)
	return files, err
}

func generateKinds(assets string) (files map[string][]byte, err error) {
	server, err := testserver.Start(assets, "--runtime-config=api/all=true", "--feature-gates=AllAlpha=true,AllBeta=true")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, server.Stop()) }()
	client, err := rest.HTTPClientFor(server.Config)
	if err != nil {
		return nil, err
	}
	return generate(apiServer{client: client, url: strings.TrimSuffix(server.Config.Host, "/")})
}
