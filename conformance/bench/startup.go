package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/fieldmerge/fieldmerge/conformance/bench/internal/worker"
	"github.com/fieldmerge/fieldmerge/conformance/internal/gocmd"
)

var errNoAssets = errors.New("KUBEBUILDER_ASSETS does not name a folder with kubectl, etcd and kube-apiserver")

// command is a contestant that is started anew for each operation.
type command struct {
	dir, kubeconfig string
	argv            []string
}

// startCommands pits a whole apply, and so all of its start-up and its work on
// the embedded schema, against kubectl doing next to nothing.
func startCommands(builder gocmd.Builder) (theirs, ours side, err error) {
	assets := os.Getenv("KUBEBUILDER_ASSETS")
	if assets == "" {
		return nil, nil, errNoAssets
	}
	kubectl, err := filepath.Abs(filepath.Join(assets, "kubectl"))
	if err != nil {
		return nil, nil, err
	}
	binary := filepath.Join(builder.Out, "fieldmerge")
	if _, err := gocmd.Run(builder.Root, nil, "build", "-o", binary, "./cmd/fieldmerge"); err != nil {
		return nil, nil, err
	}
	kubeconfig := filepath.Join(builder.Out, "empty-kubeconfig")
	apply := []string{binary, "apply", "-f", "examples/web.yaml", "--live", "examples/web-live.yaml", "--field-manager", "gitops"}
	return command{builder.Root, kubeconfig, []string{kubectl, "version", "--client"}},
		command{builder.Root, kubeconfig, apply},
		os.WriteFile(kubeconfig, nil, 0o600)
}

func (c command) do(request worker.Request) (worker.Reply, error) {
	reply := worker.Reply{Cells: []string{"startup/apply"}}
	for range request.Times {
		cmd := exec.Command(c.argv[0], c.argv[1:]...)
		cmd.Dir = c.dir
		cmd.Env = append(cmd.Environ(), "KUBECONFIG="+c.kubeconfig)
		start := time.Now()
		if out, err := cmd.CombinedOutput(); err != nil {
			return reply, fmt.Errorf("%s: %w\n%s", cmd, err, out)
		}
		cpu := cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
		reply.Cost.Add(worker.Cost{Ops: 1, CPU: cpu, Wall: time.Since(start)})
	}
	return reply, nil
}

func (command) close() {}
