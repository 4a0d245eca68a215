package kubernetes

import (
	"debug/elf"
	"encoding/binary"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/sandbox/engine"
)

func TestAPodOnABusyNodeIsWaitedFor(t *testing.T) {
	waiting := func(reason, message string) error {
		state := corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason, Message: message}}
		return permanentFailure(&corev1.Pod{Status: corev1.PodStatus{ContainerStatuses: []corev1.ContainerStatus{{Name: containerName, State: state}}}}, engine.Sandbox{})
	}
	assert.NoError(t, waiting("ErrImagePull", "pull QPS exceeded"))
	assert.NoError(t, waiting("CreateContainerError", "context deadline exceeded"))
	assert.ErrorContains(t, waiting("ErrImagePull", "context deadline exceeded"), "can't pull")
}

// The server is a stand-in, because a real one does this only in a race.
func TestAPodThatLosesARaceForAQuotaIsSubmittedAgain(t *testing.T) {
	var tries atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if tries.Add(1) == 1 {
			status := apierrors.NewConflict(corev1.Resource("resourcequotas"), "all", assert.AnError).Status()
			status.Kind, status.APIVersion = "Status", "v1"
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(http.StatusConflict)
			assert.NoError(t, json.NewEncoder(w).Encode(status))
		}
	}))
	defer server.Close()
	overrides := &clientcmd.ConfigOverrides{ClusterInfo: clientcmdapi.Cluster{Server: server.URL}}
	c, err := load(clientcmd.NewDefaultClientConfig(*clientcmdapi.NewConfig(), overrides), location{Namespace: "sessions"})
	require.NoError(t, err)

	require.NoError(t, Engine{}.create(t.Context(), c, engine.Sandbox{Folder: t.TempDir()}, nil))
	assert.EqualValues(t, 2, tries.Load())
}

func TestAPodGoesOnlyToANodeThatCanRunItsGuest(t *testing.T) {
	header := elf.Header64{Machine: uint16(elf.EM_AARCH64), Version: 1}
	copy(header.Ident[:], elf.ELFMAG+"\x02\x01\x01")
	program, err := binary.Append(nil, binary.LittleEndian, header)
	require.NoError(t, err)
	sb := engine.Sandbox{SandboxSettings: config.SandboxSettings{Guest: filepath.Join(t.TempDir(), "andon")}}
	require.NoError(t, os.WriteFile(sb.Guest, program, 0o600))
	e := Engine{Config{NodeSelector: map[string]string{"pool": "agents"}}}

	assert.Equal(t, map[string]string{"pool": "agents", "kubernetes.io/os": "linux", "kubernetes.io/arch": "arm64"}, e.pod(sb).Spec.NodeSelector)
	assert.NotContains(t, e.pod(engine.Sandbox{}).Spec.NodeSelector, "kubernetes.io/arch", "an image that has andon may be for any")
}
