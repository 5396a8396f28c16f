package nats

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// Spool is a file in the data directory that holds a backup on its way into the journal.
type Spool struct{ *os.File }

// NewSpool makes the journal's one spool.
func (j *Journal) NewSpool() (Spool, error) {
	file, err := os.OpenFile(j.spoolPath(), os.O_RDWR|os.O_CREATE|os.O_TRUNC, 0o600)
	return Spool{file}, err
}

// Close deletes the file.
func (s Spool) Close() error { return errors.Join(s.File.Close(), os.Remove(s.Name())) }

func (j *Journal) spoolPath() string { return filepath.Join(j.substrate.dir.path, j.name+".restore") }

// dropSpool deletes one that a crash has left.
func (j *Journal) dropSpool() error {
	if err := os.Remove(j.spoolPath()); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
