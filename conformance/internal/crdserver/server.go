// Package crdserver runs k8s.io/apiextensions-apiserver, the part of Kubernetes
// that serves custom resources, as a process on loopback.
package crdserver

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
)

// Package is the server's main package, for gocmd to build.
const Package = "k8s.io/apiextensions-apiserver"

// Server is a running server.
type Server struct {
	// Client reaches the server as its administrator.
	Client *rest.RESTClient

	cmd    *exec.Cmd
	exited chan struct{}
	parent *httptest.Server
}

// Start runs a server binary, which keeps its objects in etcd under prefix and
// its files in a new folder inside dir.
func Start(binary, dir, etcdURL, prefix string, flags ...string) (*Server, error) {
	dir, err := os.MkdirTemp(dir, "server")
	if err != nil {
		return nil, err
	}
	port, err := freePort()
	if err != nil {
		return nil, err
	}
	log, err := os.Create(filepath.Join(dir, "log"))
	if err != nil {
		return nil, err
	}
	defer func() { _ = log.Close() }()

	token, kubeconfig := rand.Text(), filepath.Join(dir, "kubeconfig")
	parent, err := startParent(token, kubeconfig)
	if err != nil {
		return nil, err
	}
	s := &Server{parent: parent, exited: make(chan struct{})}
	s.cmd = exec.Command(binary, append([]string{
		"--bind-address=127.0.0.1", "--secure-port=" + strconv.Itoa(port), "--cert-dir=" + dir,
		"--etcd-servers=" + etcdURL, "--etcd-prefix=" + prefix,
		"--kubeconfig=" + kubeconfig, "--authentication-kubeconfig=" + kubeconfig, "--authorization-kubeconfig=" + kubeconfig,
		// These need resources that only a kube-apiserver has.
		"--authentication-skip-lookup", "--enable-priority-and-fairness=false",
		"--disable-admission-plugins=NamespaceLifecycle,MutatingAdmissionWebhook,ValidatingAdmissionWebhook," +
			"ValidatingAdmissionPolicy,MutatingAdmissionPolicy",
	}, flags...)...)
	s.cmd.Stdout, s.cmd.Stderr = log, log
	if err := s.cmd.Start(); err != nil {
		parent.Close()
		return nil, err
	}
	go func() {
		_ = s.cmd.Wait() // It never exits of its own accord unless it failed, and the log says why.
		close(s.exited)
	}()

	config := dynamic.ConfigFor(&rest.Config{
		Host:            fmt.Sprintf("https://127.0.0.1:%d", port),
		BearerToken:     token,
		TLSClientConfig: rest.TLSClientConfig{CAFile: filepath.Join(dir, "apiserver.crt")},
		QPS:             -1,
		WarningHandler:  rest.NoWarnings{},
	})
	if err := s.awaitReady(config); err != nil {
		s.Stop()
		text, _ := os.ReadFile(log.Name())
		return nil, fmt.Errorf("%s did not become ready: %w\n%s", binary, err, text)
	}
	return s, nil
}

func freePort() (int, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return 0, err
	}
	return listener.Addr().(*net.TCPAddr).Port, listener.Close()
}

func (s *Server) awaitReady(config *rest.Config) error {
	return poll(func(ctx context.Context) (bool, error) {
		select {
		case <-s.exited:
			return false, errors.New("it exited")
		default:
		}
		// The client cannot be made until the server has written its certificate.
		client, err := rest.UnversionedRESTClientFor(config)
		s.Client = client
		return err == nil && client.Get().AbsPath("readyz").Do(ctx).Error() == nil, nil
	})
}

func poll(done wait.ConditionWithContextFunc) error {
	return wait.PollUntilContextTimeout(context.Background(), 50*time.Millisecond, 2*time.Minute, true, done)
}

// PID returns the server's process id.
func (s *Server) PID() int { return s.cmd.Process.Pid }

// Stop ends the server. It may be called again.
func (s *Server) Stop() {
	_ = s.cmd.Process.Kill() // It fails only if the server has ended.
	<-s.exited
	s.parent.Close()
}
