package nats

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

// mode is where a data directory's journals are.
type mode string

const (
	alone     mode = "alone"
	clustered mode = "cluster"
	external  mode = "external"
)

// dataDir is a data directory that is locked, which the NATS server would not do.
type dataDir struct {
	path string
	lock *flock.Flock
}

func openDataDir(path string, _ mode) (*dataDir, error) {
	d := &dataDir{path: path, lock: flock.New(filepath.Join(path, "jetbus.lock"))}
	locked, err := false, os.MkdirAll(path, 0o750)
	if err == nil {
		locked, err = d.lock.TryLock()
	}
	switch {
	case err != nil:
		return nil, fmt.Errorf("cannot use %s as the data directory (%w): choose another with --data", path, err)
	case !locked:
		return nil, fmt.Errorf("the data directory %s is in use by another jetbus: stop that one, or choose another directory with --data", path)
	}
	return d, nil
}

func (d *dataDir) close() { _ = d.lock.Close() } // the lock ends with the file in any case
