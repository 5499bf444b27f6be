package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/fieldmerge/fieldmerge/conformance/bench/internal/worker"
)

// process is a running worker.
type process struct {
	cmd      *exec.Cmd
	requests io.WriteCloser
	replies  *json.Decoder
}

func startProcesses(theirBinary, ourBinary string, ourArguments ...string) (theirs, ours side, err error) {
	if theirs, err = startProcess(exec.Command(theirBinary)); err != nil {
		return nil, nil, err
	}
	if ours, err = startProcess(exec.Command(ourBinary, ourArguments...)); err != nil {
		theirs.close()
		return nil, nil, err
	}
	return theirs, ours, nil
}

func startProcess(cmd *exec.Cmd) (*process, error) {
	cmd.Stderr = os.Stderr
	requests, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	replies, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	return &process{cmd, requests, json.NewDecoder(replies)}, cmd.Start()
}

func (p *process) do(request worker.Request) (worker.Reply, error) {
	var reply worker.Reply
	err := json.NewEncoder(p.requests).Encode(request)
	if err == nil {
		err = p.replies.Decode(&reply)
	}
	if err != nil {
		return reply, fmt.Errorf("worker %q stopped: %w", filepath.Base(p.cmd.Path), err)
	}
	return reply, nil
}

// close ends the worker. If it failed, do has already said so.
func (p *process) close() {
	_ = p.requests.Close()
	_ = p.cmd.Wait()
}
