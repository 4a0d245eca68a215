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

const rightsAdvice = "give the worker's account the Role in docs/kubernetes.md"

// place is the note that is kept of a box.
type place struct {
	Kubeconfig string `json:"kubeconfig"`
	Context    string `json:"context"`
	Namespace  string `json:"namespace"`
	// Restarts is the container's count when Start last saw it run. A higher one tells of a crash since.
	Restarts  int32 `json:"restarts"`
	Delivered bool  `json:"delivered"` // the guest, which an upgrade may since have taken from this machine
}

// cluster is a client for a place. client-go shares connections between those with the same settings.
type cluster struct {
	place
	config *rest.Config
	rest   *rest.RESTClient
}

// choose gives the place for a tenant's next pod.
func (e Engine) choose(tenant string) (cluster, error) {
	c, err := connect(place{Kubeconfig: e.config.Kubeconfig, Context: e.config.Context, Namespace: e.config.Namespace})
	c.Namespace = namespaceOf(c.Namespace, tenant)
	return c, err
}

func recall(b engine.Box) (cluster, error) {
	var at place
	if err := b.Recall(&at); err != nil {
		return cluster{}, err
	}
	return connect(at)
}

// namespaceOf gives each tenant a namespace that no other has.
func namespaceOf(base, tenant string) string {
	const longest, hashed = 63, 8
	if tenant == "" || tenant == api.DefaultTenant {
		return base
	}
	plain := strings.Trim(regexp.MustCompile(`[^a-z0-9]+`).ReplaceAllString(strings.ToLower(tenant), "-"), "-")
	name := base + "-" + plain
	if plain == tenant && len(name) <= longest {
		return name
	}
	// A plain name never has two dashes in a row.
	sum := sha256.Sum256([]byte(tenant))
	return fmt.Sprintf("%s--%x", name[:min(len(name), longest-2-2*hashed)], sum[:hashed])
}

// client-go would log to the session's terminal.
var hush = sync.OnceFunc(func() { klog.SetLogger(klog.Logger{}) })

// connect fills in what the place leaves open. It only reads files.
func connect(at place) (cluster, error) {
	hush()
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath, rules.MigrationRules = at.Kubeconfig, nil
	loader := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &clientcmd.ConfigOverrides{CurrentContext: at.Context})
	c, err := load(loader, at)
	switch {
	case clientcmd.IsEmptyConfig(err):
		return c, errors.New("no Kubernetes cluster is set up\nset kubeconfig under [runtimes.kubernetes], or run the worker in a pod")
	case err != nil:
		return c, fmt.Errorf("can't use the kubeconfig: %w\ncheck kubeconfig and context under [runtimes.kubernetes]", err)
	}
	return c, nil
}

func load(loader clientcmd.ClientConfig, at place) (c cluster, err error) {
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
	at.Context, at.Namespace = cmp.Or(at.Context, file.CurrentContext), cmp.Or(at.Namespace, namespace)
	c.place = at

	// It knows only the type of errors. We decode the rest.
	scheme := runtime.NewScheme()
	scheme.AddUnversionedTypes(corev1.SchemeGroupVersion, &metav1.Status{})
	c.config.NegotiatedSerializer = serializer.NewCodecFactory(scheme).WithoutConversion()
	c.config.APIPath, c.config.GroupVersion = "/api", &corev1.SchemeGroupVersion
	c.config.UserAgent, c.config.QPS, c.config.WarningHandler = "andon", -1, rest.NoWarnings{}
	if helper := c.config.ExecProvider; helper != nil {
		helper.StdinUnavailable, helper.StdinUnavailableMessage = true, "the terminal is the session's"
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

// send makes a request. Its body and its answer may each be nil.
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

// isMissing tells the API's own "not found" for a kind of thing from that of a proxy before it.
func isMissing(err error, resource string) bool {
	status, ok := errors.AsType[*apierrors.StatusError](err)
	return ok && apierrors.IsNotFound(err) && !apierrors.IsUnexpectedServerError(err) &&
		status.ErrStatus.Details != nil && status.ErrStatus.Details.Kind == resource
}

// getPodsCommand is for a hint. It names the cluster, because kubectl may default to another one.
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

// explain adds the next step to an error of the API's.
func (c cluster) explain(err error) error {
	_, unreachable := errors.AsType[*url.Error](err)
	_, refused := errors.AsType[*apierrors.StatusError](err)
	switch {
	case unreachable || errors.Is(err, context.DeadlineExceeded):
		return fmt.Errorf("the Kubernetes cluster at %s does not answer: %w\nsee that %s works", c.config.Host, err, c.getPodsCommand())
	case apierrors.IsUnauthorized(err):
		return fmt.Errorf("the Kubernetes cluster at %s does not know us: %w\nlog in again, and see that %s works", c.config.Host, err, c.getPodsCommand())
	case apierrors.IsForbidden(err) && strings.Contains(err.Error(), " cannot "):
		return fmt.Errorf("the cluster refused: %w\n%s", err, rightsAdvice)
	case isMissing(err, "namespaces"):
		return fmt.Errorf("there is no namespace %s\nmake it, or set namespace under [runtimes.kubernetes]", c.Namespace)
	case refused:
		return fmt.Errorf("the cluster refused: %w\ncheck the settings under [runtimes.kubernetes]", err)
	}
	return err
}
