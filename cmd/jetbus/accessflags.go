package main

import "jetbus"

// accessFlags are the flags of serve that say who gets in.
type accessFlags struct {
	Users       string `env:"JETBUS_USERS" placeholder:"FILE" help:"The users and their rights, as \"jetbus user\" writes them (default: everybody may do everything)."`
	TLSClientCA string `env:"JETBUS_TLS_CLIENT_CA" name:"tls-client-ca" placeholder:"FILE" help:"The authorities, in PEM form, whose client certificates may stand for users."`
	TLSOnly     bool   `env:"JETBUS_TLS_ONLY" name:"tls-only" help:"Refuse clients that do not start TLS, on every port."`
}

func (f *accessFlags) addTo(cfg *jetbus.Config) {
	cfg.Users, cfg.TLSClientCA, cfg.TLSOnly = f.Users, f.TLSClientCA, f.TLSOnly
}
