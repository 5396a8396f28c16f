package relay

import (
	"context"
	"log"
	"net"
	"net/http"
	"net/http/httputil"

	"github.com/rs/zerolog"

	"jetbus/jms"
)

// ForwardHTTP passes on one request, since the next on its connection may be for another namespace,
// and closes owner. If no answer has begun, it tells fail why, with the code [jms.Stopping].
func ForwardHTTP(w http.ResponseWriter, r *http.Request, owner net.Conn, client Client, errors zerolog.Logger, fail func(error)) {
	defer owner.Close()
	client.Remote, client.Secure = r.RemoteAddr, r.TLS != nil
	if err := Introduce(r.Context(), owner, client); err != nil {
		fail(err)
		return
	}
	proxy := httputil.ReverseProxy{
		Rewrite: func(p *httputil.ProxyRequest) {
			p.Out.URL.Scheme, p.Out.URL.Host, p.Out.URL.RawQuery = "http", "localhost", r.URL.RawQuery // the Host header stays
			p.Out.Header.Del("Authorization")
		},
		Transport: &http.Transport{
			DialContext:       func(context.Context, string, string) (net.Conn, error) { return owner, nil },
			DisableKeepAlives: true, DisableCompression: true,
		},
		ErrorHandler: func(_ http.ResponseWriter, _ *http.Request, err error) {
			fail(jms.Errorf(jms.Stopping, "the node that owns the namespace has not answered (%v); the request may still take effect", err))
		},
		ErrorLog: log.New(errors, "", 0),
	}
	proxy.ServeHTTP(w, r)
}
