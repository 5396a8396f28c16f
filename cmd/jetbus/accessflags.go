package main

import (
	"context"

	"jetbus"
)

type accessFlags struct{}

func (*accessFlags) addTo(*jetbus.Config) {}

// reloadOnHangup is called before the broker starts, so that an early SIGHUP does not end the process.
func reloadOnHangup(context.Context) (serving func(*jetbus.Broker)) { return func(*jetbus.Broker) {} }
