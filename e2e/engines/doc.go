// Package engines tests the Docker and Kubernetes engines directly, with no core or worker.
// The tests are heavy, and need the rigs: run scripts/test-heavy sandboxes. Start reading at fixture_test.go.
package engines
