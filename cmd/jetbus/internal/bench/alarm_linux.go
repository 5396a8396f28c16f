package bench

import (
	"context"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// preciseAlarm waits on a timerfd. An idle Go process sleeps in whole milliseconds on Linux,
// and a message that is sent that late would count it as the broker's latency.
func preciseAlarm(ctx context.Context) alarm {
	coarse := timerAlarm(ctx)
	fd, err := unix.TimerfdCreate(unix.CLOCK_MONOTONIC, unix.TFD_NONBLOCK|unix.TFD_CLOEXEC)
	if err != nil {
		return coarse
	}
	file := os.NewFile(uintptr(fd), "timerfd")
	context.AfterFunc(ctx, func() { file.Close() })
	raw, err := file.SyscallConn()
	if err != nil {
		return coarse
	}
	return func(after time.Duration) {
		var err error
		set := func(fd uintptr) {
			err = unix.TimerfdSettime(int(fd), 0, &unix.ItimerSpec{Value: unix.NsecToTimespec(int64(after))}, nil)
		}
		if raw.Control(set) != nil || err != nil {
			coarse(after)
			return
		}
		var expirations [8]byte
		_, _ = file.Read(expirations[:]) // it fails once ctx has ended
	}
}
