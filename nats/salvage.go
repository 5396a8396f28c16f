package nats

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/rs/zerolog"
)

// unfinishedName is the folder in which a salvage is written. No broker starts beside one.
const unfinishedName = "jetbus.unfinished"

// ErrUnfit means that a salvage cannot go into a directory.
var ErrUnfit = errors.New("cannot take the salvage")

// Salvage makes a lone broker's data directory, whose journals are what fill puts there. It
// gets the clients' streams as they are, unless they are a cluster's. After a failure it is empty.
func (s *Stopped) Salvage(path string, fill func(*Substrate) error) error {
	if err := s.checkTarget(path); err != nil {
		return fmt.Errorf("%s %w: %w", path, ErrUnfit, err)
	}
	unfinished := filepath.Join(path, unfinishedName)
	substrate, err := StartEmbedded(Embedded{Dir: unfinished, Log: zerolog.Nop()})
	if err == nil {
		err = fill(substrate)
		substrate.Close()
	}
	if err == nil && s.Node == "" {
		err = s.copyClientStreams(unfinished)
	}
	if err != nil {
		return errors.Join(err, os.RemoveAll(unfinished))
	}
	files, err := os.ReadDir(unfinished)
	for _, file := range files {
		err = cmp.Or(err, os.Rename(filepath.Join(unfinished, file.Name()), filepath.Join(path, file.Name())))
	}
	if err == nil {
		err = os.Remove(unfinished)
	}
	syncPath(path)
	return err
}

func (s *Stopped) checkTarget(path string) error {
	at, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	// The second may be a link to another disk.
	if isWithin(at, s.path) || isWithin(at, filepath.Join(s.path, server.JetStreamStoreDir)) {
		return errors.New("it lies within the original, which must not change")
	}
	files, err := readDirIfAny(path)
	for _, file := range files {
		if file.Name() != "lost+found" { // as a new disk has
			return errors.New("it is not empty")
		}
	}
	if err != nil {
		return err
	}
	return os.MkdirAll(path, 0o750)
}

// isWithin reports whether an absolute path, which need not exist, leads to dir or below it.
func isWithin(path, dir string) bool {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		path = resolved
	}
	here, _ := os.Stat(path) // what is missing is the same as nothing
	there, _ := os.Stat(dir)
	return os.SameFile(here, there) || path != filepath.Dir(path) && isWithin(filepath.Dir(path), dir)
}

// syncPath does what it can: not every system syncs a folder, or a file that is open for reading.
func syncPath(path string) {
	if file, err := os.Open(path); err == nil {
		_, _ = file.Sync(), file.Close()
	}
}
