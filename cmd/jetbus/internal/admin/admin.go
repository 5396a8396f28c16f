// Package admin calls the REST API for the command line.
//
// Its errors carry exit codes, and never a password. It follows no redirect.
package admin

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"jetbus/bridge/web/api"
	"jetbus/cmd/jetbus/internal/exit"
)

const (
	connectTimeout = 15 * time.Second
	// answerTimeout is the wait for an answer of JSON.
	answerTimeout = 2 * time.Minute
)

// Options say which broker to call, and as whom.
type Options struct {
	// URL may have a path, for a broker behind a reverse proxy.
	URL       string
	Namespace string
	// User and Password each override that part of the URL.
	User, Password string
	// TLS is nil for the system's authorities and no client certificate.
	TLS *tls.Config
}

// Client calls one namespace of one broker.
type Client struct {
	http                      http.Client
	base                      url.URL
	namespace, user, password string
}

// errURL quotes no part of the URL: where it is malformed, any part may be a password.
var errURL = exit.Errorf(exit.Usage, "this command needs the broker's HTTP port, as http://HOST:PORT or https://HOST:PORT, "+
	"with any USER:PASSWORD@ before the host and percent-encoded; check --url or JETBUS_ADMIN_URL "+
	"(amqp:// and stomp:// are for send and receive)")

// New checks the options, and connects to nothing yet.
func New(o Options) (*Client, error) {
	u, err := url.Parse(o.URL)
	if err != nil || (u.Scheme != "http" && u.Scheme != "https") || u.Hostname() == "" ||
		u.RawQuery+u.Fragment != "" || strings.Contains(u.Path, "@") {
		return nil, errURL
	}
	if o.TLS != nil && u.Scheme != "https" {
		return nil, exit.Errorf(exit.Usage, "--tls-ca or --client-cert needs an https:// URL: this one has no TLS")
	}
	password, _ := u.User.Password()
	return &Client{
		base:      url.URL{Scheme: u.Scheme, Host: u.Host, Path: strings.TrimSuffix(strings.TrimRight(u.Path, "/"), api.Prefix)},
		namespace: o.Namespace, user: cmp.Or(o.User, u.User.Username()), password: cmp.Or(o.Password, password),
		http: http.Client{
			// The broker never redirects, and whoever does is not given the login.
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
			Transport: &http.Transport{
				Proxy:                 proxy,
				DialContext:           (&net.Dialer{Timeout: connectTimeout}).DialContext,
				TLSClientConfig:       o.TLS,
				TLSHandshakeTimeout:   connectTimeout,
				ExpectContinueTimeout: connectTimeout,
				IdleConnTimeout:       connectTimeout,
			},
		},
	}, nil
}

// proxy is the environment's, but never for this machine, by any of its spellings.
func proxy(r *http.Request) (*url.URL, error) {
	host := strings.ToLower(strings.TrimSuffix(r.URL.Hostname(), "."))
	if ip, _ := netip.ParseAddr(host); ip.IsLoopback() || ip.IsUnspecified() || strings.HasSuffix("."+host, ".localhost") {
		return nil, nil //nolint:nilnil // how a transport is told to go direct
	}
	return http.ProxyFromEnvironment(r)
}

// URL is the broker's, without a login.
func (c *Client) URL() string { return c.base.String() }

// Path joins segments, each of which stays one whatever it has in it.
func Path(segments ...string) (path string) {
	for _, segment := range segments {
		path += "/" + api.Segment(segment)
	}
	return path
}

// Do sends in as JSON and decodes the answer into out. Either may be nil.
// The path is below /api/v1, escaped, and may have a query. A refusal wraps an [*Error].
func (c *Client) Do(ctx context.Context, method, path string, in, out any) error {
	header, body := http.Header{}, io.Reader(nil)
	if in != nil {
		text, err := json.Marshal(in)
		if err != nil {
			return err
		}
		header.Set("Content-Type", "application/json")
		body = bytes.NewReader(text)
	}
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	answer, err := c.call(ctx, method, path, header, body)
	if err != nil {
		return err
	}
	defer func() { _ = answer.Close() }() // it was only read
	text, err := io.ReadAll(answer)
	if err != nil {
		return c.unanswered(method, err)
	}
	if out == nil {
		return nil
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber() // a float would round a long, and print a large one with an exponent
	if err := decoder.Decode(out); err != nil {
		return c.foreign(err.Error())
	}
	return nil
}

// Stream sends the bytes of body, which may be nil, and returns those of the answer
// for the caller to close. It may take any time. Otherwise it is as [Client.Do].
func (c *Client) Stream(ctx context.Context, method, path string, body io.Reader) (io.ReadCloser, error) {
	header := http.Header{}
	if body != nil {
		header.Set("Content-Type", "application/octet-stream")
		header.Set("Expect", "100-continue") // so that a refusal is heard, and is not a broken pipe
	}
	return c.call(ctx, method, path, header, body)
}

func (c *Client) call(ctx context.Context, method, path string, header http.Header, body io.Reader) (io.ReadCloser, error) {
	if c.namespace != "" {
		path = withQuery(path, url.Values{"namespace": {c.namespace}})
	}
	request, err := http.NewRequestWithContext(ctx, method, c.URL()+api.Prefix+path, body)
	if err != nil {
		return nil, err
	}
	request.Header = header
	if c.user != "" || c.password != "" {
		request.SetBasicAuth(c.user, c.password)
	}
	response, err := c.http.Do(request)
	if err != nil {
		return nil, c.unanswered(method, errors.Unwrap(err)) // without the URL
	}
	if response.StatusCode >= http.StatusMultipleChoices {
		defer func() { _ = response.Body.Close() }() // it was only read
		return nil, c.refusal(response)
	}
	return response.Body, nil
}

func withQuery(path string, query url.Values) string {
	if strings.Contains(path, "?") {
		return path + "&" + query.Encode()
	}
	return path + "?" + query.Encode()
}
