// Package limits offers the built binary ten times what each limit allows, and clients that
// flood, never read or never settle. Each trial has a broker of its own and a bystander, which
// sends and receives throughout. The broker's peak resident memory must stay under 1 GiB.
package limits
