package durable

import (
	"bytes"
	"context"
	"encoding/hex"
	"slices"
	"strings"
	"testing"
	"time"

	"jetbus/internal/backupfile"
	"jetbus/internal/fuzztest"
	"jetbus/internal/memjournal"
	"jetbus/jms"
	"jetbus/jms/op"
)

const (
	wholeBatch = beginsBatch | endsBatch
	// verbatim, among a script's flags, makes the payload the whole record.
	verbatim = 1 << 7
)

// scripted is a record in a script, which is what the fuzzer changes: flags, epoch, checkpoint and payload.
func scripted(flags byte, epoch, checkpoint uint64, payload ...[]byte) []byte {
	return appendBytes(appendNumbers(nil, uint64(flags), epoch, checkpoint), slices.Concat(payload...))
}

// journalOf gives the records of a script their numbers and checksums.
func journalOf(t *testing.T, script []byte) *memjournal.Journal {
	j := memjournal.New(1 << 20)
	for d, seq := (decoder{buf: script}), uint64(1); d.more(); seq++ {
		h := header{flags: byte(d.number()), epoch: d.number(), checkpoint: d.number(), counter: seq}
		record := d.bytes()
		if h.flags&verbatim == 0 {
			record = appendRecord(nil, h, record)
		}
		if j.Append(t.Context(), seq, record) != nil {
			break
		}
	}
	return j
}

// RecordsOf returns those of a journal in memory, as they are now.
func RecordsOf(j *memjournal.Journal) Records { return memoryRecords{j.Clone()} }

type memoryRecords struct{ *memjournal.Journal }

func (m memoryRecords) Each(ctx context.Context, first, last uint64, visit func(uint64, time.Time, []byte) error) (err error) {
	oldest, newest, _ := m.Bounds(ctx)
	for seq := max(first, oldest); seq <= min(last, newest) && err == nil; seq++ {
		_ = m.Read(ctx, seq, seq, func(_ uint64, record []byte) error { // it fails at a hole
			err = visit(seq, time.Time{}, record)
			return nil
		})
	}
	return err
}

func unhex(text string) []byte {
	b, err := hex.DecodeString(strings.ReplaceAll(text, " ", ""))
	if err != nil {
		panic(err)
	}
	return b
}

func storeItem(kind op.Kind, content ...[]byte) []byte {
	return appendBytes([]byte{byte(kind)}, slices.Concat(content...))
}

var (
	aQueue   = unhex("01 02 01 0171 00 00 00")
	aBody    = unhex("03 07 026869")
	anEntry  = unhex("04 02 01 07 02 04 64 00")
	aTopic   = unhex("01 02 02 0174 00 00 00")
	itsChild = unhex("01 04 02 0174 0173 01 20 00")
)

// checkpointed is a script of a queue with one message, whose body is said to lie at the given place.
func checkpointed(body extent) []byte {
	m := manifest{marks: []mark{{record: 1}, {record: 2, offset: 200}}, images: map[page]image{}}
	var pages []byte
	for table, items := range [][]byte{entitiesTable: aQueue, entriesTable: anEntry, bodiesTable: appendLocation(nil, 7, body)} {
		it := storeItem(itemPage, items)
		m.images[pageOfTable(table)] = image{oldest: 1, at: extent{record: 2, offset: uint32(len(pages)), size: uint32(len(it))}}
		pages = append(pages, it...)
	}
	return slices.Concat(scripted(wholeBatch, 1, 0, aBody, aQueue, anEntry), scripted(wholeBatch, 1, 0, pages),
		scripted(wholeBatch, 1, 3, storeItem(itemManifest, m.encode())), scripted(wholeBatch, 2, 3, unhex("05 02 01 030201")))
}

func pageOfTable(t int) page { return page{table: table(t), entity: op.EntityID(2 * (t % 2))} }

// seedRuns are runs of operations: each example of the format, after what it needs.
func seedRuns() (runs [][]byte) {
	for _, e := range encodings {
		runs = append(runs, slices.Concat(aQueue, aBody, anEntry, unhex(e.hex)))
		if e.op.Entity = 4; e.op.Kind == op.Rule {
			runs = append(runs, slices.Concat(aTopic, itsChild, appendOp(nil, &e.op)))
		}
	}
	return append(runs, unhex("01 02 01 0171 00 01 8002 00  0d 02 01 07 02 64 0173  03 07 026869  04 02 01 07 02 04 64 12 030201 01"))
}

// FuzzJournal recovers and verifies a journal whose checksums are right, and whose content is anything.
func FuzzJournal(f *testing.F) {
	for _, run := range seedRuns() {
		f.Add(scripted(wholeBatch, 1, 0, run))
	}
	f.Add(checkpointed(extent{record: 1, size: uint32(len(aBody))}))
	f.Add(slices.Concat(scripted(beginsBatch, 1, 0, aQueue, aBody[:3]), scripted(endsBatch, 1, 0, aBody[3:], anEntry), scripted(beginsBatch, 1, 0, aBody)))
	f.Add(slices.Concat(scripted(wholeBatch|stagedBatch, 1, 0, aQueue), scripted(wholeBatch, 1, 2, storeItem(itemManifest, unhex("01 0100 00")))))
	f.Add(scripted(verbatim, 0, 0, appendRecord(nil, header{flags: wholeBatch, counter: 1}, aQueue)))
	f.Fuzz(func(t *testing.T, script []byte) {
		fuzztest.LimitAllocation(t, len(script))
		j := journalOf(t, script)
		_, refusal := rehearseStart(t.Context(), j)
		switch found, err := Verify(t.Context(), RecordsOf(j)); {
		case err != nil && !strings.Contains(err.Error(), "run a newer jetbus"):
			t.Fatal(err)
		case err == nil && refusal != nil && len(found.Damage) == 0:
			t.Fatalf("no damage is found, but a start fails: %v", refusal)
		}
	})
}

// FuzzRehearsal checks that a backup is refused as invalid, or else makes a journal that starts.
func FuzzRehearsal(f *testing.F) {
	for _, run := range seedRuns() {
		f.Add(appendBytes(nil, run))
	}
	f.Add(unhex("ff808080808080808030")) // a size that overflows
	f.Add(appendBytes(appendBytes(nil, aQueue), slices.Concat(aBody, anEntry)))
	f.Fuzz(func(t *testing.T, data []byte) {
		fuzztest.LimitAllocation(t, len(data))
		file := backupOfData(data)
		want, err := rehearse(bytes.NewReader(file), admitAll)
		if err != nil {
			if jms.CodeOf(err) != jms.Invalid || strings.Contains(err.Error(), "runtime error") {
				t.Fatal(err)
			}
			return
		}
		j := memjournal.New(headerSize + 100)
		staged := stager{appender: appender{journal: j, payloadSize: 100}}
		if _, err = readBackup(bytes.NewReader(file), admitAll, func(_ *op.Op, encoded []byte) error { return staged.add(t.Context(), encoded) }); err != nil {
			t.Fatal(err)
		}
		if err := staged.commit(t.Context(), manifest{marks: []mark{{record: 1}}}); err != nil {
			t.Fatal(err)
		}
		if got, err := rehearseStart(t.Context(), j); err != nil || got.Messages != want.Messages {
			t.Fatalf("a backup of %d messages starts with %+v, %v", want.Messages, got, err)
		}
	})
}

func TestWhatNoStoreWroteIsDamage(t *testing.T) {
	run := func(items ...[]byte) []byte { return scripted(wholeBatch, 1, 0, items...) }
	for cause, script := range map[string][]byte{
		"an item is cut short":                 checkpointed(extent{record: 1, size: 1<<32 - 1}),
		"it should hold a checkpoint's":        scripted(wholeBatch, 1, 9, aQueue),
		"its checkpoint starts after it ends":  scripted(wholeBatch, 1, 1, storeItem(itemManifest, unhex("01 0900 00"))),
		"two items in one place":               slices.Concat(run(storeItem(itemPage)), scripted(wholeBatch, 1, 2, storeItem(itemManifest, unhex("01 0100 02 000000 01 01000200 000001 01 01000200")))),
		"an entity has the number 3":           run(unhex("01 03 01 0171 00 00 00")),
		"entity 2 has no address":              run(unhex("01 02 01 00 00 00 00")),
		"it has rules, and is no subscription": run(aQueue, unhex("0f 02 01 0172 64 01 0000")),
		"has the priority 10":                  run(aQueue, aBody, unhex("04 02 01 07 02 0a 64 00")),
		"it has the sequence number":           run(aQueue, unhex("02 02 808080808080808010")),
		"it has the session number":            run(aQueue, unhex("0d 02 8080808010 00 00 00 0173")),
		"a session that it does not have":      run(unhex("01 02 01 0171 00 01 8002 00"), aBody, unhex("04 02 01 07 02 04 64 10 09")),
	} {
		t.Run(cause, func(t *testing.T) {
			fuzztest.LimitAllocation(t, len(script))
			if _, err := rehearseStart(t.Context(), journalOf(t, script)); err == nil || !strings.Contains(err.Error(), cause) {
				t.Errorf("got %v", err)
			}
		})
	}
}

func TestABackupsRunIsReadInParts(t *testing.T) {
	file := backupOfData(appendBytes(nil, bytes.Repeat(appendOp(nil, &op.Op{Kind: op.Body, Data: make([]byte, 1000)}), 16_000)))
	fuzztest.LimitAllocation(t, 0)
	bodies := 0
	_, err := readBackup(bytes.NewReader(file), admitAll, func(*op.Op, []byte) error { bodies++; return nil })
	if err != nil || bodies != 16_000 {
		t.Errorf("read %d bodies, %v", bodies, err)
	}
}

func backupOfData(data []byte) []byte {
	var file bytes.Buffer
	w := backupfile.NewWriter(&file)
	_ = w.Begin(backupfile.Head{Format: FormatVersion}) // a buffer takes all
	_, _ = w.Write(data)
	_ = w.End()
	return file.Bytes()
}
