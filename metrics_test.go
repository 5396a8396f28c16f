package jetbus_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/Azure/go-amqp"
	"github.com/go-stomp/stomp/v3"

	"jetbus/bridge/web/api"
)

func TestConnectionsAreCountedAndHearWhyTheyAreClosed(t *testing.T) {
	b := start(t, testConfig(t))
	site := operator("http://" + b.HTTPAddr())
	wantConnections := func(count int) {
		t.Helper()
		for _, protocol := range []string{"amqp", "stomp"} {
			check(t, site.expect("/metrics", fmt.Sprintf("\njetbus_connections{namespace=\"default\",protocol=%q} %d\n", protocol, count), 1))
		}
	}
	receiver := must(session(t, b).NewReceiver(t.Context(), "a", &amqp.ReceiverOptions{Credit: 1}))
	conn := must(stomp.Dial("tcp", b.STOMPAddr()))
	subscription := must(conn.Subscribe("/queue/s", stomp.AckClient))
	check(t, conn.Send("/queue/other", "", nil, stomp.SendOpt.Receipt))
	wantConnections(1)

	var listed api.Page[api.Connection]
	check(t, json.Unmarshal(must(site.get(api.Prefix+"/connections")), &listed))
	for _, c := range listed.Items {
		response, err := http.DefaultClient.Do(must(http.NewRequest(http.MethodDelete, fmt.Sprintf("%s%s/connections/%d", site, api.Prefix, c.ID), nil)))
		check(t, err)
		check(t, response.Body.Close())
	}
	wantConnections(0)
	_, amqpErr := receiver.Receive(t.Context(), nil)
	for _, err := range []error{amqpErr, (<-subscription.C).Err} {
		if !strings.Contains(fmt.Sprint(err), "an operator closed the connection") {
			t.Errorf("the client heard: %v", err)
		}
	}
}
