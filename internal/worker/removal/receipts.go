package removal

import (
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/lib/jsonfile"
	"github.com/andon/andon/internal/worker/session"
)

// A receipt is a file that says where a removed session's work went. If the worker is killed after it has deleted
// the session's folder, the repeated task can find the work's location only in the receipt. The receipt is deleted once
// the core has accepted the report of the removal.

// maxReceiptAge is far longer than a core takes to hand out a removal again.
const maxReceiptAge = 7 * 24 * time.Hour

func (f *Feature) receiptDir() string { return filepath.Join(f.Machine.DataDir, "removals") }

func (f *Feature) receiptFile(sessionID string) string {
	return filepath.Join(f.receiptDir(), sessionID+".json")
}

// readReceipt returns the result of an earlier attempt to remove the session. It ignores the receipt of a session
// that still has a record, since that session may have been resumed after a removal that failed at its last step.
func (f *Feature) readReceipt(s *session.Session) (result api.Removal, found bool) {
	if s.Record().Dir != "" {
		return result, false
	}
	err := jsonfile.Read(f.receiptFile(s.ID), &result)
	return result, err == nil
}

// sweepReceipts deletes old receipts. A receipt is left behind if the worker is killed just
// after the core got the report.
func (f *Feature) sweepReceipts(now time.Time) error {
	var errs []error
	receipts, _ := os.ReadDir(f.receiptDir()) // A new data folder has none.
	for _, receipt := range receipts {
		if info, err := receipt.Info(); err == nil && now.Sub(info.ModTime()) > maxReceiptAge {
			errs = append(errs, os.RemoveAll(filepath.Join(f.receiptDir(), receipt.Name())))
		}
	}
	return errors.Join(errs...)
}
