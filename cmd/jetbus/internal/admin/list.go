package admin

import (
	"context"
	"net/http"
	"net/url"
	"strconv"

	"jetbus/bridge/web/api"
)

// pageSize is the most that the API gives at once.
const pageSize = 1000

// List reads every page of a list. The result is never nil, so that in JSON it is a list.
func List[T any](ctx context.Context, c *Client, path string) ([]T, error) {
	return Pages[T](ctx, c, http.MethodGet, path, nil)
}

// Pages is [List] for a request that has a body.
func Pages[T any](ctx context.Context, c *Client, method, path string, in any) ([]T, error) {
	all := []T{}
	for {
		var page api.Page[T]
		query := url.Values{"skip": {strconv.Itoa(len(all))}, "top": {strconv.Itoa(pageSize)}}
		if err := c.Do(ctx, method, withQuery(path, query), in, &page); err != nil {
			return nil, err
		}
		if all = append(all, page.Items...); !page.More || len(page.Items) == 0 {
			return all, nil
		}
	}
}
