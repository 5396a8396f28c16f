package main

import (
	"runtime"

	"jetbus"
)

type versionCommand struct{ outputFlags }

// Run needs no broker.
func (c *versionCommand) Run(stdio *streams) error {
	version, platform := jetbus.Version(), runtime.GOOS+"/"+runtime.GOARCH
	return c.print(stdio, map[string]string{"version": version, "go": runtime.Version(), "platform": platform}, func(r *report) {
		r.line("jetbus %s (%s, %s)", version, runtime.Version(), platform)
	})
}
