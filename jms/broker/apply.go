package broker

import (
	"jetbus/jms/definition"
	"jetbus/jms/op"
)

// Plan is the part of an [Answer] that holds definitions.
type Plan struct {
	Stored []definition.Stored
	// Onward is the From of the following [Export], or zero after the last.
	Onward op.EntityID
}

// Export answers with some of Stored, and Onward.
type Export struct{ From op.EntityID }

func (r Export) prepare() action {
	return func(o *owner, a *asking) error {
		a.answer.Stored, a.answer.Onward = o.ns.Export(r.From)
		return nil
	}
}

// Apply takes the steps of an edit. A mistake in one is a [definition.Error].
type Apply struct {
	definition.Edit
	// DryRun only checks.
	DryRun bool
}

func (r Apply) prepare() action {
	all, err := compileDeclarations(r.Entities)
	if err != nil {
		return refuse(err)
	}
	return func(o *owner, _ *asking) error { return o.ns.Edit(&r.Edit, all, r.DryRun) }
}

// readState takes many turns, so that traffic goes on between them.
func readState(call func(Request) (*Answer, error)) (*definition.State, error) {
	state := new(definition.State)
	for request := (Export{}); ; {
		answer, err := call(request)
		if err != nil {
			return nil, err
		}
		state.Add(answer.Stored)
		if request.From = answer.Onward; request.From == 0 {
			return state, nil
		}
	}
}

// ExportDocument returns a namespace's definitions.
func ExportDocument(call func(Request) (*Answer, error)) (definition.Document, error) {
	state, err := readState(call)
	if err != nil {
		return definition.Document{}, err
	}
	return state.Document(), nil
}

// ApplyOptions say how [ApplyDocument] works.
type ApplyOptions struct {
	// DryRun changes nothing, and Prune deletes what the document does not list.
	DryRun, Prune bool
}

// ApplyDocument makes a namespace agree with a document, all at once or not at all. It
// finds the differences on the caller's goroutine, so traffic waits only for those.
func ApplyDocument(call func(Request) (*Answer, error), d *definition.Document, how ApplyOptions) ([]definition.Change, error) {
	state, err := readState(call)
	if err != nil {
		return nil, err
	}
	edit, changes, err := state.Diff(d, how.Prune)
	if err == nil {
		_, err = call(Apply{Edit: edit, DryRun: how.DryRun})
	}
	if err != nil {
		return nil, err
	}
	return changes, nil
}
