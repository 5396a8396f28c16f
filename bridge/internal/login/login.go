// Package login gathers what a client has presented, for its node to check,
// and bounds what those that have yet to log in may hold. It grants nothing itself.
package login

import (
	"context"
	"crypto/tls"
	"net/http"

	"jetbus/bridge/relay"
	"jetbus/jms"
	"jetbus/jms/access"
)

type subjectKey struct{}

// WithTLS notes a connection's client certificate in its context, which outlasts the layers of HTTP and a WebSocket.
func WithTLS(ctx context.Context, state tls.ConnectionState) context.Context {
	return context.WithValue(ctx, subjectKey{}, access.Subject(state.VerifiedChains))
}

// Of returns the credentials that a connection has before it says anything.
func Of(ctx context.Context, remote string) access.Credentials {
	subject, _ := ctx.Value(subjectKey{}).(string)
	return access.Credentials{Subject: subject, Remote: remote}
}

// HTTP returns who makes a request: by HTTP Basic, a shared access signature or a
// client certificate. It fails with [jms.Unauthorized] or [jms.Slowed].
func HTTP(node relay.Node, r *http.Request) (jms.Identity, error) {
	credentials, basic := Of(r.Context(), r.RemoteAddr), false
	if credentials.User, credentials.Password, basic = r.BasicAuth(); !basic {
		credentials.Token = r.Header.Get("Authorization")
	}
	return node.Authenticate(r.Context(), credentials)
}
