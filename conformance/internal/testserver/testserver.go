// Package testserver starts a real kube-apiserver and etcd on loopback.
//
// The binaries come from the folder that KUBEBUILDER_ASSETS names. A package
// shares one server among its tests:
//
//	func TestMain(m *testing.M) { testserver.Main(m) }
//
//	func TestSomething(t *testing.T) {
//		server := testserver.Shared(t)
//		...
//	}
package testserver

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"
)

// startTimeout allows for a machine that is busy compiling other packages.
const startTimeout = 3 * time.Minute

// Assets returns the folder that holds kube-apiserver, etcd and kubectl. Without
// one it skips the test, or fails it in CI.
func Assets(t testing.TB) string {
	t.Helper()
	dir := os.Getenv("KUBEBUILDER_ASSETS")
	if dir == "" {
		const advice = "this test needs a real API server: run hack/install-tools.sh, then set KUBEBUILDER_ASSETS to the folder that it prints"
		if os.Getenv("CI") == "true" {
			t.Fatal(advice)
		}
		t.Skip(advice)
	}
	return dir
}

// User is a way in to a server.
type User struct {
	// Config has no rate limit and prints no warnings.
	Config *rest.Config
	// Kubeconfig is the path of a file that names this server and user alone.
	Kubeconfig string
	Client     *dynamic.DynamicClient
}

// Server is a running API server, which authorizes by RBAC. Its User may do anything.
type Server struct {
	User
	EtcdURL string
	// Kubectl is the path of the binary.
	Kubectl string

	environment *envtest.Environment
	dir         string
}

// Start starts a server with the binaries in assets. Flags such as
// "--watch-cache=false" are added to kube-apiserver's.
func Start(assets string, flags ...string) (*Server, error) {
	dir, err := os.MkdirTemp("", "testserver")
	if err != nil {
		return nil, err
	}
	log, err := os.Create(filepath.Join(dir, "log"))
	if err != nil {
		return nil, err
	}
	defer func() { _ = log.Close() }()

	ctrllog.SetLogger(logr.Discard()) // Without one it prints a stack trace after 30 seconds.
	environment := &envtest.Environment{
		// Set, so that no variable can point the tests at somebody's cluster.
		UseExistingCluster:       new(false),
		ControlPlaneStartTimeout: startTimeout,
		ControlPlaneStopTimeout:  time.Minute,
	}
	plane := &environment.ControlPlane
	plane.Etcd = &envtest.Etcd{Path: filepath.Join(assets, "etcd"), Out: log, Err: log}
	plane.APIServer = &envtest.APIServer{Path: filepath.Join(assets, "kube-apiserver"), Out: log, Err: log}
	plane.KubectlPath = filepath.Join(assets, "kubectl")
	arguments := plane.APIServer.Configure()
	// These two let the server start on a machine without a default route.
	arguments.Set("advertise-address", "127.0.0.1").Set("endpoint-reconciler-type", "none")
	for _, flag := range flags {
		name, value, _ := strings.Cut(strings.TrimPrefix(flag, "--"), "=")
		arguments.Set(name, value)
	}
	if _, err := environment.Start(); err != nil {
		return nil, errors.Join(fmt.Errorf("starting the server (see %s): %w", log.Name(), err), environment.Stop())
	}
	server := &Server{EtcdURL: plane.Etcd.URL.String(), Kubectl: plane.KubectlPath, environment: environment, dir: dir}
	if server.User, err = server.AddUser("admin", "system:masters"); err != nil {
		return nil, errors.Join(err, server.Stop())
	}
	return server, nil
}

// AddUser returns a new user, who has no rights but those of the given groups.
func (s *Server) AddUser(name string, groups ...string) (User, error) {
	added, err := s.environment.AddUser(envtest.User{Name: name, Groups: groups}, &rest.Config{QPS: -1, WarningHandler: rest.NoWarnings{}})
	if err != nil {
		return User{}, err
	}
	text, err := added.KubeConfig()
	if err != nil {
		return User{}, err
	}
	user := User{Config: added.Config(), Kubeconfig: filepath.Join(s.dir, name+".kubeconfig")}
	if err := os.WriteFile(user.Kubeconfig, text, 0o600); err != nil {
		return User{}, err
	}
	user.Client, err = dynamic.NewForConfig(user.Config)
	return user, err
}

// Stop ends the server and removes its files.
func (s *Server) Stop() error {
	return errors.Join(s.environment.Stop(), os.RemoveAll(s.dir))
}

var shared struct {
	inMain bool
	flags  []string
	once   sync.Once
	server *Server
	err    error
}

// Main runs a package's tests, and stops the [Shared] server if they used it.
// The flags are those of [Start].
func Main(m *testing.M, flags ...string) {
	shared.inMain, shared.flags = true, flags
	code := m.Run()
	if shared.server != nil {
		if err := shared.server.Stop(); err != nil {
			fmt.Fprintln(os.Stderr, "stopping the server:", err)
			code = 1
		}
	}
	os.Exit(code)
}

// Shared returns the package's server, and starts it on first use. It skips or
// fails as [Assets] does.
func Shared(t testing.TB) *Server {
	t.Helper()
	assets := Assets(t)
	if !shared.inMain {
		t.Fatal("TestMain must call testserver.Main, which stops the server")
	}
	shared.once.Do(func() { shared.server, shared.err = Start(assets, shared.flags...) })
	if shared.err != nil {
		t.Fatal(shared.err)
	}
	return shared.server
}

// StartEtcd starts etcd alone, for a test that brings its own API server.
func StartEtcd(assets string) (url string, stop func() error, err error) {
	etcd := &envtest.Etcd{Path: filepath.Join(assets, "etcd"), StartTimeout: startTimeout, StopTimeout: time.Minute}
	if err := etcd.Start(); err != nil {
		return "", nil, fmt.Errorf("starting etcd: %w", err)
	}
	return etcd.URL.String(), etcd.Stop, nil
}
