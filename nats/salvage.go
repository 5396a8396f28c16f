package nats

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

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
	original, err := os.Stat(s.path)
	if err != nil {
		return err
	}
	at, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	for ; ; at = filepath.Dir(at) {
		if resolved, err := filepath.EvalSymlinks(at); err == nil {
			at = resolved
		}
		if info, err := os.Stat(at); err == nil && os.SameFile(info, original) {
			return errors.New("it lies within the original, which must not change")
		}
		if at == filepath.Dir(at) {
			break
		}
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

func (s *Stopped) copyClientStreams(dataDir string) error {
	from, to := streamsOf(s.path, clientAccount), streamsOf(dataDir, clientAccount)
	if streams, err := readDirIfAny(from); len(streams) == 0 {
		return err
	}
	if err := os.CopyFS(to, os.DirFS(from)); err != nil {
		return fmt.Errorf("copying the streams of the NATS clients: %w", err)
	}
	return filepath.WalkDir(to, func(path string, _ fs.DirEntry, err error) error {
		syncPath(path)
		return err
	})
}

// syncPath does what it can: not every system syncs a folder, or a file that is open for reading.
func syncPath(path string) {
	if file, err := os.Open(path); err == nil {
		_, _ = file.Sync(), file.Close()
	}
}
