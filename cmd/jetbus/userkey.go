package main

import "jetbus/internal/users"

type userKeyCommand struct {
	userFlags
	Rotate bool `help:"Make a new primary key. The old one becomes the secondary, so its clients go on until the next rotation."`
}

// Run prints the keys.
func (c *userKeyCommand) Run(stdio *streams) error {
	var e *users.Entry
	if err := users.Edit(c.Users, func(file *users.File) (err error) {
		if e, err = c.findNamed(file); err != nil {
			return err
		}
		if c.Rotate {
			e.PrimaryKey, e.SecondaryKey = "", e.PrimaryKey
		}
		for _, key := range []*string{&e.PrimaryKey, &e.SecondaryKey} {
			if *key == "" {
				*key = users.NewKey()
			}
		}
		return nil
	}); err != nil {
		return c.failure(err)
	}
	return c.print(stdio, map[string]string{"name": c.Name, "primary-key": e.PrimaryKey, "secondary-key": e.SecondaryKey}, func(r *report) {
		r.table("", table{{"primary", e.PrimaryKey}, {"secondary", e.SecondaryKey}})
		r.line("In a Service Bus connection string, once the broker has read %s again:", c.Users)
		r.line("  SharedAccessKeyName=%s;SharedAccessKey=%s", c.Name, e.PrimaryKey)
	})
}
