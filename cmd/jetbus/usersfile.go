package main

import (
	"context"
	"errors"
	"io/fs"
	"os"

	"jetbus/cmd/jetbus/internal/exit"
	"jetbus/internal/users"
)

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
