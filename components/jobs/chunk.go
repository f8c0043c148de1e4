package jobs

import (
	"bytes"
	"context"
)

// A chunk is full at either of these.
const (
	chunkLines = 2000
	chunkBytes = 1 << 20
)

// chunkKind says what the lines of a stored chunk are.
type chunkKind string

const (
	itemChunk   chunkKind = "items"   // JSON of items that are not yet in the queue
	digestChunk chunkKind = "digests" // of streamed items that are, or have been
	resultChunk chunkKind = "results" // a slice's index, a space, and the JSON of its result
)

// chunk is a bounded number of lines.
type chunk struct {
	lines [][]byte
	bytes int
}

// add reports whether the chunk is now full.
func (c *chunk) add(line []byte) bool {
	c.lines = append(c.lines, line)
	c.bytes += len(line)
	return len(c.lines) >= chunkLines || c.bytes >= chunkBytes
}

// take empties the chunk.
func (c *chunk) take() [][]byte {
	lines := c.lines
	*c = chunk{}
	return lines
}

func (s store) putChunk(ctx context.Context, run int64, kind chunkKind, lines [][]byte) error {
	if len(lines) == 0 {
		return nil
	}
	return s.exec(ctx, "INSERT INTO upspout_job_chunks (run, kind, lines) VALUES ($1, $2, $3)", run, kind, string(bytes.Join(lines, []byte("\n"))))
}

// eachChunk visits a run's chunks in order. No query is open meanwhile, and it holds about one full chunk at a time.
func (s store) eachChunk(ctx context.Context, run int64, kind chunkKind, visit func(id int64, lines [][]byte) error) error {
	for after := int64(0); ; {
		page, err := s.readChunks(ctx, run, kind, after)
		if err != nil || len(page) == 0 {
			return err
		}
		for _, c := range page {
			if err := visit(c.id, bytes.Split(c.text, []byte("\n"))); err != nil {
				return err
			}
			after = c.id
		}
	}
}

type storedChunk struct {
	id   int64
	text []byte
}

// readChunks returns many if they are small, as the results of transactional slices are.
func (s store) readChunks(ctx context.Context, run int64, kind chunkKind, after int64) (page []storedChunk, err error) {
	rows, err := s.db.Conn(ctx).QueryContext(ctx, `SELECT id, lines FROM (
			SELECT id, lines, sum(octet_length(lines)) OVER (ORDER BY id) - octet_length(lines) AS before
			FROM (SELECT id, lines FROM upspout_job_chunks WHERE run = $1 AND kind = $2 AND id > $3 ORDER BY id LIMIT 100) first
		) sized WHERE before < $4 ORDER BY id`, run, kind, after, chunkBytes)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var c storedChunk
		if err := rows.Scan(&c.id, &c.text); err != nil {
			return nil, err
		}
		page = append(page, c)
	}
	return page, rows.Err()
}

func (s store) dropChunks(ctx context.Context, run int64, kind chunkKind) error {
	return s.exec(ctx, "DELETE FROM upspout_job_chunks WHERE run = $1 AND kind = $2", run, kind)
}
