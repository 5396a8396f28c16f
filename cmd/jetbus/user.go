package main

import (
	"context"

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

type userRemoveCommand struct{ userFlags }

// Run removes the user.
func (c *userRemoveCommand) Run(stdio *streams) error {
	return c.edit(stdio, func(file *users.File) error {
		_, err := c.find(file)
		delete(file.Users, c.Name)
		return err
	})
}
