//go:build heavy

package faults

import (
	"context"
	"crypto/rand"
	"crypto/x509"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/client"
	"github.com/andon/andon/e2e/harness"
	"github.com/andon/andon/e2e/harness/lan"
	"github.com/andon/andon/internal/core/store"
	"github.com/andon/andon/internal/pgtest"
)

// cluster is PostgreSQL, two cores and three workers. Each has its own host on a test network, and all share one file system.
type cluster struct {
	*harness.Andon
	t              *testing.T
	database       *pgtest.Server
	databaseHost   *lan.Host
	databaseURL    string // for the test's own use
	cores, workers []*node
	origin         string // the git URL that all work lands on
	roots          *x509.CertPool

	lastAnswered atomic.Int32 // the index of the core that answered last
	workerKills  atomic.Int32
}

// node is a core or a worker.
type node struct {
	*harness.Process
	host      *lan.Host
	args, env []string
	runs      []*harness.Process

	relay    *lan.Relay     // for a core: clients and workers connect through this
	client   *client.Client // for a core
	resident string         // for a worker: the id of a session that keeps running through every fault
}

func startCluster(t *testing.T) *cluster {
	t.Helper()
	c := &cluster{Andon: harness.Install(t), t: t}
	network := lan.New(t)
	t.Cleanup(c.cleanUp)
	c.Token = rand.Text()
	c.origin = "file://" + c.Path("origin")
	c.Git(c.Repo, "clone", "--bare", ".", c.Path("origin"))
	require.NoError(t, os.Mkdir(c.Path("notes"), 0o700))
	cert, key := harness.WriteCertificate(c.Andon, "127.0.0.1", network.IP)
	c.roots = harness.Must(client.Roots(cert))(t)
	database := c.addDatabase(network)

	var urls []string
	for _, name := range []string{"core1", "core2"} {
		core := &node{
			host: network.Add(name),
			args: []string{"serve", "--no-worker", "--listen", ":7420", "--tls-cert", cert, "--tls-key", key},
			env:  []string{"ANDON_DATABASE=" + database, "ANDON_OPERATOR_TOKEN=" + c.Token},
		}
		core.relay = network.Relay(core.host.IP + ":7420")
		core.client = c.newClient(core)
		c.cores = append(c.cores, core)
		urls = append(urls, "https://"+core.relay.Inside)
		c.start(core)
	}
	c.Client = c.awaitLeader(c.cores...).client
	for _, name := range []string{"worker1", "worker2", "worker3"} {
		worker := &node{
			host: network.Add(name),
			args: []string{"worker", "--core", strings.Join(urls, ","), "--name", name, "--label", "host=" + name, "--ca", cert},
			env:  []string{"ANDON_TOKEN=" + c.NewToken(name, api.WorkerRole, "").Token},
		}
		c.workers = append(c.workers, worker)
		c.start(worker)
		worker.AwaitOutput("Working as")
		request := harness.Script(residentScript, c.Path("notes"))
		request.Repo = c.origin
		request.Labels = map[string]string{"host": name}
		worker.resident = harness.StartSession(c.Andon, request).ID
	}
	return c
}

func (c *cluster) addDatabase(network *lan.LAN) (address string) {
	c.databaseHost = network.Add("database")
	c.databaseHost.Do(func() { c.database = harness.Must(pgtest.Start(pgtest.Options{Host: c.databaseHost.IP}))(c.t) })
	c.t.Cleanup(func() { assert.NoError(c.t, c.database.Close()) })
	network.Do(func() { address = harness.Must(c.database.NewDatabase(c.Context()))(c.t) })
	outside := harness.Must(url.Parse(address))(c.t)
	outside.Host = network.Relay(outside.Host).Outside
	c.databaseURL = outside.String()
	return address
}

func (c *cluster) newClient(core *node) *client.Client {
	coreClient := client.New("https://"+core.relay.Outside, c.Token)
	coreClient.Trust(c.roots)
	return coreClient
}

func (c *cluster) start(n *node) {
	cmd := c.Command(append(n.args, "--data", c.Path(n.host.Name))...)
	cmd.Env = append(cmd.Env, n.env...)
	n.host.Do(func() { n.Process = c.Spawn(cmd) })
	n.runs = append(n.runs, n.Process)
}

func (n *node) kill() {
	n.Signal(syscall.SIGKILL)
	n.Wait()
}

func (c *cluster) ready(core *node) error {
	ctx, cancel := context.WithTimeout(c.t.Context(), attemptTimeout)
	defer cancel()
	time.Sleep(100 * time.Millisecond) // Callers poll this for seconds, so keep the polling slow.
	return core.client.Ready(ctx)
}

func (c *cluster) awaitLeader(among ...*node) (leader *node) {
	c.Await("a leader", func() bool {
		at := slices.IndexFunc(among, func(core *node) bool { return c.ready(core) == nil })
		leader = among[max(at, 0)]
		return at >= 0
	})
	return leader
}

func (c *cluster) awaitTakeover(from *node) {
	c.awaitLeader(c.cores[1-slices.Index(c.cores, from)])
}

func (c *cluster) awaitResident(worker *node, reachable bool) {
	now := harness.Must(c.awaitSession(c.t.Context(), worker.resident, func(now api.Snapshot) bool {
		return now.Session.Status.Running() == reachable
	}))(c.t)
	require.NotEqual(c.t, api.Ended, now.Session.Status, "%+v", now.Session)
}

// assertReplayEqualsTheStoredState kills every node, replays the event log, and checks that no table has changed.
func (c *cluster) assertReplayEqualsTheStoredState() {
	for _, n := range slices.Concat(c.workers, c.cores) {
		require.False(c.t, n.Exited(), "%s ended by itself", n.host.Name)
		n.kill()
	}
	var log *store.Store
	var err error
	c.Await("the lead", func() bool {
		log, err = store.Open(c.Context(), c.databaseURL)
		return !errors.Is(err, store.ErrStandby)
	})
	require.NoError(c.t, err)
	defer log.Close()

	stored := c.dumpTables()
	require.NotEmpty(c.t, stored["sessions"])
	require.NoError(c.t, log.Update(c.Context(), (*store.Tx).Replay))
	for table, rows := range c.dumpTables() {
		assert.Equal(c.t, stored[table], rows, table)
	}
}

func (c *cluster) dumpTables() map[string][]string {
	ctx := c.Context()
	conn := harness.Must(pgx.Connect(ctx, c.databaseURL))(c.t)
	defer conn.Close(ctx)
	column := func(query string) []string {
		return harness.Must(pgx.CollectRows(harness.Must(conn.Query(ctx, query))(c.t), pgx.RowTo[string]))(c.t)
	}
	tables := map[string][]string{}
	for _, table := range column(`SELECT tablename FROM pg_tables WHERE schemaname = current_schema()`) {
		tables[table] = column(`SELECT CAST(t AS text) FROM ` + pgx.Identifier{table}.Sanitize() + ` t ORDER BY 1`)
	}
	return tables
}

// cleanUp runs once the nodes have been killed.
func (c *cluster) cleanUp() {
	for _, n := range slices.Concat(c.cores, c.workers) {
		for _, socket := range harness.Must(filepath.Glob(c.Path(n.host.Name + "/run/*.tmux")))(c.t) {
			_ = c.Program("tmux", "-S", socket, "kill-server").Run() // Most of the servers have already ended.
		}
		for i, run := range n.runs {
			if c.t.Failed() {
				c.t.Logf("output of %s, run %d:\n%s", n.host.Name, i+1, run.Stderr())
			}
		}
	}
}
