package jetbus

import (
	"context"
	"fmt"
	"slices"

	natsbridge "jetbus/bridge/nats"
	"jetbus/durable"
	"jetbus/nats"
)

// The errors of [Verify] that are the caller's to mend.
var (
	// ErrInUse means that a broker has the data directory.
	ErrInUse = nats.ErrInUse
	// ErrNoStore means that the directory is none of a broker with an embedded store.
	ErrNoStore = nats.ErrNoStore
	// ErrUnfit means that the directory for the salvage is not empty, or lies within the original.
	ErrUnfit = nats.ErrUnfit
)

// StoreReport is what [Verify] finds. docs/verify.md explains it.
type StoreReport struct {
	Damaged bool `json:"damaged"`
	// Node is the directory's name in its cluster, if it has one.
	Node       string            `json:"node,omitempty"`
	Namespaces []NamespaceReport `json:"namespaces"`
	// Streams are those of the NATS clients.
	Streams []nats.ClientStream `json:"streams,omitempty"`
}

// NamespaceReport is what [Verify] finds of one journal.
type NamespaceReport struct {
	Namespace string `json:"namespace"`
	Damaged   bool   `json:"damaged"`
	// Flaws say what is wrong with its files, and the findings what that does to its records.
	Flaws []string `json:"flaws,omitempty"`
	durable.Findings
	// TornBytes are those of a last write that a crash left unfinished, which is no damage.
	TornBytes int `json:"tornBytes,omitempty"`
	// Behind is how many records a cluster's node has seen stored that its own replica lacks.
	Behind uint64 `json:"behind,omitempty"`
}

// Verify checks a data directory that no broker has, and changes nothing in it. Damage is no error.
// Unless salvage is empty, it then writes what can be saved to a new data directory there.
func Verify(ctx context.Context, data, salvage string) (*StoreReport, error) {
	store, err := nats.OpenStopped(data)
	if err != nil {
		return nil, err
	}
	defer store.Close()
	if salvage == "" {
		return verifyStore(ctx, store, nil)
	}
	var r *StoreReport
	err = store.Salvage(salvage, func(into *nats.Substrate) (err error) {
		r, err = verifyStore(ctx, store, into)
		return err
	})
	return r, err
}

func verifyStore(ctx context.Context, store *nats.Stopped, into *nats.Substrate) (_ *StoreReport, err error) {
	r := &StoreReport{Node: store.Node}
	for _, name := range store.Namespaces {
		ns, err := verifyNamespace(ctx, store, name, into)
		if err != nil {
			return nil, fmt.Errorf("the namespace %s: %w", name, err)
		}
		r.Namespaces, r.Damaged = append(r.Namespaces, *ns), r.Damaged || ns.Damaged
	}
	if r.Streams, err = store.CheckClientStreams(ctx); err != nil {
		return nil, err
	}
	r.Damaged = r.Damaged || slices.ContainsFunc(r.Streams, func(s nats.ClientStream) bool { return len(s.Flaws) > 0 })
	return r, nil
}

func verifyNamespace(ctx context.Context, store *nats.Stopped, name string, into *nats.Substrate) (*NamespaceReport, error) {
	records, err := store.OpenJournal(ctx, name, durable.Identify)
	if err != nil {
		return nil, err
	}
	found, err := durable.Verify(ctx, records)
	if err != nil {
		return nil, err
	}
	if into != nil {
		journal, err := into.OpenJournal(ctx, name, 0, 1)
		if err == nil {
			// Sequence numbers that were lost are used again, as after a restore.
			err = durable.Salvage(ctx, records, journal, natsbridge.Unrestorable())
		}
		if err != nil {
			return nil, err
		}
	}
	return &NamespaceReport{
		Namespace: name, Damaged: len(records.Flaws)+len(found.Damage) > 0,
		Flaws: records.Flaws, Findings: *found, TornBytes: records.Torn, Behind: records.Behind,
	}, nil
}
