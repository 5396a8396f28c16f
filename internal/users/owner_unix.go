//go:build unix

package users

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
)

// keepOwner lets root change a file that the broker must still be able to read, as its owner or by its group.
func keepOwner(next *os.File, old fs.FileInfo) error {
	const groupReads = 0o040
	was := old.Sys().(*syscall.Stat_t)
	if old.Mode()&groupReads == 0 {
		return next.Chown(int(was.Uid), -1)
	}
	return errors.Join(next.Chown(int(was.Uid), int(was.Gid)), next.Chmod(private|groupReads))
}
