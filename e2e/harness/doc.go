// Package harness runs Andon for the end-to-end tests as a user would: the built binary,
// with real git and real tmux. Only test processes import it.
//
// Each test gets an installation of its own: a home folder, a data folder, a config file and
// a repository. Of the developer's environment, only PATH reaches it. A typical test is:
//
//	func TestAScriptsWorkLandsOnMain(t *testing.T) {
//		a := harness.Start(t)
//		s := harness.RunSession(t, a, harness.Script("echo hello > new.txt"))
//
//		a.MustRun("land", s.ID)
//
//		assert.Equal(t, "hello", a.Git(a.Repo, "show", "main:new.txt"))
//	}
//
// Start reading at andon.go and session.go. The other files each hold the helpers for one
// subject, such as landing.go. A helper that only one test package uses stays in that package.
//
// Functions named Await... poll until Timeout, and then fail the test. A test never sleeps
// to wait for Andon. When a test ends, the harness stops its processes and deletes its files.
package harness
