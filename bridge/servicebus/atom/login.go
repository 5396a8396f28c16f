package atom

import (
	"net/http"

	"jetbus/bridge/internal/login"
	"jetbus/jms"
	"jetbus/jms/access"
)

// supplementary are the headers in which the SDKs send tokens for what an entity forwards to.
var supplementary = []string{"ServiceBusSupplementaryAuthorization", "ServiceBusDlqSupplementaryAuthorization"}

// identify returns who makes a request, and takes the further tokens out of it.
func (h *Handler) identify(r *http.Request) (jms.Identity, error) {
	identity, err := login.HTTP(h.node, r)
	if err != nil {
		return identity, err
	}
	// Most SDKs sign the request's own URL, such as that of a rule or a list, where rights are on entities.
	path, entity := access.Scope(r.URL.Path), access.Scope(parsePath(r.URL.Path).address.String())
	for i := range identity.Tokens {
		if t := &identity.Tokens[i]; access.Within(path, t.Scope) && !access.Within(entity, t.Scope) {
			t.Scope = entity
		}
	}
	for _, header := range supplementary {
		if token := r.Header.Get(header); token != "" {
			further, err := h.node.Authenticate(r.Context(), access.Credentials{Token: token, Remote: r.RemoteAddr})
			if err != nil {
				return identity, err
			}
			identity.Tokens = append(further.Tokens, identity.Tokens...) // of two for one scope, the later counts
			r.Header.Del(header)
		}
	}
	return identity, nil
}
