package nats

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/nats-io/nats-server/v2/server"
)

// ClientStream is a stream of the NATS clients.
type ClientStream struct {
	Name string `json:"name"`
	// Flaws say what is wrong with its files.
	Flaws []string `json:"flaws,omitempty"`
}

func (s *Stopped) clientStreams() (all []streamDir, _ error) {
	parent := streamsOf(s.path, clientAccount)
	files, err := readDirIfAny(parent)
	for _, file := range files {
		// JetStream renames a stream that it is deleting.
		if !file.Type().IsRegular() && !strings.HasPrefix(file.Name(), ".") {
			all = append(all, streamDir(filepath.Join(parent, file.Name())))
		}
	}
	return all, err
}

// CheckClientStreams checks the hash of each of their messages, and where they end.
func (s *Stopped) CheckClientStreams(ctx context.Context) (all []ClientStream, _ error) {
	streams, err := s.clientStreams()
	if err != nil {
		return nil, err
	}
	for _, dir := range streams {
		flaws, err := s.checkClientStream(ctx, dir)
		if err != nil {
			return nil, err
		}
		all = append(all, ClientStream{dir.name(), flaws})
	}
	return all, nil
}

func (s *Stopped) checkClientStream(ctx context.Context, dir streamDir) ([]string, error) {
	numbers, flaws, err := s.list(dir)
	if err != nil {
		return nil, err
	}
	var last uint64
	for i, number := range numbers {
		block, err := os.ReadFile(dir.block(number))
		if err = errors.Join(err, ctx.Err()); err != nil {
			return nil, err
		}
		rest, h := decompressed(block), dir.blockHash(number)
		for f, ok := parseFrame(rest, h); ok; f, ok = parseFrame(rest, h) {
			rest, last = rest[f.size:], max(last, f.seq&^(erased|tombstone))
		}
		if torn := i == len(numbers)-1 && cutShort(rest); len(rest) > 0 && !torn {
			flaws = append(flaws, fmt.Sprintf("%s is damaged, and JetStream will drop its last %d bytes", s.relative(dir.block(number)), len(rest)))
		}
	}
	// A last message that is deleted leaves a tombstone.
	if stored := dir.indexedLast(); last < stored {
		flaws = append(flaws, fmt.Sprintf("it ends at message %d, but %d were stored", last, stored))
	}
	return flaws, nil
}

// decompressed returns a block as it is unless it is compressed, and soundly so.
func decompressed(block []byte) []byte {
	var info server.CompressionInfo
	if n, err := info.UnmarshalMetadata(block); err == nil && n > 0 {
		if plain, err := info.Algorithm.Decompress(block[n:]); err == nil {
			return plain
		}
	}
	return block
}

// copyClientStreams follows a stream's link, which would let a broker on the copy write to the original.
func (s *Stopped) copyClientStreams(dataDir string) error {
	streams, err := s.clientStreams()
	if len(streams) == 0 {
		return err
	}
	to := streamsOf(dataDir, clientAccount)
	for _, dir := range streams {
		if err := os.CopyFS(filepath.Join(to, dir.name()), os.DirFS(string(dir))); err != nil {
			return fmt.Errorf("copying the NATS stream %s: %w", dir.name(), err)
		}
	}
	return filepath.WalkDir(to, func(path string, _ fs.DirEntry, err error) error {
		syncPath(path)
		return err
	})
}
