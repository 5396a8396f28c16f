package main

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strconv"

	"jetbus/bridge/web/api"
	"jetbus/cmd/jetbus/internal/admin"
)

// peekPage is the most messages that the API gives at once.
const peekPage = 250

// browseFlags say which messages to look at.
type browseFlags struct {
	Selector selectorText `placeholder:"SELECTOR" help:"Only those that match this JMS selector, such as \"region = 'west'\"."`
	From     sequence     `placeholder:"SEQUENCE" help:"Begin at this sequence number."`
}

// browsing is a look through the messages of one entity.
type browsing struct {
	browseFlags
	in target
	// limit is how many are wanted, or 0 for all.
	limit   int
	maxBody size

	found int
	// next is where more may be, or else 0.
	next uint64
}

// print writes each page as it comes, so that a deep queue costs no memory and a pipe can end the work.
// For people it has describe add a page to a report, and conclude what follows the last.
func (b *browsing) print(ctx context.Context, stdio *streams, broker *admin.Client, asJSON bool,
	describe func(*report, []api.Message), conclude func(*report),
) error {
	if asJSON {
		array := jsonArray[api.Message]{out: stdio.out}
		if err := b.each(ctx, stdio, broker, array.add); err != nil {
			return err
		}
		return array.end()
	}
	err := b.each(ctx, stdio, broker, func(page []api.Message) error {
		return printReport(stdio.out, func(r *report) { describe(r, page) })
	})
	if err != nil {
		return err
	}
	return printReport(stdio.out, conclude)
}

// each hands on the pages that are not empty.
func (b *browsing) each(ctx context.Context, stdio *streams, broker *admin.Client, take func([]api.Message) error) error {
	progress := stdio.progress()
	defer progress.clear()
	path, noun := b.in.messages()
	query := url.Values{"max-body": {strconv.FormatInt(int64(b.maxBody), 10)}}
	if b.Selector != "" {
		query.Set("selector", string(b.Selector))
	}
	for b.next = uint64(b.From); ; {
		want := peekPage
		if b.limit > 0 {
			want = min(want, b.limit-b.found)
		}
		query.Set("count", strconv.Itoa(want))
		query.Set("from", strconv.FormatUint(b.next, 10))
		var page api.Messages
		if err := broker.Do(ctx, http.MethodGet, path+"?"+query.Encode(), nil, &page); ctx.Err() != nil {
			return fmt.Errorf("interrupted with %s found before sequence number %d", plural(b.found, noun), b.next)
		} else if err != nil {
			return b.in.explain(ctx, broker, err)
		}
		if len(page.Items) > 0 {
			if isTerminal(stdio.out) {
				progress.clear()
			}
			if err := take(page.Items); err != nil {
				return err
			}
		}
		b.found, b.next = b.found+len(page.Items), page.Next
		if b.next == 0 || (b.limit > 0 && b.found >= b.limit) {
			return nil
		}
		progress.set("%s found before sequence number %d", plural(b.found, noun), b.next)
	}
}

// conclude says that there may be more, or that there were none.
func (b *browsing) conclude(r *report) {
	switch _, noun := b.in.messages(); {
	case b.next != 0:
		r.line("For more, add --from %d.", b.next)
	case b.found > 0:
	case b.browseFlags != browseFlags{}:
		r.line("There are no such %ss in %v.", noun, b.in)
	default:
		r.line("There are no %ss in %v.", noun, b.in)
	}
}
