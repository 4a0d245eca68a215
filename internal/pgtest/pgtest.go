// Package pgtest runs a real PostgreSQL server for tests and benchmarks, and is not part of the andon binary. Most
// tests need only [URL]. [Proxy] adds network faults.
package pgtest

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	mathrand "math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"
)

// nobody is the user id that runs the server when the caller is root, because PostgreSQL refuses to run as root.
const nobody = 65534

// Options say how to run a server.
type Options struct {
	Host    string // an address of this machine to listen on; by default, loopback
	Dir     string // where its folder goes; by default, /tmp
	Durable bool   // commits wait for the disk
}

// Server is a running PostgreSQL server. It is stopped and its files are deleted when it is closed or this process
// exits.
type Server struct {
	Password string

	options      Options
	bin, dir     string
	port         int
	cleaner      *exec.Cmd // a shell that stops the server and deletes its files once its input ends
	cleanerInput io.Closer // that shell's input
}

var shared = sync.OnceValues(func() (*Server, error) { return Start(Options{}) })

// URL creates an empty database on the server that this process's tests share, and returns its URL.
func URL(tb testing.TB) string {
	tb.Helper()
	server, err := shared()
	require.NoError(tb, err)
	url, err := server.NewDatabase(tb.Context())
	require.NoError(tb, err)
	return url
}

// Start creates and starts a server.
func Start(options Options) (_ *Server, err error) {
	options.Host = cmp.Or(options.Host, "127.0.0.1")
	s := &Server{options: options, Password: rand.Text()}
	s.bin, err = findPrograms()
	if err != nil {
		return nil, err
	}
	s.dir, err = os.MkdirTemp(cmp.Or(options.Dir, "/tmp"), "andon-postgres")
	if err != nil {
		return nil, err
	}
	if err := s.prepare(); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	// Use a port below the kernel's ephemeral range, so that it is still free at a restart.
	for range 5 {
		s.port = 12000 + mathrand.IntN(20000)
		err = s.Restart()
		if err == nil {
			return s, nil
		}
	}
	return nil, errors.Join(err, s.Close())
}

// findPrograms returns the folder that has PostgreSQL's programs.
func findPrograms() (string, error) {
	dir, err := os.Getwd()
	for ; err == nil && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		tool := filepath.Join(dir, "scripts", "tool")
		if _, err := os.Stat(tool); err != nil {
			continue
		}
		cmd := exec.Command(tool, "--where", "postgres")
		cmd.Stderr = os.Stderr
		path, err := cmd.Output()
		if err != nil {
			return "", fmt.Errorf("find PostgreSQL: %w", err)
		}
		program, err := filepath.EvalSymlinks(string(bytes.TrimSpace(path)))
		return filepath.Dir(program), err
	}
	return "", errors.Join(errors.New("PostgreSQL is found through scripts/tool, so run this in the checkout"), err)
}

func (s *Server) prepare() (err error) {
	if os.Geteuid() == 0 {
		if err := os.Chown(s.dir, nobody, nobody); err != nil {
			return err
		}
	}
	s.cleaner = s.command("/bin/sh", "-c", `read -r _; "$1/pg_ctl" stop -D data -m immediate; cd /; rm -rf "$2"`, "sh", s.bin, s.dir)
	s.cleanerInput, err = s.cleaner.StdinPipe()
	if err != nil {
		return err
	}
	if err := errors.Join(s.cleaner.Start(), os.WriteFile(filepath.Join(s.dir, "password"), []byte(s.Password), 0o644)); err != nil {
		return err
	}
	if err := s.run("initdb", "--username=andon", "--auth=md5", "--pwfile=password", "--encoding=UTF8", "--locale=C", "--no-sync"); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(s.dir, "data", "pg_hba.conf"), []byte("host all all all md5\n"), 0o600)
}

func (s *Server) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir = s.dir
	cmd.Env = []string{"PATH=/usr/bin:/bin", "LC_ALL=C", "PGDATA=data"}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if os.Geteuid() == 0 {
		cmd.SysProcAttr.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
	}
	return cmd
}

func (s *Server) run(program string, args ...string) error {
	output, err := s.command(filepath.Join(s.bin, program), args...).CombinedOutput()
	if err != nil {
		log, _ := os.ReadFile(filepath.Join(s.dir, "log")) // There may be none yet.
		return fmt.Errorf("%s: %w\n%s%s", program, err, output, log)
	}
	return nil
}

// Crash stops the server without a clean shutdown.
func (s *Server) Crash() error { return s.run("pg_ctl", "stop", "--mode=immediate") }

// Restart starts a server that has crashed, at the same address, and waits for it.
func (s *Server) Restart() error {
	settings := fmt.Sprintf("-h %s -p %d -k '' -c fsync=%t -c max_connections=300", s.options.Host, s.port, s.options.Durable)
	return s.run("pg_ctl", "start", "--wait", "--timeout=120", "--log=log", "--options="+settings)
}

// NewDatabase creates an empty database, and returns its URL.
func (s *Server) NewDatabase(ctx context.Context) (string, error) {
	conn, err := pgx.Connect(ctx, s.url("postgres"))
	if err != nil {
		return "", err
	}
	name := "db" + strings.ToLower(rand.Text()[:10])
	_, err = conn.Exec(ctx, "CREATE DATABASE "+name+" TEMPLATE template0")
	return s.url(name), errors.Join(err, conn.Close(ctx))
}

func (s *Server) url(database string) string {
	return "postgres://andon:" + s.Password + "@" + net.JoinHostPort(s.options.Host, strconv.Itoa(s.port)) + "/" + database + "?sslmode=disable"
}

// Close ends the server and deletes its files.
func (s *Server) Close() error {
	if s.cleaner == nil || s.cleaner.Process == nil {
		return os.RemoveAll(s.dir)
	}
	return errors.Join(s.cleanerInput.Close(), s.cleaner.Wait())
}
