package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"jetbus"
)

// accessFlags are the flags of serve that say who gets in.
type accessFlags struct {
	Users       string `env:"JETBUS_USERS" placeholder:"FILE" help:"The users and their rights, as \"jetbus user\" writes them (default: everybody may do everything)."`
	TLSClientCA string `env:"JETBUS_TLS_CLIENT_CA" name:"tls-client-ca" placeholder:"FILE" help:"The authorities, in PEM form, whose client certificates may stand for users."`
	TLSOnly     bool   `env:"JETBUS_TLS_ONLY" name:"tls-only" help:"Refuse clients that do not start TLS, on every port."`
}

func (f *accessFlags) addTo(cfg *jetbus.Config) {
	cfg.Users, cfg.TLSClientCA, cfg.TLSOnly = f.Users, f.TLSClientCA, f.TLSOnly
}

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
