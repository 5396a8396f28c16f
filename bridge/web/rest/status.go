package rest

import (
	"strconv"

	"jetbus/bridge/web/api"
	"jetbus/jms"
	"jetbus/jms/broker"
)

func status(x *exchange) (any, error) {
	answer, err := x.call(broker.Overview{})
	if err != nil {
		return nil, err
	}
	v := answer.Overview
	return api.Status{
		Version: x.Version, Node: x.Name, Namespace: x.namespace, Namespaces: x.Namespaces, User: x.client.Identity.User, Dev: x.Dev != nil,
		Started: instant(v.Started), Now: instant(v.Now),
		Queues: v.Queues, Topics: v.Topics, Subscriptions: v.Subscriptions, Connections: v.Connections, Consumers: v.Consumers,
		Depth: api.Depth(v.Depth), Counters: api.Counters(v.Counters), WaitingProducers: v.WaitingProducers,
		DiskUsed: v.Disk.Used, DiskLimit: v.Disk.Limit, DiskCapacity: v.Disk.Capacity,
	}, nil
}

func connectionOf(c *jms.Connection) api.Connection {
	return api.Connection{
		ID: c.ID, Protocol: c.Protocol, Remote: c.Remote, User: c.User, ClientID: c.ClientID, Opened: instant(c.Opened),
		Producers: c.Producers, Consumers: c.Consumers, Locks: c.Locks, Transactions: c.Transactions,
	}
}

func listConnections(x *exchange) (any, error) {
	page, err := x.query.page()
	if err != nil {
		return nil, err
	}
	answer, err := x.call(broker.ListConnections{Page: page})
	if err != nil {
		return nil, err
	}
	return pageOf(answer.Connections, answer.More, connectionOf), nil
}

// closeConnection is logged by the broker, which knows whose it was.
func closeConnection(x *exchange) (any, error) {
	id, err := strconv.ParseUint(x.names["id"], 10, 64)
	if err != nil {
		return nil, invalid("the id of a connection is a number, not %.40q", x.names["id"])
	}
	_, err = x.call(broker.CloseConnection{ID: id})
	return nil, err
}

func consumerOf(c *jms.Consumer) api.Consumer {
	mode := "peek-lock"
	if c.Browse {
		mode = "browse"
	} else if c.ReceiveAndDelete {
		mode = "receive-and-delete"
	}
	return api.Consumer{
		Connection: connectionOf(&c.Connection), Kind: kindOf(c.Address), Address: c.Address.String(), Temporary: c.Temporary, Ready: c.Ready,
		Mode: mode, Selector: c.Selector, Session: c.Session, Credit: c.Credit, Held: c.Held,
		Locks: convert(c.Locks, func(l *jms.Lock) api.Lock {
			return api.Lock{Sequence: l.Sequence, Since: instant(l.Since), Until: instant(l.Until)}
		}),
	}
}

func listConsumers(x *exchange) (any, error) {
	page, err := x.query.page()
	if err != nil {
		return nil, err
	}
	answer, err := x.call(broker.ListConsumers{Address: x.address, Page: page})
	if err != nil {
		return nil, err
	}
	return pageOf(answer.Consumers, answer.More, consumerOf), nil
}
