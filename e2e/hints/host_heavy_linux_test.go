//go:build heavy

package hints

import (
	"os"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/e2e/harness"
)

// offlineAddress is the address off loopback that scripts/offline gives the tests' own network namespace.
const offlineAddress = "192.0.2.1"

// requireHintStartsTheCore fails to install a service for a data folder that is not the default, and runs the command in the hint.
func requireHintStartsTheCore(t *testing.T, a *harness.Andon, cause string) {
	t.Helper()
	otherDefault := "ANDON_DATA=" + a.Path("other-data")
	message := harness.SpawnLine(a, `andon service install --data "$S"`, otherDefault, "S="+a.Data).Wait().Stdout
	require.Contains(t, message, cause)
	require.Contains(t, message, "--data")

	harness.MustRunLine(t, a, harness.WithQuoted("{1}", message), otherDefault)

	a.Connect()
	a.Shell()
}

func TestWithoutAServiceManagerTheHintStartsTheCore(t *testing.T) {
	a := harness.Install(t)
	require.NoError(t, os.Mkdir(a.Path("run"), 0o700))
	a.Env = append(a.Env, "XDG_RUNTIME_DIR="+a.Path("run"))

	requireHintStartsTheCore(t, a, "can't reach your service manager")
}

func TestAfterAFailedServiceInstallTheHintStartsTheCore(t *testing.T) {
	a := harness.Install(t)
	harness.StartSystemd(t, a)
	a.MustRun("--no-open")
	a.WriteFile(a.Path("home/.config/systemd"), "a file in the place of the units' folder")

	requireHintStartsTheCore(t, a, "can't install the service")
}

func TestAServiceInstallsOnceNoOtherCoreIsNamed(t *testing.T) {
	a := harness.Start(t)
	systemctl := harness.StartSystemd(t, a)
	harness.AssertFails(t, a.As(a.Token).Run("service", "install"), 1, "in a terminal of your own, without it")

	a.MustRun("service", "install")

	assert.Equal(t, strconv.Itoa(a.CoreFile().PID), systemctl("show", "--value", "--property=MainPID", "andon"))
	a.MustRun("service", "remove")
}

func TestACoreListensOffLoopbackAndAWorkerJoinsItOnceTheyUseTLS(t *testing.T) {
	const address = offlineAddress + ":7431"
	a := harness.Install(t, harness.WithServeArgs("--no-worker"))
	harness.AssertFails(t, a.Run("serve", "--listen", address), 1, "pass --tls-cert and --tls-key")

	cert, key := harness.WriteCertificate(a, offlineAddress)
	a.Restart("--listen", address, "--tls-cert", cert, "--tls-key", key)
	w := a.InstallWorker("box", "--ca", cert)
	w.Cores = []string{"http://" + address}
	harness.AssertFails(t, w.Spawn().Wait(), 2, "use https")

	w.Cores = []string{"https://" + address}
	w.Restart()

	a.Shell()
}

func TestACoreListensOffLoopbackBehindAProxyAndAWorkerJoinsItWithPlainHTTP(t *testing.T) {
	const address = offlineAddress + ":7432"
	a := harness.Install(t, harness.WithServeArgs("--no-worker"))
	harness.AssertFails(t, a.Run("serve", "--listen", address), 1, "or --behind-proxy")

	a.Restart("--listen", address, "--behind-proxy", "--url", "https://andon.example.com")
	w := a.InstallWorker("box")
	w.Cores = []string{"http://" + address}
	harness.AssertFails(t, w.Spawn().Wait(), 2, "pass --plain-http")

	w.Flags = []string{"--plain-http"}
	w.Restart()

	a.Shell()
}
