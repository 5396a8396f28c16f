package namespace

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"jetbus/jms"
)

// maxBlock is the size at which a block is split.
const maxBlock = 1024

// sorted is entities in the order of their addresses. It is kept in blocks, so
// that a change moves few of them, and a page far down the list is found by counting.
type sorted struct {
	blocks [][]*entity // none is empty
	count  int
}

func compareAddress(e *entity, a jms.Address) int {
	return cmp.Or(strings.Compare(e.Address.Name, a.Name), strings.Compare(e.Address.Subscription, a.Subscription))
}

// search returns where an address is, or where it belongs.
func (s *sorted) search(a jms.Address) (block, i int, found bool) {
	if s.count == 0 {
		return 0, 0, false
	}
	block, _ = slices.BinarySearchFunc(s.blocks[:len(s.blocks)-1], a, func(b []*entity, a jms.Address) int { return compareAddress(b[len(b)-1], a) })
	i, found = slices.BinarySearchFunc(s.blocks[block], a, compareAddress)
	return block, i, found
}

func (s *sorted) put(e *entity) {
	block, i, found := s.search(e.Address)
	if found {
		return
	}
	if s.count++; s.count == 1 {
		s.blocks = [][]*entity{nil}
	}
	b := slices.Insert(s.blocks[block], i, e)
	if s.blocks[block] = b; len(b) == maxBlock {
		s.blocks = slices.Replace(s.blocks, block, block+1, slices.Clone(b[:maxBlock/2]), slices.Clone(b[maxBlock/2:]))
	}
}

func (s *sorted) remove(a jms.Address) {
	block, i, found := s.search(a)
	if !found {
		return
	}
	s.count--
	if s.blocks[block] = slices.Delete(s.blocks[block], i, i+1); len(s.blocks[block]) == 0 {
		s.blocks = slices.Delete(s.blocks, block, block+1)
	}
}

// from yields the entities from an address on, but for the first skip of them. The list must not change meanwhile.
func (s *sorted) from(a jms.Address, skip int) iter.Seq[*entity] {
	return func(yield func(*entity) bool) {
		block, i, _ := s.search(a)
		i += min(skip, s.count)
		for _, b := range s.blocks[block:] {
			for ; i < len(b); i++ {
				if !yield(b[i]) {
					return
				}
			}
			i -= len(b)
		}
	}
}
