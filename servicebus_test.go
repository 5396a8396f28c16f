package jetbus_test

import (
	"crypto/tls"
	"io"
	"strings"
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/messaging/azservicebus/admin"

	"jetbus"
)

func connectionString(address string) string {
	return "Endpoint=sb://" + address + ";SharedAccessKeyName=RootManageSharedAccessKey;SharedAccessKey=SAS_KEY_VALUE"
}

func adminClient(t *testing.T, connection string, trust *tls.Config) *admin.Client {
	return must(admin.NewClientFromConnectionString(connection, &admin.ClientOptions{ClientOptions: azcore.ClientOptions{Transport: httpClient(t, trust)}}))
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
