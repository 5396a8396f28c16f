package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"jetbus"
)

// reloadOnHangup is called before the broker starts, so that an early SIGHUP does not end the process.
func reloadOnHangup(ctx context.Context) (serving func(*jetbus.Broker)) {
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	return func(b *jetbus.Broker) {
		go func() {
			defer signal.Stop(hangups)
			for {
				select {
				case <-hangups:
					_ = b.Reload(ctx) // it logs how that went
				case <-ctx.Done():
					return
				}
			}
		}()
	}
}
