package main

import (
	"maps"
	"slices"
	"strings"

	"jetbus/internal/users"
)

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
