package jetbus_test

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/messaging/azservicebus"
	"github.com/Azure/azure-sdk-for-go/sdk/messaging/azservicebus/admin"
	"github.com/coder/websocket"

	"jetbus"
)

const emulatorFlag = ";UseDevelopmentEmulator=true"

func connectionString(address string) string {
	return "Endpoint=sb://" + address + ";SharedAccessKeyName=RootManageSharedAccessKey;SharedAccessKey=SAS_KEY_VALUE"
}

func adminClient(t *testing.T, connection string, trust *tls.Config) *admin.Client {
	return must(admin.NewClientFromConnectionString(connection, &admin.ClientOptions{ClientOptions: azcore.ClientOptions{Transport: httpClient(t, trust)}}))
}

func dataClient(t *testing.T, connection string, options azservicebus.ClientOptions) *azservicebus.Client {
	options.RetryOptions.MaxRetries = -1
	client := must(azservicebus.NewClientFromConnectionString(connection, &options))
	t.Cleanup(func() { check(t, client.Close(context.Background())) })
	return client
}

func TestOneConnectionStringServesTheAdminAndTheDataClient(t *testing.T) {
	directAndRelayed(t, useOneConnectionString)
}

func useOneConnectionString(t *testing.T, start starter) {
	cfg, trust := secureConfig(t)
	b := start(t, cfg)
	overWebSocket := azservicebus.ClientOptions{NewWebSocketConn: func(ctx context.Context, args azservicebus.NewWebSocketConnArgs) (net.Conn, error) {
		return dialWebSocket(ctx, args.Host, &websocket.DialOptions{HTTPClient: httpClient(t, trust)})
	}}
	// The queues have the names of the HTTP port's own paths.
	for queue, way := range map[string]struct {
		connection string
		options    azservicebus.ClientOptions
	}{
		"metrics": {connectionString(b.AMQPAddr()) + emulatorFlag, azservicebus.ClientOptions{}},
		"healthz": {connectionString(b.AMQPSAddr()), azservicebus.ClientOptions{TLSConfig: trust}},
		"ws":      {connectionString(b.AMQPSAddr()), overWebSocket},
		"health":  {connectionString(b.HTTPAddr()), overWebSocket},
	} {
		t.Run(queue, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			manager, client := adminClient(t, way.connection, trust), dataClient(t, way.connection, way.options)
			must(manager.CreateQueue(ctx, queue, nil))
			check(t, must(client.NewSender(queue, nil)).SendMessage(ctx, &azservicebus.Message{Body: []byte(queue)}, nil))
			if count := must(manager.GetQueueRuntimeProperties(ctx, queue, nil)).ActiveMessageCount; count != 1 {
				t.Errorf("the queue has %d messages", count)
			}
			receiver := must(client.NewReceiverForQueue(queue, nil))
			m := must(receiver.ReceiveMessages(ctx, 1, nil))[0]
			if check(t, receiver.CompleteMessage(ctx, m, nil)); string(m.Body) != queue {
				t.Errorf("received %q", m.Body)
			}
		})
	}
}

// describe asks for an entity as .NET's admin client does: on the HTTP port, without TLS.
func describe(t *testing.T, b *jetbus.Broker, name string) string {
	response, err := httpClient(t, nil).Get("http://" + b.HTTPAddr() + "/" + name + "?api-version=2021-05")
	check(t, err)
	defer response.Body.Close()
	return string(must(io.ReadAll(response.Body)))
}

func TestTheHTTPPortServesTheAdminAPIWithoutTLS(t *testing.T) {
	b := start(t, testConfig(t))
	send(t, session(t, b), "health", "")
	if entry := describe(t, b, "health"); !strings.Contains(entry, "<MessageCount>1<") {
		t.Error(entry)
	}
}

func TestAServiceBusClientCreatesAQueueOnlyIfItMay(t *testing.T) {
	for _, may := range []bool{false, true} {
		cfg := testConfig(t)
		cfg.ServiceBusAutoCreate = may
		client := dataClient(t, connectionString(start(t, cfg).AMQPAddr())+emulatorFlag, azservicebus.ClientOptions{})
		err := must(client.NewSender("new", nil)).SendMessage(t.Context(), &azservicebus.Message{}, nil)
		if e, ok := errors.AsType[*azservicebus.Error](err); may && err != nil || !may && (!ok || e.Code != azservicebus.CodeNotFound) {
			t.Errorf("with creation %v: %v", may, err)
		}
	}
}
