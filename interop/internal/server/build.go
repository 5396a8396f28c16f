package server

import "jetbus/interop/internal/build"

// binary builds the broker where `make build` does.
var binary = build.Once("./cmd/jetbus", "jetbus")
