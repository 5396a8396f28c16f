package server

import (
	"errors"
	"io/fs"
	"path/filepath"
)

// DiskUsage adds up the sizes of the files under dir, which a running broker may be changing.
func DiskUsage(dir string) (int64, error) {
	var total int64
	err := filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		switch {
		case errors.Is(err, fs.ErrNotExist) && path != dir:
			return nil // reclaimed during the walk
		case err == nil && info.Mode().IsRegular():
			total += info.Size()
		}
		return err
	})
	return total, err
}
