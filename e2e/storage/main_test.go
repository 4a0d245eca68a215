// Package storage tests the store and the data folder: backups, moves, folders of old releases and full disks.
package storage

import (
	"testing"

	"github.com/andon/andon/e2e/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }
