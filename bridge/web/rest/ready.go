package rest

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"

	"jetbus/bridge/relay"
	"jetbus/jms/broker"
)

// probePath is outside the API, so only a node can ask for it.
const probePath = "/readyz"

var errNoAnswer = errors.New("its owner has not answered in time")

// Ready goes the way of a client to each namespace, and names those that do not answer before ctx ends.
func (h *Handler) Ready(ctx context.Context) error {
	failures := make([]error, len(h.Namespaces))
	var probing sync.WaitGroup
	for i, name := range h.Namespaces {
		probing.Go(func() {
			if err := h.probe(ctx, name); err != nil {
				if ctx.Err() != nil {
					err = errNoAnswer
				}
				failures[i] = fmt.Errorf("the namespace %q is not served: %w", name, err)
			}
		})
	}
	probing.Wait()
	return errors.Join(failures...)
}

func (h *Handler) probe(ctx context.Context, namespace string) error {
	switch core, owner, err := h.Node.Find(ctx, namespace); {
	case err != nil:
		return err
	case core != nil:
		return core.Ping(ctx)
	default:
		return probeOwner(ctx, owner)
	}
}

func probeOwner(ctx context.Context, owner net.Conn) error {
	defer owner.Close()
	defer context.AfterFunc(ctx, func() { owner.Close() })()
	if err := relay.Introduce(ctx, owner, relay.Client{Protocol: relay.REST}); err != nil {
		return err
	}
	if _, err := io.WriteString(owner, "GET "+probePath+" HTTP/1.0\r\n\r\n"); err != nil {
		return err
	}
	response, err := http.ReadResponse(bufio.NewReader(owner), nil)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusOK {
		return nil
	}
	why, _ := io.ReadAll(response.Body) // the status is the answer
	return errors.New(strings.TrimSpace(string(why)))
}

func answerProbe(w http.ResponseWriter, r *http.Request, core *broker.Broker) {
	if err := core.Ping(r.Context()); err != nil {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
	}
}
