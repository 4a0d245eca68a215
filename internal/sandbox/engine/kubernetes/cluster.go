package kubernetes

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/sandbox/engine"
)

const rightsHint = "give the worker's account the Role in docs/reference/kubernetes.md"

// location says where a sandbox's pod is. It is saved in the sandbox's folder.
type location struct {
	Kubeconfig string `json:"kubeconfig"`
	Context    string `json:"context"`
	Namespace  string `json:"namespace"`
	// Restarts is the container's restart count when Start last saw it running. A
	// higher count means that the container has crashed after that.
	Restarts int32 `json:"restarts"`
	// GuestUploaded is true once the guest program is in the pod. The program is then not
	// uploaded again, because an upgrade may have removed it from this machine.
	GuestUploaded bool `json:"delivered"`
}

// cluster is a client for one location. client-go shares connections between clients with the same settings.
type cluster struct {
	location
	config *rest.Config
	rest   *rest.RESTClient
}

// clusterFor returns a client for the place where a tenant's next pod will run.
func (e Engine) clusterFor(tenant string) (cluster, error) {
	c, err := connect(location{Kubeconfig: e.config.Kubeconfig, Context: e.config.Context, Namespace: e.config.Namespace})
	c.Namespace = namespaceOf(c.Namespace, tenant)
	return c, err
}

// savedCluster returns a client for the location that was saved when the sandbox was created.
func savedCluster(sb engine.Sandbox) (cluster, error) {
	var loc location
	if err := sb.LoadLocation(&loc); err != nil {
		return cluster{}, err
	}
	return connect(loc)
}

// namespaceOf returns a tenant's namespace. No two tenants get the same one.
func namespaceOf(base, tenant string) string {
	const (
		longest = 63 // the length limit of a namespace's name
		hashed  = 8  // how many bytes of the hash are used
	)
	if tenant == "" || tenant == api.DefaultTenant {
		return base
	}
	plain := strings.Trim(regexp.MustCompile(`[^a-z0-9]+`).ReplaceAllString(strings.ToLower(tenant), "-"), "-")
	name := base + "-" + plain
	if plain == tenant && len(name) <= longest {
		return name
	}
	// A plain name never has two dashes in a row, so a hashed name can't collide with one.
	sum := sha256.Sum256([]byte(tenant))
	return fmt.Sprintf("%s--%x", name[:min(len(name), longest-2-2*hashed)], sum[:hashed])
}

// silenceLogs stops client-go from logging to the session's terminal.
var silenceLogs = sync.OnceFunc(func() { klog.SetLogger(klog.Logger{}) })

// connect returns a client, and fills in the empty fields of the location from the kubeconfig. It only reads
// files.
func connect(loc location) (cluster, error) {
	silenceLogs()
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = loc.Kubeconfig
	rules.MigrationRules = nil
	loader := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &clientcmd.ConfigOverrides{CurrentContext: loc.Context})
	c, err := load(loader, loc)
	switch {
	case clientcmd.IsEmptyConfig(err):
		return c, api.Failure(codeKubernetes, "no Kubernetes cluster is set up").
			WithHint("set kubeconfig under [runtimes.kubernetes], or run the worker in a pod")
	case err != nil:
		return c, api.Failure(codeKubernetes, "can't use the kubeconfig: %w", err).WithHint("check kubeconfig and context under [runtimes.kubernetes]")
	}
	return c, nil
}

func load(loader clientcmd.ClientConfig, loc location) (c cluster, err error) {
	c.config, err = loader.ClientConfig()
	if err != nil {
		return c, err
	}
	file, err := loader.RawConfig()
	if err != nil {
		return c, err
	}
	namespace, _, err := loader.Namespace()
	if err != nil {
		return c, err
	}
	loc.Context = cmp.Or(loc.Context, file.CurrentContext)
	loc.Namespace = cmp.Or(loc.Namespace, namespace)
	c.location = loc

	// The scheme knows only the type in which the API returns errors. send decodes everything else.
	scheme := runtime.NewScheme()
	scheme.AddUnversionedTypes(corev1.SchemeGroupVersion, &metav1.Status{})
	c.config.NegotiatedSerializer = serializer.NewCodecFactory(scheme).WithoutConversion()
	c.config.APIPath = "/api"
	c.config.GroupVersion = &corev1.SchemeGroupVersion
	c.config.UserAgent = "andon"
	c.config.QPS = -1 // no rate limit
	c.config.WarningHandler = rest.NoWarnings{}
	if helper := c.config.ExecProvider; helper != nil {
		helper.StdinUnavailable = true
		helper.StdinUnavailableMessage = "the terminal is the session's"
	}
	if err := useAuthProvider(c.config); err != nil {
		return c, err
	}
	c.rest, err = rest.RESTClientFor(c.config)
	return c, err
}

func (c cluster) pods(method string) *rest.Request {
	return c.rest.Verb(method).Namespace(c.Namespace).Resource("pods")
}

// send makes a request with JSON bodies. Both body and answer may be nil.
func send(ctx context.Context, request *rest.Request, body, answer any) error {
	if body != nil {
		data, err := json.Marshal(body)
		if err != nil {
			return err
		}
		request.SetHeader("Content-Type", "application/json").Body(data)
	}
	result := request.Do(ctx)
	if err := result.Error(); err != nil || answer == nil {
		return err
	}
	data, _ := result.Raw()
	return json.Unmarshal(data, answer)
}

// isMissing reports whether the API itself said that a resource of this kind was not found. A proxy's 404 does not
// count.
func isMissing(err error, resource string) bool {
	status, ok := errors.AsType[*apierrors.StatusError](err)
	return ok && apierrors.IsNotFound(err) && !apierrors.IsUnexpectedServerError(err) &&
		status.ErrStatus.Details != nil && status.ErrStatus.Details.Kind == resource
}

// getPodsCommand returns a command for a hint. It names the cluster, because kubectl may default to another one.
func (c cluster) getPodsCommand() string {
	words := []string{"kubectl", "get", "pods", "--namespace", c.Namespace}
	if c.Kubeconfig != "" {
		words = append(words, "--kubeconfig", c.Kubeconfig)
	}
	if c.Context != "" {
		words = append(words, "--context", c.Context)
	}
	return engine.SuggestCommand(words...)
}

// explain adds a hint to an error from the API.
func (c cluster) explain(err error) error {
	_, unreachable := errors.AsType[*url.Error](err)
	_, refused := errors.AsType[*apierrors.StatusError](err)
	switch {
	case unreachable || errors.Is(err, context.DeadlineExceeded):
		return api.Failure(codeKubernetes, "the Kubernetes cluster at %s does not answer: %w", c.config.Host, err).WithHint("see that %s works", c.getPodsCommand())
	case apierrors.IsUnauthorized(err):
		return api.Failure(codeKubernetes, "the Kubernetes cluster at %s does not accept the worker's login: %w", c.config.Host, err).
			WithHint("log in again, and see that %s works", c.getPodsCommand())
	case apierrors.IsForbidden(err) && strings.Contains(err.Error(), " cannot "):
		return api.Failure(codeKubernetes, "the cluster refused: %w", err).WithHint("%s", rightsHint)
	case isMissing(err, "namespaces"):
		return api.Failure(codeKubernetes, "there is no namespace %s", c.Namespace).WithHint("make it, or set namespace under [runtimes.kubernetes]")
	case refused:
		return api.Failure(codeKubernetes, "the cluster refused: %w", err).WithHint("check the settings under [runtimes.kubernetes]")
	}
	return err
}
