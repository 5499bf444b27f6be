// Fieldmerge predicts server-side apply and tells who owns the fields of
// Kubernetes objects. Installed as kubectl-fieldmerge, it is a kubectl plugin.
package main

import (
	"os"

	"github.com/fieldmerge/fieldmerge/internal/cli"
)

func main() { os.Exit(cli.Main()) }
