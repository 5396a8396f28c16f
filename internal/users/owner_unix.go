//go:build unix

package users

import (
	"io/fs"
	"os"
	"syscall"
)

// keepOwner lets root change a file that the broker must still be able to read.
func keepOwner(next *os.File, old fs.FileInfo) error {
	return next.Chown(int(old.Sys().(*syscall.Stat_t).Uid), -1)
}
