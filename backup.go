package jetbus

import (
	"context"
	"errors"
	"io"

	natsbridge "jetbus/bridge/nats"
	"jetbus/bridge/web/api"
	"jetbus/durable"
	"jetbus/internal/backupfile"
	"jetbus/jms"
	"jetbus/jms/broker"
)

// owned returns a namespace that this node serves, and its term.
func (b *Broker) owned(name string) (*namespace, *term, error) {
	for _, ns := range b.namespaces {
		if t := ns.term.Load(); ns.name == name && t != nil {
			return ns, t, nil
		}
	}
	return nil, nil, jms.Errorf(jms.Stopping, "the namespace %q is being restored, or is changing its owner: try again", name)
}

// backup writes a file of one namespace. If it fails half-way, the file says why.
func (b *Broker) backup(ctx context.Context, name string, out io.Writer) error {
	_, t, err := b.owned(name)
	if err != nil {
		return err
	}
	if _, err := t.core.Call(ctx, broker.Self, broker.StoreExpress{}); err != nil {
		return err
	}
	file := backupfile.NewWriter(out)
	if err := t.store.Backup(ctx, file, backupfile.Head{Namespace: name, Version: Version()}); err != nil {
		file.Fail(err)
		return err
	}
	return file.End()
}

// restoration is a backup that has been vetted, on its way to the namespace's owner.
type restoration struct {
	durable.Restore
	backup io.Reader
	// outcome gets one, when the namespace serves again or will not.
	outcome chan error
	refusal error
}

// restore replaces a namespace by a backup. It keeps that in a file until all of
// it has been checked, so a bad backup or a slow sender disturbs no client.
func (b *Broker) restore(ctx context.Context, name string, in io.Reader, replace, dryRun bool) (api.Restored, error) {
	ns, t, err := b.owned(name)
	if err != nil {
		return api.Restored{}, err
	}
	if !ns.restoring.TryLock() {
		return api.Restored{}, jms.Errorf(jms.InUse, "another restore of the namespace %q is under way", name)
	}
	defer ns.restoring.Unlock()
	r := &restoration{
		Restore: durable.Restore{Replace: replace, Listed: ns.listed(), Forget: natsbridge.Unrestorable()},
		outcome: make(chan error, 1),
	}
	if dryRun {
		err = t.store.Vet(&r.Restore, in)
	} else {
		err = ns.restore(ctx, t, r, in)
	}
	if err != nil {
		return api.Restored{}, err
	}
	return restored(name, r.Contents), nil
}

func (ns *namespace) restore(ctx context.Context, t *term, r *restoration, in io.Reader) error {
	spool, err := ns.journal.NewSpool()
	if err != nil {
		return err
	}
	defer func() { _ = spool.Close() }() // the next restore or start deletes it
	if err := t.store.Vet(&r.Restore, io.TeeReader(in, spool)); err != nil {
		return err
	}
	if _, err := spool.Seek(0, io.SeekStart); err != nil {
		return err
	}
	r.backup = spool
	select {
	case t.restorations <- r:
		return <-r.outcome
	case <-t.core.Done():
		return jms.ErrStopping
	case <-ctx.Done():
		return ctx.Err()
	}
}

// listed returns a test for the entities that each start of the namespace makes.
func (ns *namespace) listed() func(jms.Address) bool {
	all := map[jms.Address]bool{}
	for _, a := range ns.bridge.Subscriptions() {
		all[a], all[jms.Address{Kind: a.Kind, Name: a.Name}] = true, true
	}
	for _, d := range ns.declared.Entities {
		all[d.Address] = true
	}
	return func(a jms.Address) bool { return all[a] }
}

// store runs between two cores. It returns an error only if the journal has failed.
func (r *restoration) store(ctx context.Context, ns *namespace) error {
	err := ns.store.Replace(ctx, &r.Restore, r.backup)
	if _, refused := errors.AsType[*jms.Error](err); refused {
		r.refusal = err
		return nil
	}
	if err == nil {
		ns.log.Warn().Time("taken", r.Contents.Taken).Int("messages", r.Contents.Messages).Msg("restored the namespace from a backup")
	}
	return err
}

// answer ends the request, if there is one.
func (r *restoration) answer(served bool) {
	if r == nil {
		return
	}
	err := r.refusal
	if !served && err == nil {
		err = jms.Errorf(jms.Stopping, "this node stopped serving the namespace during the restore, which took effect wholly or not at all: "+
			"look at the namespace, or restore it again")
	}
	r.outcome <- err
}

func restored(name string, c *durable.Contents) api.Restored {
	r := api.Restored{Namespace: name, Taken: c.Taken, Version: c.Version, Messages: c.Messages}
	for a := range c.Entities {
		switch {
		case a.Subscription != "":
			r.Subscriptions++
		case a.Kind == jms.Topic:
			r.Topics++
		case a.Kind == jms.Queue:
			r.Queues++
		}
	}
	return r
}
