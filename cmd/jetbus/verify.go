package main

import (
	"context"
	"errors"

	"jetbus"
	"jetbus/cmd/jetbus/internal/exit"
)

type verifyCommand struct {
	Data    string  `arg:"" optional:"" env:"JETBUS_DATA" default:"${data}" help:"The data directory of a broker that is stopped (default ${default})." predictor:"directory"`
	Salvage *string `placeholder:"DIR" help:"Also write what can be saved to this new data directory." predictor:"directory"`
	outputFlags
}

func (c *verifyCommand) Run(ctx context.Context, stdio *streams) error {
	var salvage string
	if c.Salvage != nil {
		if salvage = *c.Salvage; salvage == "" {
			return exit.Errorf(exit.Usage, "--salvage must name a directory")
		}
	}
	var found *jetbus.StoreReport
	progress := stdio.progress()
	err := progress.during(func() (err error) {
		found, err = jetbus.Verify(ctx, c.Data, salvage)
		return err
	}, "reading every record")
	switch progress.clear(); {
	case errors.Is(err, jetbus.ErrInUse):
		return exit.With(exit.Conflict, err)
	case errors.Is(err, jetbus.ErrNoStore), errors.Is(err, jetbus.ErrUnfit):
		return exit.With(exit.Usage, err)
	case err != nil:
		return err
	}
	if err := c.print(stdio, found, func(r *report) { describeStore(r, found, salvage) }); err != nil || !found.Damaged || salvage != "" {
		return err
	}
	if found.Node != "" {
		return exit.Errorf(exit.Damaged, "%s is damaged: start the node on an empty directory, and the others fill it; "+
			"if none of them is sound, add --salvage DIR", c.Data)
	}
	return exit.Errorf(exit.Damaged, "%s is damaged, and a broker that starts on it may cut off more: "+
		"add --salvage DIR to write what can be saved to a new directory", c.Data)
}
