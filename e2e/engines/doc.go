// Package engines holds the heavy tests of the Docker and Kubernetes engines, which run on the rigs.
package engines
