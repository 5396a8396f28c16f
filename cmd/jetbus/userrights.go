package main

import (
	"slices"
	"strings"

	"jetbus/cmd/jetbus/internal/exit"
	"jetbus/internal/users"
)

// rightFlags are rights to give or to take back.
type rightFlags struct {
	Send      []string `placeholder:"NAMES" help:"Send to these queues and topics, such as orders, 'orders.#' or '#' for all. May be repeated."`
	Listen    []string `placeholder:"NAMES" help:"Receive from these, and from their subscriptions and dead-letter queues."`
	Manage    []string `placeholder:"NAMES" help:"Create, change, purge and delete these. It includes sending and listening."`
	Namespace string   `default:"default" placeholder:"NAME" help:"Where those three count, or '*' for everywhere (default: the one named default)."`
	Monitor   bool     `help:"See metrics, lists and connections in every namespace, but no message."`
	NATS      bool     `name:"nats" help:"Log in at --nats-listen, which reaches every queue and topic."`
}

func (f *rightFlags) rights() *users.Rights {
	return &users.Rights{Send: items(f.Send), Listen: items(f.Listen), Manage: items(f.Manage)}
}

func (f *rightFlags) needSome() error {
	if f.rights().IsEmpty() && !f.Monitor && !f.NATS {
		return exit.Errorf(exit.Usage, "name a right, with --send, --listen, --manage, --monitor or --nats")
	}
	return nil
}

func (f *rightFlags) grant(e *users.Entry) error {
	e.Monitor, e.NATS = e.Monitor || f.Monitor, e.NATS || f.NATS
	return f.eachPattern(e, func(held *[]string, pattern string) error {
		if !slices.Contains(*held, pattern) {
			*held = append(*held, pattern)
		}
		return nil
	})
}

func (f *rightFlags) revoke(e *users.Entry) error {
	e.Monitor, e.NATS = e.Monitor && !f.Monitor, e.NATS && !f.NATS
	return f.eachPattern(e, func(held *[]string, pattern string) error {
		same := func(other string) bool { return strings.EqualFold(other, pattern) }
		if !slices.ContainsFunc(*held, same) {
			return exit.Errorf(exit.NotFound, `that right on %.100q was not granted in those words: see "jetbus user list"`, pattern)
		}
		*held = slices.DeleteFunc(*held, same)
		return nil
	})
}

// eachPattern calls change with each that was given, and with the entry's list for the same right.
func (f *rightFlags) eachPattern(e *users.Entry, change func(held *[]string, pattern string) error) error {
	if err := users.CheckRights(f.Namespace, f.rights()); err != nil {
		return exit.With(exit.Usage, err)
	}
	held := e.In(f.Namespace)
	for right, given := range f.rights().ByRight() {
		for _, pattern := range *given {
			if err := change(held.ByRight()[right], pattern); err != nil {
				return err
			}
		}
	}
	if held.IsEmpty() {
		delete(e.Namespaces, f.Namespace)
	}
	return nil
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
