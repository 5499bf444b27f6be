package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path"
	"strings"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/fieldmerge/fieldmerge/conformance/bench/internal/worker"
	"github.com/fieldmerge/fieldmerge/conformance/bench/internal/workload"
	"github.com/fieldmerge/fieldmerge/conformance/internal/crdserver"
	"github.com/fieldmerge/fieldmerge/conformance/internal/gocmd"
	"github.com/fieldmerge/fieldmerge/conformance/internal/testserver"
	"github.com/fieldmerge/fieldmerge/internal/kube/object"
)

// widgets holds any of the objects, and merges a pod template's lists by key.
const widgets = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  scope: Cluster
  names: {kind: Widget, plural: widgets}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            <<: &open {type: object, x-kubernetes-preserve-unknown-fields: true}
            properties:
              template:
                <<: *open
                properties:
                  spec:
                    <<: *open
                    properties:
                      volumes: &named
                        type: array
                        x-kubernetes-list-type: map
                        x-kubernetes-list-map-keys: [name]
                        items: {<<: *open, required: [name], properties: {name: {type: string}}}
                      containers:
                        <<: *named
                        items:
                          <<: *open
                          required: [name]
                          properties: {name: {type: string}, env: *named, ports: *named, volumeMounts: *named}
`

var serverObjects = []workload.Object{workload.Deployment, workload.Prometheus}

// loadedServer is a real server as a contestant, with one client.
type loadedServer struct {
	*crdserver.Server
	stopEtcd func() error
	crd      map[string]any

	at      crdserver.Address
	manager string
	// bodies are applied in turn. For an unchanged apply they are alike.
	bodies [][]byte
	sent   int
}

func startServers(builder gocmd.Builder) (theirs, ours side, err error) {
	if theirs, err = startServer(builder, gocmd.Reference); err != nil {
		return nil, nil, err
	}
	if ours, err = startServer(builder, gocmd.DropIn); err != nil {
		theirs.close()
		return nil, nil, err
	}
	return theirs, ours, nil
}

func startServer(builder gocmd.Builder, engine gocmd.Engine) (*loadedServer, error) {
	assets := os.Getenv("KUBEBUILDER_ASSETS")
	if assets == "" {
		return nil, errNoAssets
	}
	binary, err := builder.Build(engine, crdserver.Package)
	if err != nil {
		return nil, err
	}
	s := &loadedServer{}
	if err := yaml.Unmarshal([]byte(widgets), &s.crd); err != nil {
		return nil, err
	}
	var etcdURL string
	if etcdURL, s.stopEtcd, err = testserver.StartEtcd(assets); err != nil {
		return nil, err
	}
	if s.Server, err = crdserver.Start(binary, builder.Out, etcdURL, "/registry"); err != nil {
		return nil, errors.Join(err, s.stopEtcd())
	}
	if err := s.Install(s.crd); err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

func (s *loadedServer) do(request worker.Request) (reply worker.Reply, err error) {
	for _, obj := range serverObjects {
		for _, name := range []string{workload.Unchanged, workload.Changed} {
			cell := path.Join("server", obj.Name, name)
			reply.Cells = append(reply.Cells, cell)
			if request.Verb == worker.Prepare && request.Cell == cell {
				reply.Digest, err = s.prepare(obj.Name+"-"+name, obj.Story(name))
			}
		}
	}
	if request.Verb == worker.Run {
		reply.Cost, err = s.load(request.Times)
	}
	return reply, err
}

// prepare makes the story's applies, and returns who then owns what.
func (s *loadedServer) prepare(name string, story workload.Story) (string, error) {
	var stored []byte
	s.bodies = nil
	for _, write := range append(story.History, story.Request) {
		if write.Manifest == nil {
			continue
		}
		widget := workload.Fresh(write.Manifest)
		widget["apiVersion"], widget["kind"] = "example.com/v1", "Widget"
		object.Map(widget, "metadata")["name"] = name
		object.Delete(widget, "metadata", "namespace")
		body, err := json.Marshal(widget)
		if err != nil {
			return "", err
		}
		s.at = crdserver.AddressOf(s.crd, widget)
		if stored, err = s.Apply(s.at, write.Manager, false, body).DoRaw(context.Background()); err != nil {
			return "", fmt.Errorf("%w: %s", err, stored)
		}
		if write.Manager == story.Request.Manager {
			s.bodies = append(s.bodies, body)
		}
	}
	s.manager, s.sent = story.Request.Manager, 0
	owners := map[string]any{}
	for _, entry := range object.List(workload.Decode(stored), "metadata", "managedFields") {
		owners[object.String(entry.(map[string]any), "manager")] = entry.(map[string]any)["fieldsV1"]
	}
	return fmt.Sprint(owners), nil
}

func (s *loadedServer) load(applies int) (worker.Cost, error) {
	start := time.Now()
	before, err := s.cpu()
	if err != nil {
		return worker.Cost{}, err
	}
	for range applies {
		if _, err := s.Apply(s.at, s.manager, false, s.bodies[s.sent%len(s.bodies)]).DoRaw(context.Background()); err != nil {
			return worker.Cost{}, err
		}
		s.sent++
	}
	after, err := s.cpu()
	return worker.Cost{Ops: applies, CPU: after - before, Wall: time.Since(start)}, err
}

// cpu returns the CPU time that the server has used. Linux reports it in
// hundredths of a second, as the 12th and 13th fields after the name.
func (s *loadedServer) cpu() (time.Duration, error) {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", s.PID()))
	if err != nil {
		return 0, err
	}
	fields := strings.Fields(string(stat)[strings.LastIndex(string(stat), ")")+1:])
	var user, system time.Duration
	_, err = fmt.Sscan(fields[11]+" "+fields[12], &user, &system)
	return (user + system) * 10 * time.Millisecond, err
}

func (s *loadedServer) close() {
	s.Stop()
	if err := s.stopEtcd(); err != nil {
		fmt.Fprintln(os.Stderr, "stopping etcd:", err)
	}
}
