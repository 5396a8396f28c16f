//go:build linux

package main

import (
	"errors"
	"fmt"
	"slices"

	"jetbus/interop/internal/harness"
)

// result is what one contender did under one workload.
type result struct {
	contender contender
	rounds    []round
	err       error // if it is set, the rounds do not count
}

// values returns the figure of each round.
func (r result) values(f figure) []float64 {
	var values []float64
	for _, round := range r.rounds {
		values = append(values, f.of(round))
	}
	return values
}

func (r result) median(f figure) float64 { return harness.Median(r.values(f)) }

// status is what the table and the chart show in place of figures, if there was an error.
func (r result) status() string {
	if errors.Is(r.err, errRefused) {
		return "refuses it"
	}
	return "failed"
}

// standing holds the results of all contenders under one workload.
type standing struct {
	workload workload
	results  []result
}

// best returns the one of the contenders whose median is best, if any of them finished.
func (s standing) best(among []contender, f figure) (best result, ok bool) {
	for _, r := range s.results {
		if r.err == nil && slices.Contains(among, r.contender) && (!ok || (r.median(f) < best.median(f)) == f.lessIsBetter) {
			best, ok = r, true
		}
	}
	return best, ok
}

// verdict holds a subject against one target.
type verdict struct {
	target   target
	baseline contender
	ratio    float64
}

func (v verdict) met() bool {
	if v.target.figure.lessIsBetter {
		return v.ratio <= v.target.ratio
	}
	return v.ratio >= v.target.ratio
}

// verdicts holds a subject that finished against the baseline that is best in each target's own figure.
func (c contest) verdicts(s standing, r result) (verdicts []verdict) {
	if r.err != nil || !slices.Contains(c.subjects, r.contender) {
		return nil
	}
	for _, t := range s.workload.targets {
		if best, ok := s.best(c.baselines, t.figure); ok {
			verdicts = append(verdicts, verdict{t, best.contender, r.median(t.figure) / best.median(t.figure)})
		}
	}
	return verdicts
}

// judge returns an error for each missed target and each failure. A baseline may refuse a workload,
// but not fail in it: it might have been the better one.
func (c contest) judge(standings []standing) error {
	var errs []error
	for _, s := range standings {
		for _, r := range s.results {
			if excused := errors.Is(r.err, errRefused) && slices.Contains(c.baselines, r.contender); r.err != nil && !excused {
				errs = append(errs, fmt.Errorf("%s: %s: %w", s.workload.name, r.contender, r.err))
			}
			for _, v := range c.verdicts(s, r) {
				if !v.met() {
					errs = append(errs, fmt.Errorf("%s: %s missed the target for %s", s.workload.name, r.contender, v.target.figure.name))
				}
			}
		}
	}
	return errors.Join(errs...)
}

// paced gives a workload its offered rate, if it takes one: half the best baseline's rate
// in the earlier workload, or the fallback if no baseline finished that.
func (c contest) paced(w workload, earlier []standing, fallback int) workload {
	if w.halfOf == "" {
		return w
	}
	w.load.offered = fallback
	for _, s := range earlier {
		if best, ok := s.best(c.baselines, rate); ok && s.workload.name == w.halfOf {
			w.load.offered = int(best.median(rate) / 2)
		}
	}
	w.title += " at " + rate.format(float64(w.load.offered))
	return w
}
