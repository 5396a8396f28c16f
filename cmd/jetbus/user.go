package main

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

	"jetbus/cmd/jetbus/internal/exit"
	"jetbus/internal/users"
)

type userCommands struct {
	Add    userAddCommand    `cmd:"" help:"Add a user. The password comes from a prompt, or from standard input."`
	Passwd userPasswdCommand `cmd:"" help:"Change a user's password."`
	Key    userKeyCommand    `cmd:"" help:"Print a user's shared access keys, and make them if there are none."`
	Grant  userGrantCommand  `cmd:"" help:"Give a user rights. The user anonymous is the clients that do not log in."`
	Revoke userRevokeCommand `cmd:"" help:"Take back rights, as they were granted."`
	Remove userRemoveCommand `cmd:"" help:"Remove a user."`
	List   userListCommand   `cmd:"" help:"List the users and their rights."`
}

type usersFlags struct {
	Users string `env:"JETBUS_USERS" required:"" placeholder:"FILE" help:"The users file."`
	outputFlags
}

// failure takes whatever is wrong with the file's text for a mistake of the user's.
func (f *usersFlags) failure(err error) error {
	if exit.CodeOf(err) != exit.Failure {
		return err
	}
	if _, system := errors.AsType[*fs.PathError](err); !system {
		return exit.Errorf(exit.Usage, "%s: %w", f.Users, err)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return exit.With(exit.Usage, err)
	}
	return err
}

// userFlags are embedded by each command that changes one user.
type userFlags struct {
	Name string `arg:"" help:"The user's name."`
	usersFlags
}

// change edits the user's entry, and prints what that has become.
func (f *userFlags) change(stdio *streams, change func(*users.Entry) error) error {
	return f.edit(stdio, func(file *users.File) error {
		e, err := f.find(file)
		if err != nil {
			return err
		}
		return change(e)
	})
}

func (f *userFlags) find(file *users.File) (*users.Entry, error) {
	if e := file.Users[f.Name]; e != nil {
		return e, nil
	}
	if _, err := os.Stat(f.Users); err != nil {
		return nil, err
	}
	return nil, exit.Errorf(exit.NotFound, `%s has no user %.100q: see "jetbus user list"`, f.Users, f.Name)
}

// askPassword first tries a check on the file, so that nobody types a password in vain.
func (f *userFlags) askPassword(ctx context.Context, stdio *streams, check func(*users.File) error) (hash string, err error) {
	file, err := users.Read(f.Users)
	if errors.Is(err, fs.ErrNotExist) {
		file, err = new(users.File), nil
	}
	if err != nil {
		return "", f.failure(err)
	}
	if err := check(file); err != nil {
		return "", err
	}
	return stdio.newPassword(ctx)
}

// findNamed is find for what anonymous cannot have.
func (f *userFlags) findNamed(file *users.File) (*users.Entry, error) {
	if f.Name == users.Anonymous {
		return nil, exit.With(exit.Usage, users.ErrAnonymous)
	}
	return f.find(file)
}

func (f *userFlags) edit(stdio *streams, change func(*users.File) error) error {
	var after *users.Entry
	if err := users.Edit(f.Users, func(file *users.File) error {
		err := change(file)
		after = file.Users[f.Name]
		return err
	}); err != nil {
		return f.failure(err)
	}
	summary := summarizeUser(f.Name, after)
	return f.print(stdio, summary, func(r *report) {
		if after != nil {
			r.table("", userTable(summary))
		}
		r.line("Wrote %s. A broker that is serving reads it again at SIGHUP.", f.Users)
	})
}

type userAddCommand struct {
	userFlags
	NoPassword  bool   `help:"Ask for none, for a user who is to have only keys."`
	Certificate string `placeholder:"SUBJECT" help:"Log in by the client certificate with this subject, such as CN=shop, and not by a password."`
	rightFlags
}

// Run adds the user.
func (c *userAddCommand) Run(ctx context.Context, stdio *streams) (err error) {
	e := &users.Entry{Certificate: c.Certificate}
	if err = users.CheckName(c.Name); err == nil && c.Certificate != "" {
		err = users.CheckSubject(c.Certificate)
	}
	if err != nil {
		return exit.With(exit.Usage, err)
	}
	if err := c.grant(e); err != nil {
		return err
	}
	if !c.NoPassword && c.Certificate == "" && c.Name != users.Anonymous {
		if e.Password, err = c.askPassword(ctx, stdio, c.checkNew); err != nil {
			return err
		}
	}
	return c.edit(stdio, func(file *users.File) error {
		err := c.checkNew(file)
		file.Users[c.Name] = e
		return err
	})
}

func (c *userAddCommand) checkNew(file *users.File) error {
	if file.Users[c.Name] != nil {
		return exit.Errorf(exit.Conflict, `%s has the user %s already: see "jetbus user passwd" and "jetbus user grant"`, c.Users, c.Name)
	}
	return nil
}

type userPasswdCommand struct{ userFlags }

// Run replaces the password.
func (c *userPasswdCommand) Run(ctx context.Context, stdio *streams) error {
	hash, err := c.askPassword(ctx, stdio, func(file *users.File) error {
		_, err := c.findNamed(file)
		return err
	})
	if err != nil {
		return err
	}
	return c.change(stdio, func(e *users.Entry) error {
		e.Password = hash
		return nil
	})
}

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

type userGrantCommand struct {
	userFlags
	rightFlags
}

// Run adds the rights.
func (c *userGrantCommand) Run(stdio *streams) error {
	if err := c.needSome(); err != nil {
		return err
	}
	return c.edit(stdio, func(file *users.File) error {
		if c.Name == users.Anonymous && file.Users[c.Name] == nil {
			file.Users[c.Name] = new(users.Entry)
		}
		e, err := c.find(file)
		if err != nil {
			return err
		}
		return c.grant(e)
	})
}

type userRevokeCommand struct {
	userFlags
	rightFlags
}

// Run takes the rights away.
func (c *userRevokeCommand) Run(stdio *streams) error {
	if err := c.needSome(); err != nil {
		return err
	}
	return c.change(stdio, c.revoke)
}

type userRemoveCommand struct{ userFlags }

// Run removes the user.
func (c *userRemoveCommand) Run(stdio *streams) error {
	return c.edit(stdio, func(file *users.File) error {
		_, err := c.find(file)
		delete(file.Users, c.Name)
		return err
	})
}

type userListCommand struct{ usersFlags }

// Run lists the users.
func (c *userListCommand) Run(stdio *streams) error {
	file, err := users.Read(c.Users)
	if err != nil {
		return c.failure(err)
	}
	all := []userSummary{}
	for _, name := range slices.Sorted(maps.Keys(file.Users)) {
		all = append(all, summarizeUser(name, file.Users[name]))
	}
	return c.print(stdio, all, func(r *report) { r.table("", userTable(all...)) })
}

// userSummary is an entry without its secrets.
type userSummary struct {
	Name    string   `json:"name"`
	Logins  []string `json:"logins,omitempty"`
	Monitor bool     `json:"monitor,omitempty"`
	NATS    bool     `json:"nats,omitempty"`
	users.Rights
	Namespaces map[string]*users.Rights `json:"namespaces,omitempty"`
}

// summarizeUser takes a nil entry for a user who is gone.
func summarizeUser(name string, e *users.Entry) userSummary {
	if e == nil {
		return userSummary{Name: name}
	}
	logins := those(map[string]bool{"password": e.Password != "", "keys": e.PrimaryKey+e.SecondaryKey != "", e.Certificate: e.Certificate != ""})
	return userSummary{name, logins, e.Monitor, e.NATS, e.Rights, e.Namespaces}
}

// those returns the words that are true, in order.
func those(words map[string]bool) []string {
	maps.DeleteFunc(words, func(_ string, is bool) bool { return !is })
	return slices.Sorted(maps.Keys(words))
}

// userTable has a row for each namespace in which a user has rights.
func userTable(all ...userSummary) table {
	list := func(items []string) string {
		if len(items) == 0 {
			return "-"
		}
		return strings.Join(items, ", ")
	}
	t := table{{"NAME", "LOGS IN BY", "NAMESPACE", "SEND", "LISTEN", "MANAGE", "ALSO"}}
	for _, u := range all {
		t.add(u.Name, list(u.Logins), users.DefaultNamespace, list(u.Send), list(u.Listen), list(u.Manage), list(those(map[string]bool{"monitor": u.Monitor, "nats": u.NATS})))
		for _, name := range slices.Sorted(maps.Keys(u.Namespaces)) {
			r := u.Namespaces[name]
			t.add("", "", name, list(r.Send), list(r.Listen), list(r.Manage))
		}
	}
	return t
}
