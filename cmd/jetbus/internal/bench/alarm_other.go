//go:build !linux

package bench

import "context"

func preciseAlarm(ctx context.Context) alarm { return timerAlarm(ctx) }
