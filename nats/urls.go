package nats

import (
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// parseURLs reads a flag's list. A URL without a scheme has the first of schemes.
// An error does not repeat the URL, in which a password could be anywhere.
func parseURLs(flag, list string, schemes ...string) (urls []*url.URL, err error) {
	for text := range strings.SplitSeq(list, ",") {
		if text = strings.TrimSpace(text); text == "" {
			continue
		}
		if !strings.Contains(text, "://") {
			text = schemes[0] + "://" + text
		}
		u, err := url.Parse(text)
		switch {
		case err != nil || u.Hostname() == "" || !validPort(u.Port()) || strings.Contains(u.Path+u.RawQuery+u.Fragment, "@"):
			return nil, fmt.Errorf("%s: URL %d is not of the form %s://[USER:PASSWORD@]HOST[:PORT]; in a password, write , / ? # and %% as %%2C %%2F %%3F %%23 and %%25",
				flag, len(urls)+1, schemes[0])
		case !slices.Contains(schemes, u.Scheme):
			return nil, fmt.Errorf("%s: URL %d must begin with one of %s://", flag, len(urls)+1, strings.Join(schemes, "://, "))
		}
		urls = append(urls, u)
	}
	if len(urls) == 0 {
		return nil, fmt.Errorf("%s has no URL", flag)
	}
	return urls, nil
}

func validPort(port string) bool {
	number, err := strconv.ParseUint(port, 10, 16)
	return port == "" || err == nil && number > 0
}
