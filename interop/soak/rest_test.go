//go:build interop

package soak

import (
	"context"
	"io"
	"net"
	"net/http"
	"strings"
)

// operator makes a queue of a new name, works on its message, and deletes it with that. It also looks at all that the console shows.
func operator(v *visit) {
	for id := range v.rounds() {
		queue := "/queues/" + id
		v.rest(http.MethodPost, "/queues", `{"name": "`+id+`"}`)
		v.rest(http.MethodPost, queue+"/messages", `{"text": "an order", "properties": {"total": 250}}`)
		v.rest(http.MethodPost, queue+"/messages/dead-letter", `{"selector": "total = 250"}`)
		v.rest(http.MethodPost, queue+"/dead-letters/resubmit", `{}`)
		v.rest(http.MethodPatch, queue, `{"settings": {"default-ttl": "1h"}}`)
		for _, page := range []string{"/status", "/queues", "/connections", "/consumers", queue, queue + "/messages"} {
			v.rest(http.MethodGet, page, "")
		}
		v.rest(http.MethodDelete, queue, "")
	}
}

func (v *visit) rest(method, path, json string) {
	v.Helper()
	request, err := http.NewRequestWithContext(v.ctx, method, v.broker.HTTP+"/api/v1"+path, strings.NewReader(json))
	v.check(err)
	request.Header.Set("Content-Type", "application/json")
	response, err := v.http().Do(request)
	v.check(err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	v.check(err)
	if response.StatusCode >= http.StatusMultipleChoices {
		v.Fatalf("%s %s: %s: %s", method, path, response.Status, answer)
	}
}

// http returns the visit's one HTTP client.
func (v *visit) http() *http.Client {
	if v.web == nil {
		dial := func(_ context.Context, network, address string) (net.Conn, error) { return v.Dial(network, address) }
		v.web = &http.Client{Transport: &http.Transport{DialContext: dial}}
		v.farewells = append(v.farewells, func() error {
			v.web.CloseIdleConnections()
			return nil
		})
	}
	return v.web
}
